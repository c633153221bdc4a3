import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.CHROMIUM || folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (!found) throw new Error("chromium is not on PATH; install it, or set CHROMIUM to its path");
  return found;
}

export default defineConfig({
  testDir: "tests",
  workers: 1,
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  use: {
    launchOptions: {
      executablePath: findChromium(),
      // The tests talk to their own server and nothing else.
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
        "--disable-quic",
      ],
    },
  },
});
