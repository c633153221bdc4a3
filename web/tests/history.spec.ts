import { expect, type Page } from "@playwright/test";
import { history, MARKUP_NAME, NEW_TORCH_FROM, NIGHTS, SLOWER_FROM } from "./support/documents";
import { test } from "./support/fixtures";
import { card, link, menu, open, rows, seriesOf, title } from "./support/pages";

async function placeOf(page: Page, night: number): Promise<[x: number, y: number]> {
  const box = await page.locator(".u-over").boundingBox();
  if (!box) throw new Error("the chart is not drawn");
  return [box.x + ((night + 0.5) / NIGHTS) * box.width, box.y + box.height / 2];
}

/** How many of the canvas's pixels are plainly red, as regressions and failures are. */
function redPixels(page: Page): Promise<number> {
  return page.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
    const pixels =
      canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    let count = 0;
    for (let at = 0; at < pixels.length; at += 4)
      count += Number((pixels[at] ?? 0) - (pixels[at + 2] ?? 0) > 100);
    return count;
  });
}

test("a series is found by searching, and its metric is kept in the URL", async ({
  page,
  store,
}) => {
  await open(page, store.url, { page: "history" });
  await page.getByRole("searchbox").fill("slower aot generate cuda");
  await expect(rows(page, "Series")).toHaveCount(1);
  await link(page, "acme/slower").click();
  await expect(card(page, "Changes")).toContainText(/\+(19|20)\.\d%.*fails the gate/);
  expect(await redPixels(page), "the change is drawn").toBeGreaterThan(200);

  await menu(page, "Metric").selectOption("compile_s");
  await page.reload();
  await expect(rows(page, "Runs in view").first()).toContainText("42.0 s");
  await expect(card(page, "Changes")).toHaveCount(0);
  expect(await redPixels(page)).toBe(0);
});

test("the mouse reads a run, zooms, and clicks through", async ({ page, store }) => {
  await open(page, store.url, {
    page: "history",
    series: await seriesOf(store.url, "acme/slower"),
  });
  const readout = page.locator(".readout");
  await page.mouse.move(...(await placeOf(page, NEW_TORCH_FROM)));
  await expect(readout).toContainText(/night-40.*torch 2\.11\.0 → 2\.12\.0/);

  await page.mouse.down();
  await page.mouse.move(...(await placeOf(page, 49)), { steps: 4 });
  await page.mouse.up();
  await expect(page).toHaveURL(/from=night-40&to=night-49/);
  await page.reload();
  await expect(rows(page, "Runs in view")).toHaveCount(10);
  await expect(rows(page, "Runs in view").nth(4)).toContainText(/night-45.*confirmed regression/);

  await link(page, `All ${NIGHTS}`).click();
  await expect(rows(page, "Runs in view")).toHaveCount(20);
  const entries = (): Promise<number> => page.evaluate(() => window.history.length);
  const before = await entries();
  const [x, y] = await placeOf(page, SLOWER_FROM);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 2, y + 1);
  await page.mouse.up();
  await expect(page).toHaveURL(/page=case&run=night-45/);
  await expect(card(page, "Sample distribution")).toBeVisible();
  expect(await entries(), "one click is one step for Back").toBe(before + 1);
  await link(page, "night-45").click();
  await expect(title(page)).toHaveText("night-45");
});

test("the keyboard does the same, and a failure has no figure", async ({ page, store }) => {
  await open(page, store.url, { page: "history", series: await seriesOf(store.url, MARKUP_NAME) });
  expect(await redPixels(page), "the failure is drawn").toBeGreaterThan(0);
  await expect(rows(page, "Runs in view").first()).toContainText(/–\s*–\s*✕fail_to_run/);

  const readout = page.locator(".readout");
  await page.getByRole("application").press("End");
  await expect(readout).toContainText("fail_to_run");
  await page.keyboard.press("ArrowLeft");
  await expect(readout).toContainText(/ms.*night-58/);
  await page.keyboard.press("+");
  await expect(page).toHaveURL(/from=night-43/);
  await page.keyboard.press("ArrowLeft");
  await expect(readout).toContainText("night-57");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/page=case&run=night-57/);
});

test("links to runs older than the last 250 still show them", async ({ page, serveRuns }) => {
  const { url } = await serveRuns(history(400, (night) => [{ ms: night < 60 ? 100 : 130 }]));
  await open(page, url);
  await link(card(page, "Regressions"), "m").click();
  await expect(link(page, "All 391")).toBeVisible();
  expect(await redPixels(page), "the step is drawn").toBeGreaterThan(200);

  const series = await seriesOf(url, "m", "main-0");
  await open(page, url, { page: "history", series, from: "main-55", to: "main-64" });
  await expect(rows(page, "Runs in view")).toHaveCount(10);
  await expect(rows(page, "Runs in view").nth(4)).toContainText(/main-60.*confirmed regression/);
});
