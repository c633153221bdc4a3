import type { Change, Metric } from "../api/types";
import { formatChange } from "../format";
import { metricNamed, titleOf } from "../metrics";

/** The metrics that moved together in one series, the largest first. */
export type Step = [Change, ...Change[]];

/** One slowdown shows in latency, speedup and TPOT at once, and is one thing to read. */
export function stepsOf(changes: Change[]): Step[] {
  const steps = new Map<string, Step>();
  for (const change of changes) {
    const key = `${change.series_id} ${change.direction} ${change.first_run}`;
    const step = steps.get(key);
    if (step) step.push(change);
    else steps.set(key, [change]);
  }
  return [...steps.values()];
}

export function describeChanges(changes: Change[], metrics: Metric[]): string {
  return changes
    .map(({ metric, ratio }) => `${titleOf(metricNamed(metrics, metric))} ${formatChange(ratio)}`)
    .join(", ");
}
