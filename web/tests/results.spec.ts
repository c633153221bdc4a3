import { expect } from "@playwright/test";
import { sortedBy } from "../src/results/sort";
import { LATEST, MARKUP_NAME, plainRun, WIDE_ROWS } from "./support/documents";
import { test } from "./support/fixtures";
import {
  card,
  cells,
  downloadCsv,
  header,
  link,
  menu,
  models,
  open,
  rows,
  title,
} from "./support/pages";

test("a row has its status against expectation, and its figures with units", async ({
  page,
  store,
}) => {
  await open(page, store.url, { page: "results" });
  await expect(title(page)).toHaveText(LATEST);
  await expect(page.getByRole("list", { name: "Tally" }).getByRole("listitem")).toContainText([
    "16 passed",
    "1 known failing",
    "1 newly failing",
    "0 skipped",
    "1 missing",
  ]);
  const all = rows(page, "Results");
  await expect(all).toHaveCount(19);
  await expect(all.filter({ hasText: "acme/known" })).toContainText("△fail_to_run XFAIL");
  await expect(all.filter({ hasText: MARKUP_NAME })).toContainText("✕fail_to_run FAIL");
  await expect(all.last()).toContainText(/acme\/lost.*missing/);
  await expect(cells(page, "speedup").first()).toHaveText("baseline");
  await expect(cells(page, "speedup").nth(3)).toHaveText(/^1\.6\d× \[1\.6\d, 1\.\d\d\]$/);
  await expect(header(page, "speedup")).toContainText("vs eager");
  await expect(cells(page, "ttft_ms").first()).toHaveText("–");
  await expect(header(page, "tpot_ms")).toHaveText("TPOT ms");
  await expect(header(page, "bandwidth_percent")).toContainText("% of limit");

  await expect(card(page, "Settings of every case")).toContainText(/Prompt tokens\s*128/);
  for (const constantOrUnmeasured of ["prompt_tokens", "peak_host_bytes"]) {
    await expect(header(page, constantOrUnmeasured)).toHaveCount(0);
  }
});

test("a released link sorts, with nulls last, and Back undoes a click", async ({ page, store }) => {
  await open(page, store.url, { run: LATEST, sort: "latency_ms", dir: "desc" });
  const heading = header(page, "latency_ms");
  const expectOrder = async (order: string, sign: number): Promise<void> => {
    await expect(heading).toHaveAttribute("aria-sort", order);
    const texts = await cells(page, "latency_ms").allTextContents();
    const values = texts.slice(0, 16).map(Number);
    expect(values).toEqual([...values].sort((a, b) => sign * (a - b)));
    expect(texts.slice(16)).toEqual(["–", "–", "–"]);
  };
  await expectOrder("descending", -1);
  await heading.getByRole("button").click();
  await expectOrder("ascending", 1);
  await page.reload();
  await expectOrder("ascending", 1);
  await page.goBack();
  await expectOrder("descending", -1);
});

test("numbers sort by value, and zero is not null", () => {
  const values = [10, null, 0.5, 9, 0, 0.25, 100];
  expect(sortedBy(values, (value) => value, "asc")).toEqual([0, 0.25, 0.5, 9, 10, 100, null]);
  expect(sortedBy(values, (value) => value, "desc")).toEqual([100, 10, 9, 0.5, 0.25, 0, null]);
});

test("a search and filters narrow the rows, and survive a reload", async ({ page, store }) => {
  await open(page, store.url, { page: "results" });
  await page.getByRole("searchbox").fill("FASTER gen");
  await expect(models(page)).toHaveCount(4);
  await menu(page, "Device").selectOption("rocm");
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("FASTER gen");
  await expect(cells(page, "backend")).toHaveText(["eager", "aot_inductor"]);
  expect(new URL(page.url()).searchParams.get("run"), "the link names its run").toBe(LATEST);

  await page.getByRole("link", { name: "1 missing" }).click();
  await link(page, "Clear the filters").click();
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await page.getByRole("link", { name: "1 missing" }).click();
  await expect(models(page)).toHaveText(["acme/lost"]);
});

test("a pivot puts modes, backends or devices side by side", async ({ page, store }) => {
  await open(page, store.url, { page: "results", q: "acme/slower" });
  for (const [axis, ...names] of [
    ["mode", "forward", "generate"],
    ["backend", "eager", "aot_inductor"],
    ["device", "cuda", "rocm"],
  ] as const) {
    await menu(page, "Pivot").selectOption(axis);
    await expect(page.locator('thead [data-column^="at:"] .label')).toHaveText(names);
    await expect(header(page, axis)).toHaveCount(0);
    await expect(models(page)).toHaveCount(4);
  }
  await expect(cells(page, "at:cuda").last()).toContainText(/^1(19|20|21)\sms/);
  await expect(cells(page, "at:rocm").last()).toContainText(/^12[456]\sms/);

  await menu(page, "Metric").selectOption("compile_s");
  await page.reload();
  await link(cells(page, "at:rocm").last(), "42.0 s").click();
  await expect(page.getByText("aot_inductor · generate · rocm")).toBeVisible();
});

test("cases that differ only along a pivot keep a cell each", async ({ page, serveRuns }) => {
  const results = [0, 16, 64].map((new_tokens) => ({
    new_tokens,
    mode: new_tokens ? "generate" : "forward",
    metrics: { latency_ms: 1 + new_tokens },
  }));
  const { url } = await serveRuns([plainRun(results)]);
  await open(page, url, { page: "results", pivot: "mode" });
  await expect(page.locator(".pivot-cell strong")).toHaveText(["1.00 ms", "17.0 ms", "65.0 ms"]);
  await expect(header(page, "at:generate · 64 new tokens")).toBeVisible();
});

test("a pivot by device takes the other device from another run", async ({ page, serveRuns }) => {
  const { url } = await serveRuns(
    ["cuda", "rocm"].map((device, index) =>
      plainRun([{ device, metrics: { latency_ms: 10 + index } }], `on-${device}`),
    ),
  );
  await open(page, url, { page: "results", run: "on-cuda" });
  await menu(page, "Pivot").selectOption("device");
  await menu(page, "Beside").selectOption("on-cuda");
  await expect(page.getByText("on-cuda has no other device.")).toBeVisible();
  await menu(page, "Beside").selectOption("on-rocm");
  await page.reload();
  await expect(page.locator(".pivot-cell strong")).toHaveText(["10.0 ms", "11.0 ms"]);
  await link(page, "11.0 ms").click();
  await expect(link(page, "on-rocm")).toBeVisible();
});

test("a long run is sorted and downloaded whole, and drawn by the hundred", async ({
  page,
  store,
}) => {
  await open(page, store.url, { run: "wide-1", sort: "latency_ms" });
  await expect(models(page)).toHaveCount(100);
  await expect(models(page).first()).toHaveText(`wide/model-${WIDE_ROWS - 1}`);
  await link(page, "Next").click();
  await page.reload();
  await expect(page.getByText("101–200 of 1,100")).toBeVisible();
  await expect(cells(page, "latency_ms").first()).toHaveText("101");
  const latencies = (await downloadCsv(page)).map((record) => Number(record.latency_ms));
  expect(latencies).toEqual(Array.from({ length: WIDE_ROWS }, (_, index) => index + 1));

  await page.getByRole("searchbox").fill("model-109");
  await expect(models(page)).toHaveCount(11);
  expect(await downloadCsv(page)).toHaveLength(11);
});

test("the picker changes the run, and the back button returns", async ({ page, store }) => {
  await open(page, store.url, { page: "results" });
  await menu(page, "Run").selectOption("night-57");
  await expect(title(page)).toHaveText("night-57");
  await page.goBack();
  await expect(title(page)).toHaveText(LATEST);
});

test("a pivot names its GPUs, keeps both under a filter, shows verdicts, and is what downloads", async ({
  page,
  serveRuns,
}) => {
  const on = (device: string, device_name: string, ms: number, verdict: string) =>
    plainRun(
      ["a", "b"].map((model) => ({
        model,
        device,
        device_name,
        verdict,
        metrics: { latency_ms: ms },
      })),
      device,
    );
  const { url } = await serveRuns([
    on("cuda", "H100", 10, "PASS"),
    on("rocm", "MI300X", 12, "IMPROVED"),
  ]);
  await open(page, url, {
    page: "results",
    run: "cuda",
    pivot: "device",
    beside: "rocm",
    q: "h100",
    device: "cuda",
    sort: "model",
    dir: "desc",
  });
  await expect(page.locator('thead [data-column^="at:"] .label')).toHaveText([
    "cuda · H100",
    "rocm · MI300X",
  ]);
  await expect(cells(page, "at:rocm · MI300X").first()).toHaveText(/12\.0\sms.*✕IMPROVED/);
  await expect(cells(page, "at:cuda · H100").first()).not.toContainText("PASS");
  expect(await downloadCsv(page)).toMatchObject(
    ["b", "a"].map((model) => ({
      model,
      "cuda · H100: latency_ms": "10",
      "rocm · MI300X: latency_ms": "12",
      "rocm · MI300X: verdict": "IMPROVED",
      "rocm · MI300X: run": "rocm",
    })),
  );
});

test("sorting goes to the top, and Back returns to the place", async ({ page, store }) => {
  await open(page, store.url, { run: "wide-1" });
  const frame = page.locator(".table-frame");
  const top = (): Promise<number> => frame.evaluate((element) => element.scrollTop);
  await link(page, "wide/model-80").scrollIntoViewIfNeeded();
  const place = await top();
  expect(place).toBeGreaterThan(500);
  await link(page, "wide/model-80").click();
  await expect(title(page)).toHaveText("wide/model-80");
  await page.goBack();
  await expect.poll(top).toBe(place);
  await header(page, "latency_ms").getByRole("button").click();
  await expect.poll(top).toBe(0);
});

test("a phone shows a figure with no scrolling sideways", async ({ page, store }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await open(page, store.url, { page: "results", q: "slower generate aot cuda" });
  const figures = page.locator("tbody .figures");
  await expect(figures).toHaveText(/Speedup 1\.6\d× · Latency 1\d\d\sms/);
  await figures.evaluate((element) => scrollTo(0, element.getBoundingClientRect().top));
  await expect(figures).toBeInViewport({ ratio: 1 });
});
