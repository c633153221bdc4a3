import type { JSX } from "preact";
import type { ExplainedOperator } from "../api/types";

const WIDTH = 280;
const HEIGHT = 18;

export function differenceOf({ base_ms, head_ms }: ExplainedOperator): number {
  return head_ms - (base_ms ?? 0);
}

/** The milliseconds at the plots' edge. A wide interval is cut off, so as not to flatten the bars. */
export function reachOf(rows: ExplainedOperator[]): number {
  return 1.4 * Math.max(Number.MIN_VALUE, ...rows.map((row) => Math.abs(differenceOf(row))));
}

export function DifferenceBar({
  row,
  reach,
}: {
  row: ExplainedOperator;
  reach: number;
}): JSX.Element {
  const x = (ms: number): number => (WIDTH / 2) * (1 + Math.max(-1, Math.min(1, ms / reach)));
  const end = x(differenceOf(row));
  const cause = end > WIDTH / 2 ? "slower" : "faster";
  return (
    <svg class="operator-bar" width={WIDTH} height={HEIGHT} aria-hidden="true">
      <line class="grid" x1={WIDTH / 2} x2={WIDTH / 2} y2={HEIGHT} />
      <rect
        class={row.is_cause ? cause : "noise"}
        x={Math.min(end, WIDTH / 2)}
        width={Math.abs(end - WIDTH / 2)}
        y="3"
        height={HEIGHT - 6}
      />
      {row.low_ms !== null && row.high_ms !== null && (
        <path d={`M${x(row.low_ms)} ${HEIGHT / 2 - 3}v6m0 -3H${x(row.high_ms)}m0 -3v6`} />
      )}
    </svg>
  );
}
