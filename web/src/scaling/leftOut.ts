import type { Metric } from "../api/types";
import { formatCount, formatWhole } from "../format";
import { estimateOf, outcomeOf, type Row } from "../results/rows";

/** Null for a case that can be drawn. */
export function whyLeftOut(row: Row, metrics: Metric[]): string | null {
  const { result } = row;
  if (!result) return "missing";
  if (result.status !== "pass") return outcomeOf(row) === "skipped" ? "skipped" : "did not pass";
  if (result.disturbed !== null) return "disturbed";
  return metrics.every(({ name }) => estimateOf(row, name)) ? null : "not measured";
}

export function leftOutNotes(rows: Row[], metrics: Metric[]): string[] {
  const reasons = rows.flatMap((row) => whyLeftOut(row, metrics) ?? []);
  if (reasons.length === 0) return [];
  const counts = [...new Set(reasons)]
    .sort()
    .map((reason) => `${formatWhole(reasons.filter((one) => one === reason).length)} ${reason}`);
  const share = `${formatWhole(reasons.length)} of ${formatCount(rows.length, "case")}`;
  return [`${share} left out: ${counts.join(", ")}.`];
}
