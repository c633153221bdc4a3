import { expect } from "@playwright/test";
import { MARKUP_NAME, nights } from "./support/documents";
import { test } from "./support/fixtures";
import { card, link, open, seriesOf } from "./support/pages";
import { proxy } from "./support/proxy";

const TOKEN = "made-up-for-this-test";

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
  const { url } = await serveRuns(nights(), TOKEN);
  await open(page, url, { page: "history", series: await seriesOf(url, "acme/slower") });
  await page.getByRole("button", { name: "Accept…" }).click();
  await page.getByLabel("Reason").fill("the safer softmax");
  await page.getByLabel("Token").fill(TOKEN);
  await page.keyboard.press("Enter");
  await expect(card(page, "Changes")).toContainText("the safer softmax");

  await link(page, "Overview").click();
  await expect(card(page, "Improvements")).toBeVisible();
  await expect(card(page, "Regressions")).toHaveCount(0);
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
