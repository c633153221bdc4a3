import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import type { History, Metric, Point } from "../api/types";
import { Status } from "../components/Outcome";
import { dotted, formatInterval, formatQuantity, formatTime, knownCommit } from "../format";
import { outcomeLink } from "../links";
import { titleOf } from "../metrics";
import { go, update } from "../route";
import { useTheme } from "../theme";
import { notesOn } from "./notes";
import { createPlot, sizeFor } from "./plot";
import { type Zoom, zoomParams } from "./zoom";

interface Props {
  history: History;
  metric: Metric;
  zoom: Zoom;
}

function Readout({ history, metric, point }: Omit<Props, "zoom"> & { point: Point }): JSX.Element {
  return (
    <>
      <p>
        {point.value === null ? (
          <Status status={point.status} />
        ) : (
          <strong>{formatQuantity(point.value, metric.unit)}</strong>
        )}{" "}
        <span class="muted">{formatInterval(point, metric.unit)}</span>
      </p>
      <p>{point.run}</p>
      <small>{dotted([formatTime(point.started_at), knownCommit(point.commit)])}</small>
      {notesOn(history, point.run).map((note) => (
        <p key={note}>{note}</p>
      ))}
    </>
  );
}

export function HistoryChart({ history, metric, zoom }: Props): JSX.Element {
  const { points } = history;
  const [first, last] = zoom;
  const theme = useTheme();
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [hovered, setHovered] = useState<number | null>(null);

  const onZoom = (to: Zoom): void => update(zoomParams(to, points));
  const onOpen = (index: number): void => {
    const point = points[index];
    if (point) go(outcomeLink(point.run, history.series_id, point.status));
  };
  const moveTo = (index: number): void => {
    const left = plot.current?.valToPos(Math.max(first, Math.min(last, index)), "x");
    if (left !== undefined) plot.current?.setCursor({ left, top: 0 });
  };
  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return;
    const made = createPlot(element, history, metric, zoom, {
      onHover: setHovered,
      onZoom,
      onOpen,
    });
    plot.current = made;
    // A zoom by keyboard keeps its place. The plot has no scales until it is first drawn.
    if (hovered !== null) queueMicrotask(() => moveTo(hovered));
    const resizing = new ResizeObserver(() => {
      if (element.clientWidth !== made.width) made.setSize(sizeFor(element));
    });
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [history, metric.name, first, last, theme]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const at = hovered ?? last;
    const around = (factor: number): void => {
      const reach = Math.max(1, Math.round(((last - first) * factor) / 2));
      onZoom([at - reach, at + reach]);
    };
    const actions: Record<string, () => void> = {
      ArrowLeft: () => moveTo(hovered === null ? last : at - 1),
      ArrowRight: () => moveTo(at + 1),
      Home: () => moveTo(first),
      End: () => moveTo(last),
      Enter: () => onOpen(at),
      "+": () => around(0.5),
      "=": () => around(0.5),
      "-": () => around(4),
      Escape: () => onZoom([0, points.length - 1]),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const point = hovered === null ? undefined : points[hovered];
  // Beside the cursor, on the side that has more room.
  const { bbox, width = 0 } = plot.current ?? {};
  const x =
    bbox && hovered !== null
      ? bbox.left / devicePixelRatio + (plot.current?.valToPos(hovered, "x") ?? 0)
      : 0;
  const place = x > width / 2 ? { right: `${width - x + 12}px` } : { left: `${x + 12}px` };
  return (
    <div class="history-chart">
      <div
        ref={host}
        role="application"
        aria-label={`Chart of ${titleOf(metric)}`}
        aria-describedby="chart-help"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys.
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => plot.current?.setCursor({ left: -10, top: -10 })}
      />
      <div class="readout" style={place} role="status">
        {point && <Readout history={history} metric={metric} point={point} />}
      </div>
      <p id="chart-help" class="muted">
        Drag to zoom, and click a run to open it. Keys: <kbd>←</kbd> <kbd>→</kbd> move,{" "}
        <kbd>Enter</kbd> opens, <kbd>+</kbd> <kbd>-</kbd> zoom, <kbd>Esc</kbd> shows all.
      </p>
    </div>
  );
}
