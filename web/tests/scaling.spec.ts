import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { chart, heightsOf, legend, openSvg, pointsOf, ticks } from "./support/charts";
import { MARKUP_NAME, plainRun } from "./support/documents";
import { test } from "./support/fixtures";
import { card, menu, open, title } from "./support/pages";
import { torchgauge } from "./support/program";

const estimate = (value: number) => ({ value, low: value * 0.9, high: value * 1.1 });

/** Eager takes 40 ms and 10 more for each row, the compiled backend half, the roofline 30%. */
function batched(backend: string, batch_size: number, more: object = {}) {
  const eager = 40 + 10 * batch_size;
  const compiled = backend !== "eager";
  const latency = compiled ? eager / 2 : eager;
  return {
    ...{ model: MARKUP_NAME, backend, baseline: "eager", mode: "generate" },
    ...{ batch_size, prompt_tokens: 64, new_tokens: 10 },
    options: compiled ? { shapes: "dynamic" } : {},
    metrics: {
      latency_ms: estimate(latency),
      tokens_per_s: estimate((10_000 * batch_size) / latency),
      peak_host_bytes: (300 + 10 * batch_size) * 2 ** 20,
      ...(compiled && { speedup: estimate(2) }),
    },
    predicted: { latency_ms: 0.3 * eager, memory_bytes: 200 * 2 ** 20 },
    ...more,
  };
}

const BATCHES = [
  ...[8, 1, 4, 2].map((size) => batched("eager", size)),
  batched("aot_inductor", 1),
  batched("aot_inductor", 2, { status: "fail_accuracy" }),
  batched("aot_inductor", 4),
  batched("aot_inductor", 8, { disturbed: "another process" }),
];
const PROMPTS = [100, 200, 300, 400].map((prompt_tokens) => ({
  ...{ model: "long", batch_size: 1, prompt_tokens },
  metrics: { latency_ms: prompt_tokens === 300 ? null : prompt_tokens / 10 },
}));
const RUN = plainRun([...BATCHES, ...PROMPTS]);

const LATENCIES = [
  "eager, batch 1: 50.0 ms [45.0, 55.0]",
  "eager, batch 2: 60.0 ms [54.0, 66.0]",
  "eager, batch 4: 80.0 ms [72.0, 88.0]",
  "eager, batch 8: 120 ms [108, 132]",
  "aot_inductor, batch 1: 25.0 ms [22.5, 27.5]",
  "aot_inductor, batch 4: 40.0 ms [36.0, 44.0]",
];
const LEFT_OUT = "2 of 8 cases left out: 1 did not pass, 1 disturbed.";

test("a batch sweep draws its good results, their intervals and the roofline", async ({
  page,
  serveRuns,
}) => {
  await open(page, (await serveRuns([RUN])).url, { page: "results" });
  const latency = chart(page, "Latency by batch size");
  await expect(legend(latency)).toHaveText(["eager", "aot_inductor", "roofline"]);
  expect(await pointsOf(latency)).toEqual(LATENCIES);
  expect(await heightsOf(latency.locator(".curve.series-0 .stroke"))).toEqual([50, 60, 80, 120]);
  expect(await heightsOf(latency.locator(".series-0 .error-bar").last())).toEqual([108, 132]);
  expect(await heightsOf(latency.locator(".curve.computed path"))).toEqual([15, 18, 24, 36]);
  await expect(latency).toContainText(LEFT_OUT);
  await expect(ticks(latency, "x")).toHaveText(["1", "2", "4", "8"]);
  const [one = 0, two = 0, four = 0, eight = 0] = await ticks(latency, "x").evaluateAll((all) =>
    all.map((tick) => Number(tick.getAttribute("x"))),
  );
  expect(eight - four, "log 2").toBeCloseTo(two - one, 0);

  const throughput = chart(page, "Throughput against latency");
  await expect(throughput.locator(".point-label")).toHaveText(["1", "2", "4", "8", "1", "4"]);
  expect((await pointsOf(throughput)).at(-1)).toBe(
    "aot_inductor, batch 4: 1,000 tok/s [900, 1,100] at 40.0 ms [36.0, 44.0]",
  );
  await expect(page.locator("img")).toHaveCount(0);

  await menu(page, "Plot").selectOption("tokens_per_s");
  const rate = chart(page, "Token rate by batch size");
  await rate.getByRole("application").focus();
  for (const key of ["ArrowUp", "End"]) await page.keyboard.press(key);
  await expect(rate.locator(".readout")).toHaveText("roofline batch 8: 2,222 tok/s");
  for (const key of ["ArrowDown", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
  await expect(title(page)).toHaveText(MARKUP_NAME);
  await expect(page.getByRole("list", { name: "Figures" })).toContainText(/Latency 80.0\sms/);
});

test("the sweep and the metric are in the URL, and the filters apply", async ({
  page,
  serveRuns,
}) => {
  await open(page, (await serveRuns([RUN])).url, { page: "results" });
  const plots = menu(page, "Plot").getByRole("option");
  await expect(plots).toHaveText(["Latency", "Token rate", "Speedup", "Host peak"]);
  await menu(page, "Plot").selectOption("speedup");
  await page.reload();
  const speedup = chart(page, "Speedup by batch size");
  await expect(legend(speedup)).toHaveText(["aot_inductor vs eager", "baseline"]);
  await expect(speedup).toContainText("2 of 4 cases left out");

  await menu(page, "Plot").selectOption("peak_host_bytes");
  await menu(page, "Backend").selectOption("eager");
  const memory = chart(page, "Host peak by batch size");
  await expect(legend(memory)).toHaveText(["eager", "planned memory"]);
  await expect(ticks(memory, "y")).toHaveText(["0", "100 MiB", "200 MiB", "300 MiB"]);
  await expect(memory).not.toContainText("left out");

  await menu(page, "Sweep").selectOption({ index: 1 });
  await page.reload();
  const prompts = chart(page, "Latency by prompt tokens");
  expect(await heightsOf(prompts.locator(".curve .stroke"))).toEqual([10, 20, 40]);
  await expect(prompts.locator(".x-axis .axis-label")).toHaveText("Prompt tokens");
  await expect(prompts).toContainText("1 of 4 cases left out: 1 not measured.");
  await expect(page.getByRole("figure")).toHaveCount(1);

  await page.getByRole("searchbox").fill("1x100");
  await expect(card(page, "Scaling")).toHaveCount(0);
});

test("a variant has its own line, and its own roofline if that differs", async ({
  page,
  serveRuns,
}) => {
  const int8 = { variant: "int8", predicted: { latency_ms: 3 } };
  const results = [1, 2].flatMap((size) => [
    batched("eager", size),
    batched("aot_inductor", size),
    batched("aot_inductor", size, int8),
  ]);
  await open(page, (await serveRuns([plainRun(results)])).url, { page: "results" });
  await expect(legend(chart(page, "Latency by batch size"))).toHaveText([
    "eager",
    "aot_inductor",
    "aot_inductor · int8",
    "roofline of eager; aot_inductor",
    "roofline of aot_inductor · int8",
  ]);
  await expect(menu(page, "Sweep")).toHaveCount(0);
  await expect(page.locator(".curve.computed path").last()).toHaveCSS(
    "stroke-dasharray",
    "2px, 3px",
  );
});

test("sizes that change with anything else are no sweep", async ({ page, serveRuns }) => {
  const results = [
    batched("eager", 1),
    batched("eager", 2, { dtype: "bfloat16" }),
    batched("eager", 4, { prompt_tokens: 128 }),
    batched("aot_inductor", 8),
  ];
  await open(page, (await serveRuns([plainRun(results)])).url, { page: "results" });
  await expect(page.getByRole("status")).toHaveText("4 cases");
  await expect(card(page, "Scaling")).toHaveCount(0);
});

test("the HTML report draws the curves, and saves a chart that stands alone", async ({
  page,
  serveRuns,
}) => {
  const { folder } = await serveRuns([RUN]);
  const file = join(folder, "report.html");
  writeFileSync(file, torchgauge(folder, "report", "--format", "html"));
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, pathToFileURL(file).href);
  const latency = chart(page, "Latency by batch size");
  await expect(legend(latency)).toHaveCount(3);
  expect(await pointsOf(latency)).toEqual(LATENCIES);

  const svg = await openSvg(latency);
  await expect(svg.locator("parsererror, style, script, img")).toHaveCount(0);
  await expect(svg.locator(".heading")).toHaveText("Latency by batch size");
  await expect(svg.locator(".axis-label")).toHaveText(["Batch size (log 2)", "Latency (ms)"]);
  await expect(legend(svg)).toHaveText(["eager", "aot_inductor", "roofline"]);
  for (const text of [MARKUP_NAME, LEFT_OUT]) await expect(svg.locator("svg")).toContainText(text);
  const eager = svg.locator(".curve.series-0 .stroke");
  expect(await heightsOf(eager)).toEqual([50, 60, 80, 120]);
  await expect(eager).toHaveCSS("stroke", "rgb(125, 177, 255)");
  await expect(eager).toHaveCSS("fill", "none");
  await expect(svg.locator(".paper")).toHaveCSS("fill", "rgb(25, 28, 31)");
  await expect(svg.locator(".curve.computed path")).toHaveCSS("stroke-dasharray", "6px, 3px");

  await menu(page, "Plot").selectOption("speedup");
  await expect(page).toHaveURL(/#plot=speedup$/);
});
