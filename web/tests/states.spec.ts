import { expect } from "@playwright/test";
import { LATEST, nights } from "./support/documents";
import { test } from "./support/fixtures";
import { cells, link, menu, open, rows, seriesOf, settled, title } from "./support/pages";

test("an empty store says how to fill it, on every page", async ({
  page,
  serveRuns,
  browserErrors,
}) => {
  await open(page, (await serveRuns([])).url);
  for (const tab of ["Results", "Compare", "History", "Runs", "Overview"]) {
    await link(page, tab).click();
    await settled(page);
    await expect(page.getByRole("heading")).toHaveText("No runs yet");
    await expect(page.getByText("torchgauge run configs/quickstart.yaml")).toBeVisible();
  }
  expect(browserErrors.splice(0).filter((error) => !error.includes("404"))).toEqual([]);
});

test("a lost server is reported, and can be tried again", async ({
  page,
  serveRuns,
  browserErrors,
}) => {
  const server = await serveRuns(nights(1));
  await page.route("**/api/v1/**", (route) => route.abort("connectionrefused"));
  await open(page, server.url, { page: "results" });
  await expect(page.getByRole("alert")).toContainText("Cannot reach the server");

  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(title(page)).toHaveText(LATEST);

  await server.stop();
  await link(page, "Runs").click();
  await expect(page.getByRole("alert")).toContainText("Cannot reach the server");
  expect(
    browserErrors.splice(0).filter((error) => !error.includes("ERR_CONNECTION_REFUSED")),
  ).toEqual([]);
});

test("with no main branch, the overview opens on the one with most runs", async ({
  page,
  serveRuns,
}) => {
  const { url } = await serveRuns(
    nights(3).map((run, index) => ({ ...run, branch: `topic-${index % 2}` })),
  );
  await open(page, url);
  await expect(page.getByText("2 runs on topic-0")).toBeVisible();
  await menu(page, "Branch").selectOption("topic-1");
  await expect(page.getByText("1 run on topic-1")).toBeVisible();
});

test("a page is busy until its data is drawn", async ({ page, store }) => {
  let release = (): void => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/api/v1/results*", (route) => held.then(() => route.continue()));
  await page.goto(`${store.url}?page=results`);
  await expect(page.locator("main")).toHaveAttribute("aria-busy", "true");
  release();
  await settled(page);
  expect(await rows(page, "Results").count()).toBe(19);
});

test("what a link names wrongly is said, with a way out", async ({
  page,
  store,
  browserErrors,
}) => {
  await open(page, store.url, { run: "never-stored" });
  await expect(page.getByRole("alert")).toContainText('no run "never-stored"');
  await link(page, "Show the latest run").click();
  await expect(title(page)).toHaveText(LATEST);
  expect(browserErrors.splice(0)).toEqual([expect.stringContaining("404")]);

  await open(page, store.url, { page: "history", series: "nonesuch" });
  await expect(link(page.getByRole("alert"), "Choose a series")).toBeVisible();
  await open(page, store.url, { page: "constructor" });
  await expect(page.getByRole("alert")).toContainText("No such page");
  await open(page, store.url, {
    page: "results",
    offset: "900",
    pivot: "constructor",
    sort: "nonesuch",
  });
  await link(page, "Previous").click();
  await expect(rows(page, "Results")).toHaveCount(19);
});

test("an import that knows almost nothing breaks no page, and no null reads as 0", async ({
  page,
  store,
}) => {
  const [run, branch] = ["imported", "imports"];
  const series = await seriesOf(store.url, "resnet50", run);
  const pages: Record<string, string>[] = [
    { branch },
    { page: "runs", branch },
    { page: "compare", base: run, head: run },
    { page: "history", branch },
    { page: "history", branch, series },
    { page: "history", branch, series, metric: "frames_saved" },
    { page: "case", run, series },
    { page: "results", run },
  ];
  for (const params of pages) {
    await open(page, store.url, params);
    await expect(page.getByRole("alert")).toHaveCount(0);
    await expect(page.locator("main")).not.toContainText(
      /NaN|undefined|null|Invalid|1970|Infinity/,
    );
  }
  await expect(cells(page, "speedup")).toHaveText([/^1\.50×/, "–", "–"]);
  await expect(cells(page, "graph_breaks")).toHaveText(["0", "–", "–"]);
  await menu(page, "Columns").selectOption("all");
  await expect(cells(page, "frames_saved")).toHaveText(["175", "-3.00", "–"]);
});
