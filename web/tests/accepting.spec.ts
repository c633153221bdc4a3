import { expect, type Page } from "@playwright/test";
import { history, MARKUP_NAME, nights } from "./support/documents";
import { test } from "./support/fixtures";
import { card, link, open, seriesOf } from "./support/pages";
import { gatePasses } from "./support/program";
import { proxy } from "./support/proxy";

const TOKEN = "made-up-for-this-test";

async function sendAcceptance(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Accept…" }).first().click();
  await page.getByLabel("Reason").fill("the safer softmax");
  await page.getByLabel("Token").fill(TOKEN);
  await page.keyboard.press("Enter");
}

test("accepting takes the right token, also behind a proxy", async ({
  page,
  serveRuns,
  browserErrors,
}) => {
  const server = await serveRuns(nights(), TOKEN);
  const front = await proxy(server.url);
  try {
    await open(page, front.url);
    await page.getByRole("button", { name: "Accept…" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Reason").fill(MARKUP_NAME);
    await dialog.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await expect(dialog.getByRole("alert")).toHaveText("The token is wrong.");
    expect(browserErrors.splice(0)).toEqual([expect.stringContaining("401")]);

    await dialog.getByLabel("Token").fill(TOKEN);
    await dialog.getByRole("button", { name: "Accept" }).click();
    await expect(card(page, "Regressions")).toHaveCount(0);
    expect(page.url()).toBe(front.url);
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(TOKEN);

    await open(page, front.url, {
      page: "history",
      series: await seriesOf(server.url, "acme/slower"),
    });
    await expect(card(page, "Changes")).toContainText(MARKUP_NAME);
    await expect(page.getByRole("button", { name: "Accept…" })).toHaveCount(0);
  } finally {
    await front.stop();
  }
});

test("a history of one metric accepts the whole change", async ({ page, serveRuns }) => {
  const { url, folder } = await serveRuns(nights(), TOKEN);
  await open(page, url, { page: "history", series: await seriesOf(url, "acme/slower") });
  await sendAcceptance(page);
  await expect(card(page, "Changes")).toContainText("the safer softmax");
  expect(gatePasses(folder)).toBe(true);

  await link(page, "Overview").click();
  await expect(card(page, "Improvements")).toBeVisible();
  await expect(card(page, "Regressions")).toHaveCount(0);
});

test("each of many slowdowns closes whole, is confirmed, and can be withdrawn", async ({
  page,
  serveRuns,
}) => {
  const models = ["a", "b", "c", "d", "e", "f", "g"];
  const runs = history(20, (night) =>
    models.map((model) => ({ model, ms: night < 14 ? 100 : 120 })),
  );
  const { url, folder } = await serveRuns(runs, TOKEN);
  await open(page, url);
  const count = page.getByRole("list", { name: "What changed" }).getByRole("listitem").nth(1);
  for (let left = models.length; left > 0; left--) {
    await expect(count).toContainText(String(left));
    expect(gatePasses(folder)).toBe(false);
    await sendAcceptance(page);
  }
  await expect(card(page, "Regressions")).toHaveCount(0);
  const confirmation = page.getByRole("status", { name: "Confirmation" });
  await expect(confirmation).toContainText(/Accepted: [a-g]/);
  expect(gatePasses(folder)).toBe(true);

  await confirmation.getByRole("button", { name: "Undo…" }).click();
  await page.getByRole("button", { name: "Withdraw", exact: true }).click();
  await expect(confirmation).toContainText("No longer accepted");
  await expect(card(page, "Regressions").getByRole("listitem")).toHaveCount(1);
  expect(gatePasses(folder)).toBe(false);
});

test("cancelling a slow request leaves the change open", async ({ page, serveRuns }) => {
  const { url, folder } = await serveRuns(nights(), TOKEN);
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/acceptances", async (route) => {
    const response = await route.fetch();
    await released;
    await route.fulfill({ response });
  });
  await open(page, url);
  await sendAcceptance(page);
  await expect.poll(() => gatePasses(folder), "the server has stored it").toBe(true);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("button", { name: "Cancelling…" })).toBeVisible();
  release();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  expect(gatePasses(folder)).toBe(false);
});

test("the Overview keeps the regression of a series that stopped, at the size that is left", async ({
  page,
  serveRuns,
}) => {
  const level = (night: number): number => (night < 12 ? 100 : night < 22 ? 140 : 120);
  const runs = history(80, (night) => [
    { model: "steady" },
    ...(night < 34 ? [{ model: "stopped", ms: level(night) }] : []),
  ]);
  const { url, folder } = await serveRuns(runs);
  await open(page, url);
  expect(gatePasses(folder)).toBe(false);
  await expect(card(page, "Regressions")).toContainText(
    /\+(19|20)\.\d%.*stopped.*of the \+(39|40)\.\d% that it was/,
  );
});

test("a page asks once for a reader's token, which cannot accept", async ({
  page,
  serveRuns,
  browserErrors,
}) => {
  const { url, folder } = await serveRuns(nights(), TOKEN, "made-up-for-a-reader");
  await open(page, url);
  await expect(page.locator("main")).not.toContainText("acme");
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toHaveText("The token is wrong.");
  await page.getByLabel("Token").fill("made-up-for-a-reader");
  await page.keyboard.press("Enter");
  await expect(card(page, "Regressions")).toBeVisible();

  const other = await page.context().newPage();
  await open(other, url);
  await other.getByRole("button", { name: "Accept…" }).click();
  await other.getByLabel("Reason").fill("why");
  await other.getByLabel("Token").fill("made-up-for-a-reader");
  await other.keyboard.press("Enter");
  await expect(other.getByRole("dialog").getByRole("alert")).toContainText("can only read");
  expect(gatePasses(folder)).toBe(false);
  expect(browserErrors.splice(0).filter((error) => !error.includes("401"))).toEqual([]);
});

test("a read-only server gives the command instead", async ({ page, store }) => {
  await open(page, store.url);
  const accept = page.getByRole("button", { name: "Accept…" });
  await accept.press("Enter");
  await page.keyboard.type("it's $(safer)");
  await expect(page.getByLabel("Token")).toHaveCount(0);
  await expect(page.getByRole("dialog").locator("code")).toHaveText(
    /^torchgauge accept [0-9a-f]{10} --reason 'it'\\''s \$\(safer\)'$/,
  );
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(accept).toBeFocused();
});
