import { expect } from "@playwright/test";
import { history, timeOf } from "./support/documents";
import { test } from "./support/fixtures";
import { card, open } from "./support/pages";

const master = history(30, () => [{}], { branch: "master" });

test("a trunk called master opens, and an old branch blames no healthy machine", async ({
  page,
  serveRuns,
}) => {
  const old = history(30, () => [{}], { branch: "old" }).slice(0, 6);
  const { url } = await serveRuns([...master, ...old]);
  await open(page, url);
  await expect(page.getByText("30 runs on master")).toBeVisible();
  await open(page, url, { page: "history" });
  await expect(page.getByText("1 series on master")).toBeVisible();
  await open(page, url, { branch: "old" });
  await expect(page.getByText("6 runs on old")).toBeVisible();
  await expect(page.getByText("has stopped reporting")).toHaveCount(0);

  const alone = await serveRuns([...master.slice(0, 8), ...old]);
  await open(page, alone.url, { branch: "old" });
  await expect(page.getByText("has stopped reporting")).toBeVisible();
});

test("a branch's first run is compared with the trunk, and is said to be unfinished", async ({
  page,
  serveRuns,
}) => {
  const first = history(1, () => [{}], {
    branch: "pr",
    state: "running",
    started_at: timeOf(59.05),
  });
  const { url } = await serveRuns([...master, ...first]);
  await open(page, url, { page: "compare" });
  await expect(card(page, "The two runs")).toContainText(/master-29.*pr-0/);
  await expect(page.getByText("The head is unfinished.")).toBeVisible();
});

test("Swap swaps the two runs, whatever their names would mean on the other side", async ({
  page,
  serveRuns,
}) => {
  const { url } = await serveRuns(master);
  await open(page, url, { page: "compare", base: "master", head: "master" });
  await expect(card(page, "The two runs")).toContainText(/master-28.*master-29/);
  await page.getByRole("button", { name: "Swap" }).click();
  await expect(card(page, "The two runs")).toContainText(/master-29.*master-28/);
});
