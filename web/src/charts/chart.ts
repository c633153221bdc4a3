/** What a line chart shows, apart from how it is drawn. */

import type { Estimate } from "../api/types";
import type { Scale } from "./scale";

export interface ChartPoint {
  x: Estimate;
  y: Estimate;
  /** Its figures in words. */
  text: string;
  /** Written beside it. */
  label?: string;
  link?: string;
}

export interface ChartLine {
  name: string;
  /** Picks a colour and a marker. Null is grey, and only for a dashed line. */
  look: number | null;
  /** For what is computed and not measured, which has no markers. */
  dashed?: boolean;
  points: ChartPoint[];
}

export interface ChartAxis {
  label: string;
  scale: Scale;
}

export interface Chart {
  title: string;
  /** What was measured. The page says so around the chart, and a file must say so itself. */
  subject: string;
  x: ChartAxis;
  y: ChartAxis;
  lines: ChartLine[];
  notes: string[];
}

/** Every value that an axis must reach. */
export function extentOf(lines: ChartLine[], axis: "x" | "y"): number[] {
  return lines
    .flatMap(({ points }) => points.map((point) => point[axis]))
    .flatMap(({ value, low, high }) => [value, low ?? value, high ?? value]);
}
