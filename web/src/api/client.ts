import type { Metric, Run, RunListing } from "./types";

const RUNS_PER_PAGE = 50;

export class ApiError extends Error {
  /** The HTTP status, or null when no answer came. */
  readonly status: number | null;

  constructor(message: string, status: number | null) {
    super(message);
    this.status = status;
  }
}

async function get<T>(path: string): Promise<T> {
  const response = await fetch(`api/v1/${path}`).catch(() => {
    throw new ApiError("The server did not answer.", null);
  });
  // A proxy in front of the server may answer with a page of its own.
  const body = await response.json().catch(() => null);
  if (response.ok && body !== null) return body;
  const message =
    typeof body?.error === "string"
      ? body.error
      : `The answer (HTTP ${response.status}) is not torchgauge's JSON.`;
  throw new ApiError(message, response.status);
}

export async function fetchMetrics(): Promise<Metric[]> {
  return (await get<{ metrics: Metric[] }>("metrics")).metrics;
}

export function fetchRuns(offset: number): Promise<RunListing> {
  return get(`runs?limit=${RUNS_PER_PAGE}&offset=${offset}`);
}

export function fetchRun(id: string): Promise<Run> {
  return get(`runs/${encodeURIComponent(id)}`);
}
