import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { everything } from "./documents";
import { importRuns, type Server, serve } from "./program";

interface Store extends Server {
  folder: string;
}

interface TestFixtures {
  /** Serves a store of the test's own. */
  serveRuns: (documents: object[], token?: string, readToken?: string) => Promise<Store>;
  /** Must be empty when a test ends, so a test removes the errors that it provokes. */
  browserErrors: string[];
}

async function openStore(documents: object[], token?: string, readToken?: string): Promise<Store> {
  const folder = mkdtempSync(join(tmpdir(), "torchgauge-web-"));
  if (documents.length > 0) importRuns(folder, documents);
  return { folder, ...(await serve(folder, token, readToken)) };
}

async function closeStore({ folder, stop }: Store): Promise<void> {
  await stop();
  rmSync(folder, { recursive: true, force: true });
}

export const test = base.extend<TestFixtures, { store: Store }>({
  // Shared by every test, and so read-only.
  store: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a pattern here.
    async ({}, use) => {
      const store = await openStore(everything());
      await use(store);
      await closeStore(store);
    },
    { scope: "worker" },
  ],

  // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a pattern here.
  serveRuns: async ({}, use) => {
    const stores: Store[] = [];
    await use(async (documents, token, readToken) => {
      const store = await openStore(documents, token, readToken);
      stores.push(store);
      return store;
    });
    await Promise.all(stores.map(closeStore));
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
