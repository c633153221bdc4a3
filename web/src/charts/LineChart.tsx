import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { download } from "../download";
import { useWidth } from "../hooks/useWidth";
import { go } from "../route";
import type { Chart } from "./chart";
import { Drawing } from "./Drawing";
import { layoutOf } from "./layout";
import { svgFile } from "./svgFile";

/** How near the pointer must be to a point, in pixels. */
const REACH = 24;

type Cursor = [line: number, point: number];

export function LineChart({ chart, file }: { chart: Chart; file: string }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const width = useWidth(host);
  const [cursor, setCursor] = useState<Cursor | null>(null);
  const { lines } = chart;
  const layout = layoutOf(chart, width);
  const spots = lines.map(({ points }) =>
    points.map(({ x, y }) => ({ x: layout.x(x.value), y: layout.y(y.value) })),
  );
  const [line, index] = cursor ?? [0, -1];
  const [point, spot] = [lines[line]?.points[index], spots[line]?.[index]];

  const pointedAt = ({ clientX, clientY }: MouseEvent): Cursor | null => {
    const { left = 0, top = 0 } = host.current?.getBoundingClientRect() ?? {};
    let [nearest, least]: [Cursor | null, number] = [null, REACH];
    for (const [one, own] of spots.entries()) {
      for (const [at, { x, y }] of own.entries()) {
        const distance = Math.hypot(left + x - clientX, top + y - clientY);
        if (distance < least) [nearest, least] = [[one, at], distance];
      }
    }
    return nearest;
  };
  const open = (at: Cursor | null): void => {
    const link = at && lines[at[0]]?.points[at[1]]?.link;
    if (link) go(link);
  };
  const moveTo = (toLine: number, toIndex: number): void => {
    const next = (toLine + lines.length) % lines.length;
    setCursor([next, Math.max(0, Math.min((spots[next]?.length ?? 0) - 1, toIndex))]);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const actions: Record<string, () => void> = {
      ArrowLeft: () => moveTo(line, index - 1),
      ArrowRight: () => moveTo(line, index + 1),
      ArrowUp: () => moveTo(line - 1, index),
      ArrowDown: () => moveTo(line + 1, index),
      Home: () => moveTo(line, 0),
      End: () => moveTo(line, Infinity),
      Enter: () => open(cursor),
      Escape: () => setCursor(null),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  // Beside the point, on the side that has more room.
  const x = spot?.x ?? 0;
  const place = x > width / 2 ? { right: `${width - x + 14}px` } : { left: `${x + 14}px` };
  return (
    <figure class="line-chart" aria-label={chart.title}>
      <figcaption>
        <strong>{chart.title}</strong>
        <button
          type="button"
          class="button"
          onClick={() => download(`${file} ${chart.title.toLowerCase()}`, "svg", svgFile(chart))}
        >
          Download SVG
        </button>
      </figcaption>
      <div
        ref={host}
        class={point?.link ? "canvas linked" : "canvas"}
        role="application"
        aria-label={`${chart.title}. The arrow keys move between points and lines.`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys.
        tabIndex={0}
        onKeyDown={onKeyDown}
        onPointerMove={(event) => setCursor(pointedAt(event))}
        onPointerLeave={() => setCursor(null)}
        onBlur={() => setCursor(null)}
        onClick={(event) => open(pointedAt(event))}
      >
        <svg class="drawing" height={width ? layout.height : 0} aria-hidden="true">
          {width > 0 && <Drawing chart={chart} layout={layout} />}
          {spot && <circle class="cursor" cx={spot.x} cy={spot.y} r="8" />}
        </svg>
        <div class="readout" style={place} aria-live="polite">
          {point && (
            <>
              <small>{lines[line]?.name}</small> {point.text}
            </>
          )}
        </div>
      </div>
      {chart.notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </figure>
  );
}
