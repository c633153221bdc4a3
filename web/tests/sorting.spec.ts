import { expect, type Page } from "@playwright/test";
import type { Result } from "../src/api/types";
import { sortedBy } from "../src/results/sort";
import { test } from "./support/fixtures";
import { cells, header, models } from "./support/table";

async function expectOrder(page: Page, results: Result[]): Promise<void> {
  await expect(models(page)).toHaveText(results.map((result) => result.model));
  await expect(cells(page, "mode")).toHaveText(results.map((result) => result.mode));
}

test("a column sorts both ways with nulls last, and the URL keeps it", async ({ page, store }) => {
  const { results } = store.latest;
  const latency = (result: Result): number => result.metrics.latency_ms?.value ?? Number.NaN;
  const untimed = results.filter((result) => !result.metrics.latency_ms);
  const timed = results.filter((result) => result.metrics.latency_ms);
  expect([timed.length, untimed.length]).toEqual([2, 2]);
  const ascending = [...timed.sort((a, b) => latency(a) - latency(b)), ...untimed];
  const descending = [...timed.sort((a, b) => latency(b) - latency(a)), ...untimed];
  const heading = header(page, "latency_ms");
  await page.goto(store.url);

  await heading.getByRole("button").click();
  await expect(heading).toHaveAttribute("aria-sort", "ascending");
  await expectOrder(page, ascending);

  await heading.getByRole("button").click();
  await expect(heading).toHaveAttribute("aria-sort", "descending");
  await expectOrder(page, descending);

  await page.reload();
  await expect(heading).toHaveAttribute("aria-sort", "descending");
  await expectOrder(page, descending);

  await page.goBack();
  await expect(heading).toHaveAttribute("aria-sort", "ascending");
  await expectOrder(page, ascending);
});

// Real timings cannot be chosen so that their order as text differs from their order as numbers.
test("numbers sort by value, and zero is not null", () => {
  const values = [10, null, 0.5, 9, 0, 0.25, 100];
  expect(sortedBy(values, (value) => value, "asc")).toEqual([0, 0.25, 0.5, 9, 10, 100, null]);
  expect(sortedBy(values, (value) => value, "desc")).toEqual([100, 10, 9, 0.5, 0.25, 0, null]);
});
