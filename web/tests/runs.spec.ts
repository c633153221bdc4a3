import { expect } from "@playwright/test";
import { test } from "./support/fixtures";
import { models } from "./support/table";

test("the picker changes the run, and the back button returns", async ({ page, store }) => {
  const title = page.getByRole("heading", { level: 1 });
  await page.goto(store.url);
  await expect(page.getByRole("option")).toContainText([store.latest.id, store.older.id]);

  await page.getByRole("combobox", { name: "Run" }).selectOption({ value: store.older.id });
  await expect(title).toHaveText(store.older.id);
  await expect(models(page)).toHaveText(["some/skipped"]);

  await page.goBack();
  await expect(title).toHaveText(store.latest.id);
});

test("an unknown run is named, with a way out", async ({ page, store, browserErrors }) => {
  await page.goto(`${store.url}?run=never-stored`);
  await expect(page.getByRole("alert")).toContainText("no run named never-stored");

  await page.getByRole("link", { name: "Show the latest run" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(store.latest.id);
  expect(browserErrors.splice(0)).toEqual([expect.stringContaining("404")]);
});

test("an empty store says how to fill it", async ({ page, emptyServer }) => {
  await page.goto(emptyServer.url);

  await expect(page.getByRole("heading", { name: "No runs yet" })).toBeVisible();
  await expect(page.getByText("torchgauge run configs/quickstart.yaml")).toBeVisible();
});

test("a lost server is reported, and can be tried again", async ({
  page,
  store,
  browserErrors,
}) => {
  await page.route("**/api/v1/**", (route) => route.abort("connectionrefused"));
  await page.goto(store.url);
  await expect(page.getByRole("alert")).toContainText("Cannot reach the server");

  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(store.latest.id);
  expect(browserErrors.splice(0)).toEqual([expect.stringContaining("ERR_CONNECTION_REFUSED")]);
});
