/** Where each part of a line chart goes, in pixels. */

import type { Chart, ChartLine, ChartPoint } from "./chart";
import { LINE_HEIGHT, textWidth, wrapped } from "./text";

export const KEY_WIDTH = 30;
const PLOT_HEIGHT = 250;

export type Spot = [x: number, y: number];

export interface Layout {
  width: number;
  height: number;
  left: number;
  right: number;
  top: number;
  bottom: number;
  x: (value: number) => number;
  y: (value: number) => number;
  xTicks: [value: number, text: string][];
  legend: { line: ChartLine; rows: string[]; x: number; y: number }[];
}

export function layoutOf(chart: Chart, width: number): Layout {
  const left = 30 + Math.ceil(Math.max(...chart.y.scale.ticks.map(([, text]) => textWidth(text))));
  const [right, top, bottom] = [width - 8, 8, 8 + PLOT_HEIGHT];
  const between = (from: number, to: number, percent: number): number =>
    Math.round(10 * from + ((to - from) * percent) / 10) / 10;
  const x = (value: number): number => between(left, right, chart.x.scale.place(value));
  const y = (value: number): number => between(bottom, top, chart.y.scale.place(value));

  let taken = 0;
  const xTicks = chart.x.scale.ticks.filter(([value, text]) => {
    const reach = textWidth(text) / 2 + 3;
    if (x(value) - reach < taken) return false;
    taken = x(value) + reach;
    return true;
  });

  let [across, down, height] = [0, bottom + 58, 0];
  const legend = chart.lines.map((line) => {
    const rows = wrapped(line.name, width - KEY_WIDTH);
    const size = KEY_WIDTH + Math.max(...rows.map(textWidth));
    if (across > 0 && across + size > width) [across, down] = [0, height + 9];
    const entry = { line, rows, x: across, y: down };
    across += size + 14;
    height = Math.max(height, down + rows.length * LINE_HEIGHT - 9);
    return entry;
  });
  return { width, height, left, right, top, bottom, x, y, xTicks, legend };
}

/** Puts each label on the side of its point that is furthest from the other points and labels. */
export function placeLabels(
  lines: ChartLine[],
  { x, y, left, right }: Layout,
): { line: ChartLine; label: string; spot: Spot }[] {
  const spotOf = (point: ChartPoint): Spot => [x(point.x.value), y(point.y.value)];
  const points = lines.flatMap((line) => line.points.map((point) => ({ line, point })));
  const taken = points.map(({ point }) => spotOf(point));
  const room = ([a, b]: Spot): number =>
    Math.min(12, a - left, right - a, ...taken.map(([c, d]) => Math.hypot((a - c) / 1.3, b - d)));
  return points.flatMap(({ line, point }) => {
    if (!point.label) return [];
    const [a, b] = spotOf(point);
    const reach = textWidth(point.label) / 2;
    const sides: Spot[] = [
      [a - reach - 5, b - 12],
      [a + reach + 5, b + 12],
      [a, b - 14],
      [a, b + 14],
      [a - reach - 9, b],
      [a + reach + 9, b],
    ];
    const best = sides.reduce((one, other) => (room(other) > room(one) ? other : one));
    taken.push(best);
    return [{ line, label: point.label, spot: best }];
  });
}
