import { expect } from "@playwright/test";
import { test } from "./support/fixtures";
import { MARKUP_NAME } from "./support/suites";
import { cells, header, models } from "./support/table";

test("the latest run's rows match its JSON", async ({ page, store }) => {
  const { id, results } = store.latest;
  await page.goto(store.url);

  await expect(page.getByRole("heading", { level: 1 })).toHaveText(id);
  await expect(page.getByRole("list", { name: "Tally" }).getByRole("listitem")).toContainText([
    "2 passed",
    "0 known failing",
    "1 newly failing",
    "1 skipped",
    "0 missing",
  ]);
  await expect(models(page)).toHaveText(results.map((result) => result.model));
  await expect(cells(page, "backend")).toHaveText(results.map((result) => result.backend));
  await expect(cells(page, "mode")).toHaveText(results.map((result) => result.mode));
  await expect(cells(page, "status").locator(".outcome")).toHaveText(
    results.map((result) => new RegExp(`^\\W${result.status}$`)),
  );

  const shown = await cells(page, "latency_ms").allTextContents();
  for (const [index, { metrics }] of results.entries()) {
    if (metrics.latency_ms) {
      const ratio = Number(shown[index]?.replaceAll(",", "")) / metrics.latency_ms.value;
      expect(Math.abs(ratio - 1), "three significant digits").toBeLessThan(0.0051);
    } else {
      expect(shown[index]).toBe("–");
    }
  }
  await expect(cells(page, "speedup").first()).toHaveText("baseline");
  await expect(cells(page, "model").first()).toContainText("random weights");
});

test("what is constant or never measured takes no column", async ({ page, store }) => {
  await page.goto(store.url);

  const shared = page.getByRole("region", { name: "Settings of every case" });
  await expect(shared).toContainText(/Prompt tokens\s*8/);
  await expect(shared).toContainText(/New tokens\s*4/);
  for (const column of ["prompt_tokens", "new_tokens", "peak_device_bytes"]) {
    await expect(header(page, column)).toHaveCount(0);
  }
});

test("markup in a name stays text", async ({ page, store }) => {
  await page.goto(store.url);
  await models(page).first().click();

  await expect(models(page).first()).toHaveText(MARKUP_NAME);
  await expect(page.getByRole("heading", { name: "Accuracy" })).toBeVisible();
  await expect(page.locator("img")).toHaveCount(0);
});

test("a failed row opens to its cause and a command to copy", async ({ page, context, store }) => {
  const failed = store.latest.results.find((result) => result.status === "model_fail_to_load");
  if (!failed?.message) throw new Error("the suite should give a load failure with a message");
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(store.url);

  await models(page).filter({ hasText: failed.model }).press("Enter");
  await expect(page.locator(".detail .message").first()).toHaveText(failed.message);

  await page.getByRole("button", { name: "Copy" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(failed.command);
});
