/** Turns a sweep into charts. */

import type { Estimate, Metric } from "../api/types";
import {
  type Chart,
  type ChartAxis,
  type ChartLine,
  type ChartPoint,
  extentOf,
} from "../charts/chart";
import { sizeScale, valueScale } from "../charts/scale";
import { formatInterval, formatQuantity, formatWhole, known, unitLabel } from "../format";
import { caseLink } from "../links";
import { isSpeedup, titleOf } from "../metrics";
import { estimateOf, isBaseline, type Row } from "../results/rows";
import { leftOutNotes, whyLeftOut } from "./leftOut";
import { merged, type Predictions, predictedValue } from "./roofline";
import { rowsIn, SIZES, type Sweep, sizeInWords } from "./sweeps";

function inWords(estimate: Estimate, { unit }: Metric): string {
  return `${formatQuantity(estimate.value, unit)} ${formatInterval(estimate, unit) ?? ""}`.trim();
}

function axisOf(metric: Metric, values: number[], mayBeLog: boolean): ChartAxis {
  const scale = valueScale(values, metric.unit, mayBeLog);
  const note = [unitLabel(metric.unit), scale.logarithmic && "log"].filter(Boolean).join(", ");
  return { label: titleOf(metric) + (note && ` (${note})`), scale };
}

function linesOf(
  { lines }: Sweep,
  metrics: Metric[],
  pointOf: (row: Row) => ChartPoint | null,
): ChartLine[] {
  return lines
    .map(({ name, look, baseline, rows }) => {
      const hasTwin = lines.some((other) => other.name === name && other.baseline !== baseline);
      const namesBaseline = (hasTwin || metrics.some(isSpeedup)) && known(baseline);
      return {
        name: namesBaseline ? `${name} vs ${baseline}` : name,
        look,
        points: rows.flatMap((row) => (whyLeftOut(row, metrics) ? [] : (pointOf(row) ?? []))),
      };
    })
    .filter(({ points }) => points.length > 0);
}

function intervalNotes(lines: ChartLine[]): string[] {
  const hasBars = lines.some(({ points }) => points.some(({ y }) => y.low != null));
  return hasBars ? ["Bars are 95% intervals."] : [];
}

function linkTo(run: string, { result }: Row): string | undefined {
  return result ? caseLink(run, result.series_id) : undefined;
}

/** A baseline has no speedup to measure. */
export function rowsFor(sweep: Sweep, metric: Metric): Row[] {
  return rowsIn(sweep).filter((row) => !(isSpeedup(metric) && isBaseline(row)));
}

export function scalingChart(
  run: string,
  sweep: Sweep,
  metric: Metric,
  predictions: Predictions,
): Chart {
  const { size, subject } = sweep;
  const rows = rowsFor(sweep, metric);
  const pointAt = (row: Row, y: Estimate): ChartPoint => ({
    x: { value: row.case[size] },
    y,
    text: `${sizeInWords(row.case, size)}: ${inWords(y, metric)}`,
  });
  const measured = linesOf(sweep, [metric], (row) => {
    const estimate = rows.includes(row) ? estimateOf(row, metric.name) : null;
    return estimate && { ...pointAt(row, estimate), link: linkTo(run, row) };
  });
  const computed = linesOf(sweep, [metric], (row) => {
    const value = isSpeedup(metric) ? 1 : predictedValue(row, metric, predictions);
    return value ? pointAt(row, { value }) : null;
  });
  const noun = isSpeedup(metric)
    ? "baseline"
    : metric.unit === "bytes"
      ? "planned memory"
      : "roofline";
  const lines = [...measured, ...merged(computed, noun)];
  // With those left out, so that a line is seen to stop short.
  const sizes = [...new Set(rowsIn(sweep).map((row) => row.case[size]))].sort((a, b) => a - b);
  const scale = sizeScale(sizes);
  return {
    title: `${titleOf(metric)} by ${SIZES[size].toLowerCase()}`,
    subject,
    x: { label: SIZES[size] + (scale.logarithmic ? " (log 2)" : ""), scale },
    y: axisOf(metric, extentOf(lines, "y"), scale.logarithmic),
    lines,
    notes: [...intervalNotes(lines), ...leftOutNotes(rows, [metric])],
  };
}

/** What a larger batch gains in throughput, and costs in latency. */
export function throughputChart(
  run: string,
  sweep: Sweep,
  latency: Metric,
  rate: Metric,
): Chart | null {
  const lines = linesOf(sweep, [latency, rate], (row) => {
    const [x, y] = [estimateOf(row, latency.name), estimateOf(row, rate.name)];
    if (!x || !y) return null;
    const text = `${sizeInWords(row.case, sweep.size)}: ${inWords(y, rate)} at ${inWords(x, latency)}`;
    return { x, y, text, label: formatWhole(row.case.batch_size), link: linkTo(run, row) };
  });
  if (lines.length === 0) return null;
  const x = axisOf(latency, extentOf(lines, "x"), true);
  return {
    title: "Throughput against latency",
    subject: sweep.subject,
    x,
    y: axisOf(rate, extentOf(lines, "y"), x.scale.logarithmic),
    lines,
    notes: [
      ["Labels are batch sizes.", ...intervalNotes(lines)].join(" "),
      ...leftOutNotes(rowsIn(sweep), [latency, rate]),
    ],
  };
}
