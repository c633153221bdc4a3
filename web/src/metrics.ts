import type { BriefResult, Metric } from "./api/types";
import { unitLabel } from "./format";

/** For the labels that lean on the unit in a table's header. */
const TITLES: Record<string, string> = {
  tokens_per_s: "Token rate",
  prompt_tokens_per_s: "Prompt rate",
  matrix_rate_percent: "Share of matrix limit",
  bandwidth_percent: "Share of bandwidth limit",
  forward_ms: "Forward time",
  backward_ms: "Backward time",
  optimizer_ms: "Optimizer time",
  load_s: "Load time",
  compile_s: "Compile time",
  warm_compile_s: "Warm compile time",
  compile_time_instruction_count: "Compile instructions",
  graph_breaks: "Graph breaks",
};

/** An import may bring metrics that the server has no description of. */
export function metricNamed(metrics: Metric[], name: string): Metric {
  const found = metrics.find((metric) => metric.name === name);
  return found ?? { name, label: name, unit: "", better: "lower", detail: true };
}

/** Of the latency or of one phase. Each is against its row's baseline. */
export function isSpeedup({ name }: Metric): boolean {
  return name.endsWith("speedup");
}

export function titleOf({ name, label }: Metric): string {
  return (Object.hasOwn(TITLES, name) && TITLES[name]) || label;
}

export function unitNote({ name, unit }: Metric): string {
  return name.endsWith("_percent") && unit === "%" ? "% of limit" : unitLabel(unit);
}

/** In the order of tables, with the undescribed last. */
export function metricsNamed(metrics: Metric[], names: Iterable<string>): Metric[] {
  const rest = new Set(names);
  const described = metrics.filter(({ name }) => rest.delete(name));
  return [...described, ...[...rest].map((name) => metricNamed([], name))];
}

export function metricsMeasured(metrics: Metric[], results: BriefResult[]): Metric[] {
  const names = new Set<string>();
  for (const result of results) {
    for (const name in result.metrics) if (result.metrics[name]) names.add(name);
  }
  return metricsNamed(metrics, names);
}
