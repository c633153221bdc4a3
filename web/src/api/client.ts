import { REPORT } from "../report";
import { encode, type Params } from "../route";
import { keepToken, tokenOf } from "./tokens";
import type {
  CaseReply,
  Comparison,
  Explanations,
  HistoryReply,
  Metric,
  Overview,
  RunListing,
  RunTable,
  SeriesListing,
  ServerInfo,
} from "./types";

export class ApiError extends Error {
  /** The HTTP status, or null when no answer came. */
  readonly status: number | null;

  constructor(message: string, status: number | null) {
    super(message);
    this.status = status;
  }
}

async function request<T>(path: string, token: string | null, sent?: object): Promise<T> {
  const headers: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
  const init = sent ? { method: "POST", body: JSON.stringify(sent) } : {};
  if (sent) headers["Content-Type"] = "application/json";
  const response = await fetch(`api/v1/${path}`, { ...init, headers }).catch(() => {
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

interface Replies {
  server: ServerInfo;
  metrics: { metrics: Metric[]; derived: Metric[] };
  overview: Overview;
  runs: RunListing;
  results: RunTable;
  case: CaseReply;
  compare: Comparison;
  explanation: Explanations;
  series: SeriesListing;
  history: HistoryReply;
}

export function get<Route extends keyof Replies>(
  route: Route,
  params: Params = {},
): Promise<Replies[Route]> {
  const query = encode(params);
  return request(query ? `${route}?${query}` : route, tokenOf("writer") || tokenOf("reader"));
}

export interface Site extends ServerInfo {
  metrics: Metric[];
}

export async function fetchSite(): Promise<Site> {
  if (REPORT)
    return { writable: false, runs: 1, branches: [], machines: [], metrics: REPORT.metrics };
  const [server, { metrics, derived }] = await Promise.all([get("server"), get("metrics")]);
  return { ...server, metrics: [...metrics, ...derived] };
}

/** Every row of a run, since the browser sorts and filters them. */
export async function fetchResults({ run }: Params): Promise<RunTable> {
  if (REPORT) {
    const { results, missing } = REPORT.run;
    return { run: REPORT.run, results, missing, total: results.length };
  }
  const table = await get("results", { run });
  const size = table.results.length;
  const rest = [];
  // By id, since `latest` may meanwhile come to mean another run.
  for (let offset = size; size > 0 && offset < table.total; offset += size) {
    rest.push(get("results", { run: table.run.id, offset, limit: size }));
  }
  const pages = [table, ...(await Promise.all(rest))];
  return { ...table, results: pages.flatMap((page) => page.results) };
}

export async function fetchCase({ run, series }: Params): Promise<CaseReply> {
  if (!REPORT) return get("case", { run, series });
  const result = REPORT.run.results.find(({ series_id }) => series_id === series);
  if (!result) throw new ApiError("This report has no such case.", 404);
  return { run: REPORT.run, result, pruned: false };
}

/** Keeps the token if the server takes it. */
export async function signIn(token: string): Promise<void> {
  const { may_write } = await request<ServerInfo>("server", token);
  keepToken(may_write ? "writer" : "reader", token);
}

export async function acceptChange(id: string, reason: string, token: string): Promise<void> {
  await request("acceptances", token, { changes: [id], reason });
}

export async function withdrawAcceptance(id: string, token: string): Promise<void> {
  await request("withdrawals", token, { changes: [id] });
}
