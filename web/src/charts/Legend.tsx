import type { JSX } from "preact";

type Shape =
  | "dot"
  | "ring"
  | "band"
  | "noise"
  | "dashes"
  | "cross"
  | "step"
  | "planned"
  | "measured"
  | "unexplained";

type LegendEntry = [shape: Shape, meaning: string];

export function Legend({ entries }: { entries: (LegendEntry | false)[] }): JSX.Element {
  return (
    <ul class="legend" aria-label="Legend">
      {entries
        .filter((entry) => entry !== false)
        .map(([shape, meaning]) => (
          <li key={shape}>
            <span class={`key key-${shape}`} aria-hidden="true" />
            {meaning}
          </li>
        ))}
    </ul>
  );
}
