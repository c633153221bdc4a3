import { href, type Params } from "./route";

export function resultsLink(run: string, more: Params = {}): string {
  return href({ page: "results", run, ...more });
}

export function caseLink(run: string, series: string): string {
  return href({ page: "case", run, series });
}

/** A missing case has no page of its own. */
export function outcomeLink(run: string, series: string, status: string): string {
  return status === "missing" ? resultsLink(run, { status }) : caseLink(run, series);
}

/** It goes back far enough to show the run `at`. */
export function historyLink(series: string, branch: string, metric?: string, at?: string): string {
  return href({ page: "history", series, metric, branch, at });
}

export function compareLink(base: string, head: string): string {
  return href({ page: "compare", base, head });
}

export function compareWithPreviousLink(run: string): string {
  return href({ page: "compare", head: run });
}
