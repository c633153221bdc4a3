import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Run } from "../../src/api/types";

const PROGRAM = process.env.TORCHGAUGE_BIN
  ? resolve(process.env.TORCHGAUGE_BIN)
  : fileURLToPath(new URL("../../../build/bin/torchgauge", import.meta.url));

const STAND_IN_WORKER = fileURLToPath(
  new URL("../../../tests/e2e/stand_in_gpu.py", import.meta.url),
);

/** Has the CPU do the work of a GPU whose readings are made up. */
export const STAND_IN_GPU = {
  TORCHGAUGE_WORKER: STAND_IN_WORKER,
  STAND_IN_WORKER: join(PROGRAM, "../faulty-worker"),
  STAND_IN_KIND: "cuda",
  LD_LIBRARY_PATH: join(PROGRAM, "../../stand-ins"),
};

// Or a developer's own receiver would be told of these runs.
delete process.env.TORCHGAUGE_WEBHOOK;

const RUN_TIMEOUT_MS = 120_000;

export interface Server {
  url: string;
  stop: () => Promise<void>;
}

/** Runs `suite` into the store in `folder`. */
export function runSuite(folder: string, suite: string, id: string, env = {}): Run {
  writeFileSync(join(folder, "suite.yaml"), suite);
  const db = join(folder, "results.db");
  const { error, status, stdout, stderr } = spawnSync(
    PROGRAM,
    ["run", "suite.yaml", "--db", db, "--run-id", id, "--format", "json"],
    {
      cwd: folder,
      env: { ...process.env, ...env, TORCHGAUGE_CACHE: join(folder, "cache") },
      encoding: "utf8",
      timeout: RUN_TIMEOUT_MS,
    },
  );
  if (error) throw new Error(`cannot run ${PROGRAM}: ${error.message}`);
  // 1 only says that a case failed, which some suites intend.
  if (status !== 0 && status !== 1) throw new Error(`torchgauge run exited ${status}:\n${stderr}`);
  return JSON.parse(stdout);
}

/** Runs a command on the store in `folder`, and returns what it prints. */
export function torchgauge(folder: string, ...args: string[]): string {
  return execFileSync(PROGRAM, args, {
    env: { ...process.env, TORCHGAUGE_DB: join(folder, "results.db") },
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
}

export function gatePasses(folder: string): boolean {
  const { status } = spawnSync(PROGRAM, ["regressions", "--db", join(folder, "results.db")]);
  if (status !== 0 && status !== 1) throw new Error(`torchgauge regressions exited ${status}`);
  return status === 0;
}

export function importRuns(folder: string, documents: object[]): void {
  const file = join(folder, "runs.jsonl");
  writeFileSync(file, documents.map((document) => JSON.stringify(document)).join("\n"));
  torchgauge(folder, "import", file);
}

/** Serves the store in `folder` on a free port, read-only unless there is a token. */
export async function serve(folder: string, token?: string, readToken?: string): Promise<Server> {
  const child = spawn(PROGRAM, ["serve", "--db", join(folder, "results.db"), "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
    env: {
      ...process.env,
      TORCHGAUGE_TOKEN: token,
      TORCHGAUGE_READ_TOKEN: readToken,
      TORCHGAUGE_TOKEN_FILE: undefined,
    },
  });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const stop = async (): Promise<void> => {
    child.kill();
    await exited;
  };
  for await (const line of createInterface({ input: child.stdout })) {
    const url = line.match(/http:\/\/127\.0\.0\.1:\d+\//)?.[0];
    if (url) return { url, stop };
  }
  throw new Error("torchgauge serve ended without printing its URL");
}
