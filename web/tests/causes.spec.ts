import { expect } from "@playwright/test";
import { history, MARKUP_NAME, plainRun } from "./support/documents";
import { test } from "./support/fixtures";
import { card, link, open, rows } from "./support/pages";

const NIGHTS = history(24, (night) => {
  const silu = night >= 16 ? 30 : 10;
  const operators = [
    { name: "mm", module: "model.layers.*.mlp.up_proj", kind: "extern", calls: 4, ms: 90 },
    { name: MARKUP_NAME, module: "model.layers.*.mlp", kind: "kernel", calls: 4, ms: silu },
  ].map((row) => ({ ...row, ms: row.ms * (1 + Math.sin(night + row.ms) / 200) }));
  return [{ ms: 90 + silu, operators }];
});

test("Compare, Case and History show the operators and the top cause", async ({
  page,
  serveRuns,
}) => {
  const store = await serveRuns(NIGHTS);
  await open(page, store.url, { page: "compare", base: "main-15", head: "main-16" });
  const causes = rows(page, "Causes");
  await expect(causes.first()).toContainText(MARKUP_NAME);
  await expect(causes).toContainText([/mlp · generated kernel.*\+(19|20)\.\d.*cause/, /up_proj/]);
  await expect(causes.locator("rect.slower")).toHaveCount(1);

  await link(card(page, "Top causes"), "m").click();
  await expect(rows(page, "Operators")).toContainText([/mm.*up_proj.*7[45]/, /2[45]/]);

  await link(page, "Show its history").click();
  await expect(page.getByText(/The causes account for (9\d|10\d)% of that/)).toBeVisible();
  await expect(causes.first()).toContainText("cause");
});

test("a wrong result shows its stage and its module", async ({ page, serveRuns }) => {
  const explanation = { stage: "inductor", module: "model.layers.1.mlp", message: "It is off." };
  const wrong = { status: "fail_accuracy", explanation };
  const store = await serveRuns([plainRun([{}], "one"), plainRun([wrong], "two")]);
  await open(page, store.url, { page: "compare", base: "one", head: "two" });
  await link(card(page, "Top causes"), "m").click();
  await expect(card(page, "Why it is wrong")).toContainText(/off.*inductor.*layers\.1\.mlp/);
});
