import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { LATEST, MARKUP_LOG, MARKUP_NAME } from "./support/documents";
import { test } from "./support/fixtures";
import { card, downloadCsv, link, menu, models, open, title } from "./support/pages";
import { torchgauge } from "./support/program";

test("the HTML report needs no server, and keeps its state in the hash", async ({
  page,
  store,
}) => {
  const file = join(store.folder, "report.html");
  writeFileSync(file, torchgauge(store.folder, "report", "--format", "html"));
  const url = pathToFileURL(file).href;
  const requested = new Set<string>();
  page.on("request", (request) => requested.add(request.url().split("#")[0] ?? ""));

  await open(page, url);
  await expect(title(page)).toHaveText(LATEST);
  await expect(page.locator("pre"), "the plain text is gone").toHaveCount(0);
  await expect(page.getByRole("navigation", { name: "Pages" }).getByRole("link")).toHaveText([
    "Results",
  ]);

  await menu(page, "Backend").selectOption("aot_inductor");
  await expect(page).toHaveURL(`${url}#backend=aot_inductor`);
  await link(page, MARKUP_NAME).click();
  await page.reload();
  expect(await card(page, "Log").locator("pre").textContent()).toBe(MARKUP_LOG);
  await expect(page.locator("img")).toHaveCount(0);
  await expect(link(page, "Show its history")).toHaveCount(0);

  await page.goBack();
  await expect(models(page)).toHaveCount(11);
  expect(await downloadCsv(page)).toHaveLength(11);
  await link(page, "acme/slower").last().click();
  await expect(card(page, "Per-token latency").locator("circle")).toHaveCount(48);
  await link(page, LATEST).click();
  await expect(models(page)).toHaveCount(19);
  expect([...requested]).toEqual([url]);
});

test("a filtered report says so, and a whole one does not", async ({ page, store }) => {
  for (const [flags, notes] of [
    [["-k", "slower"], ["This report was filtered: it has 8 of the run's 19 cases."]],
    [[], []],
  ] as const) {
    const file = join(store.folder, `report-${flags.length}.html`);
    writeFileSync(file, torchgauge(store.folder, "report", "--format", "html", ...flags));
    await open(page, pathToFileURL(file).href);
    await expect(page.getByText("was filtered")).toHaveText([...notes]);
  }
});
