import uPlot from "uplot";
import type { History, Metric } from "../api/types";
import { formatDate, formatTick, known, unitLabel } from "../format";
import { levelSpans, Marks, paletteOf } from "./marks";
import type { Zoom } from "./zoom";

interface PlotEvents {
  onHover: (index: number | null) => void;
  onZoom: (zoom: Zoom) => void;
  onOpen: (index: number) => void;
}

/** A press that moves less than this is a click. */
const DRAG_PX = 6;
const RUN_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5];

export function sizeFor(element: HTMLElement): { width: number; height: number } {
  return { width: element.clientWidth, height: element.clientWidth < 600 ? 280 : 380 };
}

function valueRange(history: History, [first, last]: Zoom): [number, number] {
  const levels = levelSpans(history).filter((level) => level.last >= first && level.first <= last);
  const values = [...history.points.slice(first, last + 1), ...levels]
    .flatMap(({ value, low, high }) => [value, low, high])
    .filter((value) => value != null);
  if (values.length === 0) return [0, 1];
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const margin = Math.max((high - low) * 0.1, Math.abs(high) * 0.005) || 1;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

/** Runs are evenly spaced, since an import may have no date and a busy day many runs. */
export function createPlot(
  element: HTMLElement,
  history: History,
  metric: Metric,
  zoom: Zoom,
  events: PlotEvents,
): uPlot {
  const { points } = history;
  const palette = paletteOf(element);
  const marks = new Marks(history, zoom, palette);
  const axis = { stroke: palette.muted, font: `11px ${palette.font}`, ticks: { show: false } };
  const inView = (index: number): number => Math.max(zoom[0], Math.min(zoom[1], Math.round(index)));
  const dateAt = (index: number): string => {
    const point = points[index];
    if (!point) return "";
    return known(point.started_at) ? formatDate(point.started_at) : `run ${index + 1}`;
  };
  const range = valueRange(history, zoom);
  // A longer one would crowd the axis, and the heading has it.
  const unit = unitLabel(metric.unit).length <= 5 ? unitLabel(metric.unit) : "";

  const plot = new uPlot(
    {
      ...sizeFor(element),
      padding: [36, 28, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        drag: { x: true, y: false, setScale: false, dist: DRAG_PX },
        points: { size: 9, fill: palette.accent },
        bind: { dblclick: () => null },
      },
      scales: {
        x: { time: false, range: () => [zoom[0] - 0.5, zoom[1] + 0.5] },
        y: { range: () => range },
      },
      axes: [
        {
          ...axis,
          size: 28,
          space: 80,
          incrs: RUN_STEPS,
          grid: { show: false },
          values: (_, ticks) => ticks.map(dateAt),
        },
        {
          ...axis,
          size: (_, labels) => 20 + 6 * Math.max(4, ...(labels ?? []).map(({ length }) => length)),
          space: 44,
          grid: { stroke: palette.line, width: 1 },
          values: (_, ticks, _axis, _space, step) =>
            ticks.map((tick) => `${formatTick(tick, step, metric.unit)} ${unit}`.trim()),
        },
      ],
      series: [
        {},
        {
          stroke: palette.accent,
          width: 1.25,
          // Always drawn, or a run between two failures would not be seen.
          points: {
            show: true,
            size: zoom[1] - zoom[0] > 200 ? 2 : 5,
            width: 0,
            fill: palette.accent,
          },
        },
      ],
      hooks: {
        drawAxes: [(self) => marks.behind(self)],
        draw: [(self) => marks.inFront(self)],
        setCursor: [({ cursor }) => events.onHover(cursor.idx == null ? null : inView(cursor.idx))],
        setSelect: [
          (self) => {
            const { left, width } = self.select;
            const [first, last] = [
              inView(self.posToVal(left, "x")),
              inView(self.posToVal(left + width, "x")),
            ];
            self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
            // A click has left the page by now, and the plot still hears of its end.
            if (self.root.isConnected && width > 0 && last > first) events.onZoom([first, last]);
          },
        ],
      },
    },
    [points.map((_, index) => index), points.map(({ value }) => value)],
    element,
  );

  let pressedAt = Number.NaN;
  plot.over.addEventListener("mousedown", (event) => {
    pressedAt = event.button === 0 ? event.clientX : Number.NaN;
  });
  plot.over.addEventListener("mouseup", ({ clientX }) => {
    if (!(Math.abs(clientX - pressedAt) < DRAG_PX)) return;
    events.onOpen(inView(plot.posToVal(clientX - plot.over.getBoundingClientRect().left, "x")));
  });
  return plot;
}
