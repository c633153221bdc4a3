import { expect } from "@playwright/test";
import { chart, heightsOf, legend, openSvg, ticks } from "./support/charts";
import { MARKUP_NAME, nights, plainRun, timeOf } from "./support/documents";
import { test } from "./support/fixtures";
import { card, cells, header, link, models, open, seriesOf, title } from "./support/pages";
import { runSuite, STAND_IN_GPU, torchgauge } from "./support/program";
import { MIXED_SUITE } from "./support/suites";

test("samples are drawn beside the baseline's, whole and for each token", async ({
  page,
  store,
}) => {
  await open(page, store.url, { page: "case", series: await seriesOf(store.url, "acme/slower") });
  const distribution = card(page, "Sample distribution");
  await expect(distribution.locator("circle.own")).toHaveCount(12);
  await expect(distribution.locator("circle.baseline")).toHaveCount(12);
  await expect(distribution).toContainText("Launch 3");

  // 120 ms, less 24 for the first token, over ten more; and 200 ms likewise.
  await expect(card(page, "Per-token latency").getByRole("img").last()).toHaveAccessibleName(
    /10 later tokens \(TPOT\), from 9\.\d+\sms to 16\.\d\sms/,
  );
  await expect(card(page, "Memory")).toContainText("3.00 GiB");
  await link(page, "Show its history").click();
  await expect(card(page, "Changes")).toBeVisible();
});

test("each token's time is drawn by position, beside the kernels and the drift", async ({
  page,
  serveRuns,
}) => {
  const token_times = [10, 11, 13].map((median_ms, step) => ({
    position: 64 + step,
    median_ms,
    p99_ms: 2 * median_ms,
  }));
  const kernels = ["attention: aten::_scaled_dot_product_flash_attention_for_cpu", MARKUP_NAME];
  const metrics = { kl_divergence: 0.0004, top1_agreement: 0.984375 };
  const { url } = await serveRuns([
    plainRun([{ token_times, kernels, metrics }, { model: "bare" }]),
  ]);
  await open(page, url, { page: "results" });
  await link(page, "m").click();
  await expect(card(page, "Settings")).toContainText(`Kernels${kernels.join(" ")}`);
  await expect(page.getByRole("main")).toContainText("0.000400 nats");
  await expect(page.getByRole("main")).toContainText("98.4%");

  const times = chart(page, "Time per token by position");
  await expect(ticks(times, "x")).toHaveText(["64", "65", "66", "67"]);
  await times.locator(".curve.series-1 .marker").last().hover();
  await expect(times.locator(".readout")).toHaveText("99th percentile position 66: 26.0 ms");
  const svg = await openSvg(times);
  await expect(legend(svg)).toHaveText(["median", "99th percentile"]);
  expect(await heightsOf(svg.locator(".curve.series-0 .stroke"))).toEqual([10, 11, 13]);
  expect(await heightsOf(svg.locator(".curve.series-1 .stroke"))).toEqual([20, 22, 26]);

  await page.goBack();
  await link(page, "bare").click();
  await expect(title(page)).toHaveText("bare");
  await expect(page.getByText(/Decode steps|Kernels/)).toHaveCount(0);
});

test("a ledger draws the remainder, whose history is a click away", async ({ page, serveRuns }) => {
  const mib = 2 ** 20;
  const stage = (name: string, planned: number, measured: number) => ({
    stage: name,
    planned_bytes: planned * mib,
    measured_bytes: measured * mib,
    remainder_bytes: (measured - planned) * mib,
  });
  const result = {
    ...{ model: "leaky", backend: "executorch", mode: "forward", device: "cpu", dtype: "float32" },
    status: "pass",
    metrics: { latency_ms: 5, unexplained_bytes: 500 * mib },
    ledger: {
      planned: { weight_bytes: 300 * mib, arena_bytes: [70 * mib, 30 * mib] },
      stages: [stage("start", 100, 100), stage("load", 500, 490), stage("peak", 500, 1000)],
    },
  };
  const { url } = await serveRuns([{ id: "one", started_at: timeOf(1), results: [result] }]);
  await open(page, url, { page: "results" });
  await link(page, "leaky").click();
  const ledger = card(page, "Memory ledger");
  await expect(ledger).toContainText(/Arena 1\s*70.0 MiB\s*Arena 2\s*30.0 MiB/);
  await expect(ledger.getByRole("row", { name: "After load" })).toContainText("−10.0 MiB");
  const bars = ledger.getByRole("img", { name: "1,000 MiB measured, 500 MiB planned" });
  const whole = (await bars.boundingBox())?.width ?? 0;
  expect((await bars.locator(".key-unexplained").boundingBox())?.width).toBeCloseTo(whole / 2, 0);
  await link(page, "Show the remainder's history").click();
  await expect(page).toHaveURL(/metric=unexplained_bytes/);
  await expect(page.getByRole("main")).toContainText("500 MiB");
});

test("a pruned case says so, and keeps its figures", async ({ page, serveRuns }) => {
  const { url, folder } = await serveRuns(nights(10));
  torchgauge(folder, "db", "prune", "--older-than", "5");
  await open(page, url, {
    page: "case",
    run: "night-50",
    series: await seriesOf(url, "acme/slower"),
  });
  await expect(page.getByText("This run was pruned")).toBeVisible();
  await expect(page.getByRole("list", { name: "Figures" })).toContainText(/Latency 1\d\d\sms/);
  await expect(card(page, "Sample distribution")).toHaveCount(0);
});

test("a real run shows its accuracy, a throttled card, and a failure to repeat", async ({
  page,
  context,
  serveRuns,
}) => {
  test.slow();
  const { url, folder } = await serveRuns([]);
  const { results } = runSuite(folder, MIXED_SUITE, "real", {
    ...STAND_IN_GPU,
    CARD_EVENTS: "0x4",
  });
  const [passed, failed] = results;
  if (!passed || !failed?.message) throw new Error("the suite should give a pass, then a failure");

  await open(page, url, { page: "results" });
  await expect(models(page)).toHaveText(results.map(({ model }) => model));
  await expect(card(page, "Settings of every case")).toContainText("random weights");
  await expect(page.getByText("1 warning")).toBeVisible();
  await expect(header(page, "joules_per_token")).toBeVisible();
  await expect(header(page, "wall_ms")).toHaveCount(0);
  const shown = Number((await cells(page, "latency_ms").first().innerText()).replaceAll(",", ""));
  expect(shown / (passed.metrics.latency_ms?.value ?? 0), "three significant digits").toBeCloseTo(
    1,
    1.9,
  );

  await link(page, MARKUP_NAME).click();
  await expect(title(page)).toHaveText(MARKUP_NAME);
  await expect(card(page, "Accuracy")).toContainText(/Top-1 agreement\s*100%/);
  await expect(card(page, "Sample distribution").locator("circle")).toHaveCount(
    passed.samples.length,
  );
  await expect(card(page, "Device")).toContainText(/Throttling\s*power/);
  await expect(card(page, "Device")).toContainText(/Core clock\s*1980 MHz/);
  await expect(card(page, "Device")).toContainText(/Other processes\s*0/);
  await expect(card(page, "Device")).toContainText(/Measured bandwidth\s*1,000\sGB\/s/);
  await expect(page.getByText("Warning:")).toBeVisible();
  await expect(card(page, "Memory ledger")).toContainText(/Weights\s*[\d.]+\s[KM]iB/);
  await expect(card(page, "Roofline")).toContainText(/Latency\s*[\d.]+\sms at best/);

  await page.goBack();
  await link(page, failed.model).click();
  await expect(page.locator(".message").first()).toHaveText(failed.message);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    failed.command.replace(/^\S+/, "torchgauge"),
  );
});

test("a long log opens at its traceback, and the command names no folder", async ({
  page,
  serveRuns,
}) => {
  const log = `${"compiling\n".repeat(300)}RuntimeError: the cause`;
  const command = "build/bin/torchgauge run --model a/torchgauge";
  const { url } = await serveRuns([plainRun([{ status: "fail_to_run", log, command }])]);
  await open(page, url, { page: "results" });
  await link(page, "m").click();
  await expect(page.locator(".command code")).toHaveText("torchgauge run --model a/torchgauge");
  const hiddenBelow = await page
    .locator(".log")
    .evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight);
  expect(hiddenBelow).toBeLessThan(2);
});

test("a training step shows its phases, its tensors and its graph breaks", async ({
  page,
  serveRuns,
}) => {
  const sample = { latency_ms: 10, forward_ms: 3, backward_ms: 6, optimizer_ms: 1 };
  const gradients = { kind: "gradient", tensors: 42, failed: 1, worst: MARKUP_NAME, error: 0.25 };
  const result = {
    ...{ model: "bert", backend: "inductor", mode: "train", device: "cpu", dtype: "amp" },
    status: "fail_accuracy",
    options: { class: "BertForMaskedLM", optimizer: "sgd" },
    metrics: { ...sample, backward_speedup: 1.5 },
    samples: [sample, { ...sample, backward_ms: 7 }],
    tensor_accuracy: { reference: "transformers", groups: [gradients] },
    break_reasons: [
      { reason: `Data-dependent branching\n${MARKUP_NAME}`, file: "opt.py", line: 375 },
    ],
  };
  const { url } = await serveRuns([{ id: "one", started_at: timeOf(1), results: [result] }]);
  await open(page, url, { page: "results" });
  await expect(page.getByRole("main")).toContainText("BertForMaskedLM, optimizer=sgd");
  await link(page, "bert").click();
  await expect(card(page, "Phases of a step").getByRole("img").nth(1)).toHaveAccessibleName(
    /Backward pass, from 6\.00\sms to 7\.00\sms/,
  );
  await expect(card(page, "Accuracy").getByRole("row", { name: "Gradients" })).toContainText(
    MARKUP_NAME,
  );
  await card(page, "Graph breaks").getByText("opt.py:375").click();
  await expect(card(page, "Graph breaks").getByText(MARKUP_NAME)).toBeVisible();
});
