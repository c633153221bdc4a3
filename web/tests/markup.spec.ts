import { expect } from "@playwright/test";
import { LATEST, MARKUP_LOG, MARKUP_MESSAGE, MARKUP_NAME, plainRun } from "./support/documents";
import { test } from "./support/fixtures";
import { card, downloadCsv, everyPage, open, seriesOf } from "./support/pages";

test("markup in a name or an id stays text on every page", async ({ page, store }) => {
  for (const params of await everyPage(store.url, MARKUP_NAME)) {
    await open(page, store.url, params);
    await expect(page.locator("main")).toContainText(params.page === "runs" ? LATEST : MARKUP_NAME);
    await expect(page.locator("body img, body script")).toHaveCount(0);
  }
});

test("a message, a warning and a log are shown to the letter", async ({ page, store }) => {
  await open(page, store.url, {
    page: "case",
    run: LATEST,
    series: await seriesOf(store.url, MARKUP_NAME),
  });
  expect(await page.locator(".message").allTextContents()).toEqual([
    MARKUP_MESSAGE,
    `Warning: ${MARKUP_NAME}`,
  ]);
  expect(await card(page, "Log").locator("pre").textContent()).toBe(MARKUP_LOG);
});

test("the CSV quotes its text, and a spreadsheet would run none of it", async ({ page, store }) => {
  await open(page, store.url, { page: "results", status: "newly_failing" });
  expect(await downloadCsv(page)).toEqual([
    expect.objectContaining({
      run: `'${LATEST}`,
      model: `'${MARKUP_NAME}`,
      message: `'${MARKUP_MESSAGE}`,
      warnings: `'${MARKUP_NAME}`,
      status: "fail_to_run",
      latency_ms: "",
    }),
  ]);
});

test("every start of a formula is disarmed, and a negative number is not", async ({
  page,
  serveRuns,
}) => {
  const formulas = ["=1", "+1", "-1", "@SUM(1)", "\t=1", "\r=1", " =1", "＝1"];
  const results = [...formulas, "a=1"].map((message, index) => ({
    model: `m${index}`,
    status: "fail_accuracy",
    message,
    metrics: { "=drift": -3 },
  }));
  const { url } = await serveRuns([plainRun(results)]);
  await open(page, url, { page: "results" });
  const records = await downloadCsv(page);
  expect(records.map(({ message }) => message)).toEqual([
    ...formulas.map((text) => `'${text}`),
    "a=1",
  ]);
  expect(records[0]?.["'=drift"]).toBe("-3");
});
