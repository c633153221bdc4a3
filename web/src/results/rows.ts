import type { BriefResult, Estimate, RunTable, Series } from "../api/types";
import type { OutcomeKind } from "../components/Outcome";

export interface Row {
  case: Series;
  /** Null for a case that was planned but has no result. */
  result: BriefResult | null;
  /** The run that it is taken from, if not the one shown. */
  otherRun?: string;
}

export function rowsOf(run: RunTable): Row[] {
  return [
    ...run.results.map((result) => ({ case: result, result })),
    ...run.missing.map((planned) => ({ case: planned, result: null })),
  ];
}

export function estimateOf(row: Pick<Row, "result">, metric: string): Estimate | null {
  return row.result?.metrics[metric] ?? null;
}

export function outcomeOf({ result }: Pick<Row, "result">): OutcomeKind {
  return result?.outcome ?? "missing";
}

export function isBaseline(row: Row): boolean {
  const { backend, baseline, variant } = row.case;
  // `ab` measures a backend against itself, and that ratio is a real result.
  const speedup = estimateOf(row, "speedup");
  const measured = speedup !== null && (speedup.value !== 1 || speedup.low != null);
  return backend === baseline && variant === "default" && !measured;
}
