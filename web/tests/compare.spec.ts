import { expect } from "@playwright/test";
import { commitOf, LATEST } from "./support/documents";
import { test } from "./support/fixtures";
import { card, link, menu, open, rows } from "./support/pages";

test("the last two runs are compared by default, status first", async ({ page, store }) => {
  await open(page, store.url, { page: "compare" });
  await expect(link(card(page, "The two runs"), LATEST)).toBeVisible();
  await expect(rows(page, "Status changes")).toHaveCount(2);
  await expect(rows(page, "Status changes").filter({ hasText: "acme/lost" })).toContainText(
    /pass.*missing–/,
  );
  await expect(page.getByRole("list", { name: "Findings" })).toContainText("17 → 16 of 18");
  await expect(rows(page, "Geometric means").filter({ hasText: "Latency" })).toContainText(
    /ms.*ms.*%16/,
  );
});

test("any names are taken, noise is greyed out, and filters stay in the URL", async ({
  page,
  store,
}) => {
  await open(page, store.url, { page: "compare" });
  await page.getByLabel("Base", { exact: true }).fill(commitOf(30).slice(0, 8));
  await page.getByLabel("Head", { exact: true }).fill("main~1");
  await page.keyboard.press("Enter");
  await expect(card(page, "The two runs")).toContainText(/night-30.*night-58/);
  await expect(rows(page, "Environment").filter({ hasText: "torch" })).toContainText(
    /2\.11\.0.*2\.12\.0/,
  );

  const figures = rows(page, "Figures");
  await expect(figures.first()).toContainText(/acme\/slower.*regression/);
  await expect(figures.last()).toContainText("noise");
  await expect(figures.first().locator("svg circle")).toHaveCount(2);
  const colours = await figures
    .locator("th a")
    .evaluateAll((links) => links.map((one) => getComputedStyle(one).color));
  expect(colours.at(-1)).not.toBe(colours[0]);

  await menu(page, "Metric").selectOption("latency_ms");
  await menu(page, "Finding").selectOption("improvement");
  await page.reload();
  await expect(figures).toContainText([/acme\/faster.*−(9|10)\.\d%/]);
  await expect(figures).toHaveCount(1);

  await page.getByRole("button", { name: "Swap" }).click();
  await expect(figures).toContainText(["acme/slower"]);
});

test("many figures come by the hundred", async ({ page, store }) => {
  await open(page, store.url, { page: "compare", head: "wide" });
  await expect(rows(page, "Figures")).toHaveCount(100);
  await link(page, "Next").click();
  await expect(page.getByText("101–200 of 1,100")).toBeVisible();
  await expect(rows(page, "Figures").first()).toContainText(/wide\/model-100.*unjudged/);
});

test("a wrong name can be put right in place", async ({ page, store, browserErrors }) => {
  await open(page, store.url, { page: "compare", base: "nonesuch" });
  await expect(page.getByRole("alert")).toContainText('no run "nonesuch"');
  await page.getByLabel("Base", { exact: true }).fill("night-3");
  await page.getByRole("button", { name: "Compare" }).click();
  await expect(link(page, "night-3")).toBeVisible();
  expect(browserErrors.splice(0)).toEqual([expect.stringContaining("404")]);
});
