import { expect } from "@playwright/test";
import { commitOf, LATEST, MARKUP_NAME, nights, plainRun, SLOWER_FROM } from "./support/documents";
import { test } from "./support/fixtures";
import { card, link, menu, open, rows, title } from "./support/pages";

test("changes come first, each with its commits and a way to its history", async ({
  page,
  store,
}) => {
  await open(page, store.url);
  await expect(page.getByRole("heading", { level: 2 })).toHaveText([
    "New failures",
    "Regressions",
    "Improvements",
    "Backends and devices",
    "Machines",
  ]);
  await expect(card(page, "New failures")).toContainText(MARKUP_NAME);
  await expect(card(page, "New failures")).toContainText("acme/lost");
  await expect(card(page, "New failures")).not.toContainText("acme/known");
  await expect(card(page, "Improvements").getByRole("listitem")).toContainText(["acme/faster"]);

  const regression = card(page, "Regressions").getByRole("listitem");
  await expect(regression, "four metrics of one step make one row").toHaveCount(1);
  await expect(regression).toContainText(/Latency.*ms|with.*Latency \+(19|20)\.\d%/);
  const range = [SLOWER_FROM - 1, SLOWER_FROM]
    .map((night) => commitOf(night).slice(0, 8))
    .join("..");
  await link(regression, range).click();
  await expect(card(page, "The two runs")).toContainText(/night-44.*night-45/);

  await page.goBack();
  await link(regression, "acme/slower").click();
  await expect(card(page, "Changes")).toContainText("confirmed regression");
});

test("groups have trends and coverage, and a silent machine is called out", async ({
  page,
  store,
}) => {
  await open(page, store.url);
  await expect(page.getByText("old-box has stopped reporting.")).toBeVisible();
  await expect(page.getByText("gpu-box has stopped")).toHaveCount(0);

  const group = rows(page, "Backends and devices").filter({ hasText: /aot_inductor\s*cuda/ });
  await expect(group).toContainText(/57\.1%\s*7 cases/);
  await expect(group).toContainText(/1\.9\d×\s*4 of 7/);
  await expect(group).toContainText("42.0 s");
  await expect(group).toContainText("3.00 GiB");
  await expect(group).toContainText("1 series stopped coming");
  await expect(group.getByRole("img")).toHaveCount(4);

  await menu(page, "Period").selectOption("7");
  await expect(card(page, "Improvements")).toHaveCount(0);
  await menu(page, "Branch").selectOption("wide");
  await page.reload();
  await expect(page.getByText("2 runs on wide")).toBeVisible();
  await expect(menu(page, "Period")).toHaveValue("7");
});

test("a step of one night is only suspected", async ({ page, serveRuns }) => {
  await open(page, (await serveRuns(nights().slice(0, SLOWER_FROM + 1))).url);
  await expect(card(page, "Suspected").getByRole("listitem")).toContainText([
    /worse.*acme\/slower/,
  ]);
  await expect(card(page, "Regressions")).toHaveCount(0);
});

test("a long list shows more on request", async ({ page, serveRuns }) => {
  const results = Array.from({ length: 30 }, (_, index) => ({
    model: `broken-${index}`,
    status: "OOM",
  }));
  await open(page, (await serveRuns([plainRun(results)])).url);
  const failures = card(page, "New failures").getByRole("listitem");
  await expect(failures).toHaveCount(5);
  await link(page, "Show more").click();
  await expect(failures).toHaveCount(25);
  await link(page, "Show more").click();
  await page.reload();
  await expect(failures).toHaveCount(30);
  await expect(link(page, "Show more")).toHaveCount(0);
});

test("a store of one run leads to that run, and says what more would show", async ({
  page,
  serveRuns,
  browserErrors,
}) => {
  await open(page, (await serveRuns(nights(1))).url);
  await expect(page.getByText("from a series' fifth run")).toBeVisible();
  await expect(rows(page, "Backends and devices")).toHaveCount(4);
  await link(page, "Open the latest run").click();
  await expect(title(page)).toHaveText(LATEST);

  await link(page, "Compare").click();
  await expect(page.getByRole("alert")).toContainText("A comparison takes two runs");
  expect(browserErrors.splice(0)).toEqual([expect.stringContaining("404")]);
});

test("a change of threads is named, and a disturbed result is in no history", async ({
  page,
  serveRuns,
}) => {
  const results = Array.from({ length: 11 }, (_, night) => ({
    threads: night < 8 ? 8 : 4,
    disturbed: night === 10 ? "another process" : null,
    metrics: { latency_ms: night < 8 ? 100 : 200 },
  }));
  const runs = results.map((result, night) => plainRun([result], `night-${night}`));
  await open(page, (await serveRuns(runs)).url);
  await expect(card(page, "Regressions")).toContainText(/\+100.*threads 8 → 4/);
  await link(card(page, "Regressions"), "m").click();
  await expect(rows(page, "Runs in view").first()).toContainText(/night-10–.*disturbed/);
  await link(page, "night-10").click();
  await expect(page.getByText("another process")).toBeVisible();
  await link(page, "Results").click();
  await expect(page.getByRole("table").getByText("disturbed")).toBeVisible();
});
