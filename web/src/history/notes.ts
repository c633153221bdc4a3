import type { Change, History } from "../api/types";
import { formatChange } from "../format";

export function describeStep({ state, direction }: Change): string {
  return direction === "neither" ? "other hardware" : `${state} ${direction}`;
}

/** What began with a run, in words. */
export function notesOn({ changes, versions, points }: History, run: string): string[] {
  return [
    ...(points.some((point) => point.disturbed && point.run === run) ? ["disturbed"] : []),
    ...changes
      .filter(({ first_run }) => first_run === run)
      .map((change) => `${describeStep(change)}, ${formatChange(change.ratio)}`),
    ...versions
      .filter((version) => version.run === run)
      .map(({ name, from, to }) => `${name} ${from} → ${to}`),
  ];
}
