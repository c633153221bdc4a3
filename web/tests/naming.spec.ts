import { expect } from "@playwright/test";
import { history, plainRun } from "./support/documents";
import { test } from "./support/fixtures";
import { card, cells, menu, models, open, rows } from "./support/pages";
import { torchgauge } from "./support/program";

const TWINS = [
  { threads: 4 },
  { threads: 8 },
  { threads: 8, options: { tf32: "true" } },
  { threads: 8, options: { deterministic: "true" } },
  { threads: 8, options: { cudagraphs: "true" } },
  { threads: 8, variant: "configs_126a23", options: { inductor_configs: '{"cpp.simdlen":256}' } },
];
const TELLING = [
  "4 threads",
  "8 threads",
  "tf32",
  "deterministic",
  "cudagraphs",
  "cpp.simdlen=256",
];

test("twins are told apart in words, alike on the pages and in the terminal", async ({
  page,
  serveRuns,
}) => {
  const runs = history(20, (night) =>
    TWINS.map((twin) => ({ ...twin, ms: night < 14 ? 100 : 120 })),
  );
  const { url, folder } = await serveRuns(runs);
  await open(page, url, { regressions: "10" });
  const names = await card(page, "Regressions").locator(".series-name small").allTextContents();
  expect(names.map((name) => name.split(" · ").at(-1)).sort()).toEqual([...TELLING].sort());
  const printed = torchgauge(folder, "compare", "main-0", "main");
  for (const name of names)
    expect(printed).toContain(name.replaceAll(" · ", " ").replace("×", "x"));
  await card(page, "Regressions")
    .getByRole("listitem")
    .filter({ hasText: "4 threads" })
    .getByRole("button")
    .click();
  await expect(page.getByRole("dialog")).toContainText("4 threads");

  await open(page, url, { page: "results" });
  await expect(cells(page, "variant")).toHaveText(["default", "default", ...TELLING.slice(2)]);
  expect(
    printed + torchgauge(folder, "report") + (await page.locator("main").textContent()),
  ).not.toContain("126a23");
  for (const [q, count] of [
    ["tf32", 1],
    ["simdlen=256", 1],
    ["1x128", 6],
    ["1×128", 6],
    ["1x129", 0],
  ] as const) {
    await open(page, url, { page: "results", q });
    await expect(models(page)).toHaveCount(count);
    await open(page, url, { page: "history", q });
    await expect(rows(page, "Series")).toHaveCount(count);
  }
});

test("speedups over different baselines name them, and share no scale", async ({
  page,
  serveRuns,
}) => {
  const results = [
    { backend: "aot_inductor", baseline: "eager", metrics: { speedup: 1.39, latency_ms: 5 } },
    { backend: "inductor", baseline: "transformers", metrics: { speedup: 2.18, latency_ms: 9 } },
  ];
  const { url } = await serveRuns([plainRun(results)]);
  await open(page, url, { page: "results", pivot: "backend", metric: "speedup" });
  await expect(page.locator(".pivot-cell")).toHaveText([
    /1\.39×.*vs eager/,
    /2\.18×.*vs transformers/,
  ]);
  await expect(page.locator(".bar")).toHaveCount(0);
  await menu(page, "Metric").selectOption("latency_ms");
  await expect(page.locator(".bar")).toHaveCount(2);
});

test("a menu of runs has them all, with branch, machine and device", async ({
  page,
  serveRuns,
}) => {
  const { url } = await serveRuns(history(70, () => [{ device_name: "H100" }]));
  await open(page, url, { page: "results" });
  await expect(menu(page, "Run").locator("option")).toHaveCount(70);
  await expect(menu(page, "Run").locator("option").last()).toHaveText(
    /^main-0 .* main · gpu-box · H100$/,
  );
  await open(page, url, { page: "compare" });
  await expect(page.locator('datalist option[value="main-0"]')).toHaveText(/gpu-box · H100/);
});
