import { expect } from "@playwright/test";
import { inTempFolder, test } from "./support/fixtures";
import { runSuite, STAND_IN_GPU, serve } from "./support/program";
import { MIXED_SUITE } from "./support/suites";
import { header, models } from "./support/table";

test("a throttled card is flagged, and its row opens to the readings", async ({ page }) => {
  test.slow();
  await inTempFolder(async (folder) => {
    const suite = MIXED_SUITE.replace(
      "device: cpu, mode: [forward, generate]",
      "device: cuda, mode: generate",
    ).replace("{device: cpu,", "{device: cuda,");
    runSuite(folder, suite, "stand-in", { ...STAND_IN_GPU, CARD_EVENTS: "0x4" });
    const server = await serve(folder);
    try {
      await page.goto(server.url);
      await expect(page.getByText("1 warning")).toBeVisible();
      await expect(header(page, "bandwidth_percent")).toBeVisible();
      await expect(header(page, "joules_per_token")).toBeVisible();
      await expect(header(page, "wall_ms")).toHaveCount(0);

      await models(page).first().click();
      const detail = page.locator(".detail");
      await expect(detail).toContainText(/Throttling\s*power/);
      await expect(detail).toContainText(/Core clock\s*1980 MHz/);
      await expect(detail).toContainText(/Other processes\s*0/);
      await expect(detail).toContainText(/Measured bandwidth\s*[\d.]+ GB\/s/);
    } finally {
      await server.stop();
    }
  });
});
