import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import type { Run } from "../../src/api/types";
import { runSuite, type Server, serve } from "./program";
import { MIXED_SUITE, SKIPPED_SUITE } from "./suites";

interface Store {
  url: string;
  older: Run;
  latest: Run;
}

interface TestFixtures {
  emptyServer: Server;
  /** Must be empty when a test ends, so a test removes the errors that it provokes. */
  browserErrors: string[];
}

export async function inTempFolder(work: (folder: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "torchgauge-web-"));
  try {
    await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const test = base.extend<TestFixtures, { store: Store }>({
  store: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a pattern here.
    async ({}, use) => {
      await inTempFolder(async (folder) => {
        const older = runSuite(folder, SKIPPED_SUITE, "older");
        // Start times may be stored in whole seconds, and the two runs must not tie.
        await new Promise((resolve) => setTimeout(resolve, 1000));
        // An id is any text, so this one needs escaping in both the path and the query.
        const latest = runSuite(folder, MIXED_SUITE, "nightly/7 #2 & more?");
        const server = await serve(folder);
        await use({ url: server.url, older, latest });
        await server.stop();
      });
    },
    { scope: "worker", timeout: 180_000 },
  ],

  // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a pattern here.
  emptyServer: async ({}, use) => {
    await inTempFolder(async (folder) => {
      const server = await serve(folder);
      await use(server);
      await server.stop();
    });
  },

  browserErrors: [
    async ({ page }, use) => {
      const errors: string[] = [];
      // Chromium reports Content-Security-Policy violations as console errors.
      page.on("console", (message) => {
        if (message.type() === "error") errors.push(message.text());
      });
      page.on("pageerror", (error) => errors.push(error.message));
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});
