import { fetchCase } from "../api/client";
import type { Metric, Prediction } from "../api/types";
import type { ChartLine } from "../charts/chart";
import { estimateOf, type Row } from "../results/rows";
import type { Params } from "../route";

/** By `series_id`. */
export type Predictions = Map<string, Prediction | null | undefined>;

/** Two lines that are this near would be drawn as one. */
const SAME_WITHIN = 0.01;

/** A run's table has no predictions, so they come from each case. `series` is ids and commas. */
export async function fetchPredictions({ run, series }: Params): Promise<Predictions> {
  const ids = series ? String(series).split(",") : [];
  const cases = await Promise.all(ids.map((id) => fetchCase({ run, series: id })));
  return new Map(cases.map(({ result }) => [result.series_id, result.predicted]));
}

export function predictedValue(row: Row, metric: Metric, predictions: Predictions): number | null {
  const predicted = predictions.get(row.result?.series_id ?? "");
  const { name } = metric;
  if (!predicted) return null;
  if (name === "latency_ms" || name === "ttft_ms" || name === "tpot_ms") return predicted[name];
  if (name === (row.case.device === "cpu" ? "peak_host_bytes" : "peak_device_bytes"))
    return predicted.memory_bytes;
  if (!name.endsWith("tokens_per_s") || !predicted.latency_ms) return null;
  // The same tokens in the least time, however the mode counts them.
  const [rate, latency] = [estimateOf(row, name), estimateOf(row, "latency_ms")];
  return rate && latency && (rate.value * latency.value) / predicted.latency_ms;
}

/** Backends mostly share a roofline, but one with quantized weights has its own. */
export function merged(lines: ChartLine[], noun: string): ChartLine[] {
  const groups: ChartLine[] = [];
  for (const line of lines) {
    const twinIn = (group: ChartLine, x: number) => group.points.find((one) => one.x.value === x);
    const group = groups.find((one) =>
      line.points.every(({ x, y }) => {
        const twin = twinIn(one, x.value);
        return !twin || Math.abs(twin.y.value / y.value - 1) < SAME_WITHIN;
      }),
    );
    if (!group) groups.push({ ...line, dashed: true });
    else {
      const more = line.points.filter(({ x }) => !twinIn(group, x.value));
      group.points = [...group.points, ...more].sort((a, b) => a.x.value - b.x.value);
      group.name += `; ${line.name}`;
    }
  }
  return groups.map((group) =>
    groups.length === 1
      ? { ...group, name: noun, look: null }
      : { ...group, name: `${noun} of ${group.name}` },
  );
}
