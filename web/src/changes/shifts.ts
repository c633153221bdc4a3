import type { Metric, Shift } from "../api/types";
import { formatChange } from "../format";
import { metricNamed, titleOf } from "../metrics";

export function describeShifts(shifts: Shift[], metrics: Metric[]): string {
  return shifts
    .map(({ metric, ratio }) => `${titleOf(metricNamed(metrics, metric))} ${formatChange(ratio)}`)
    .join(", ");
}
