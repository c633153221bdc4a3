import type { Accuracy, Metric, Result, Sampling } from "../api/types";
import type { Fact } from "../components/Facts";
import {
  bytesIfAny,
  formatError,
  formatQuantity,
  formatSettings,
  formatShare,
  formatValue,
  known,
} from "../format";

const METHODS: Record<Sampling["method"], string> = {
  paired: "paired with the baseline",
  whole_launches: "whole launches, alternating with the baseline",
  alone: "timed alone",
};

const STOP_REASONS: Record<Sampling["stopped_by"], string> = {
  precision: "the interval was tight enough",
  time: "the time budget ended",
};

function sizes(max?: number | null, median?: number | null): string | null {
  return max == null ? null : `max ${formatError(max)}, median ${formatError(median ?? null)}`;
}

export function accuracyFacts(accuracy: Accuracy): Fact[] {
  const errors = (own: number | null, reference: number | null): string =>
    `${formatError(own)} (reference ${formatError(reference)})`;
  return [
    ["Reference", accuracy.reference + (accuracy.self_check ? " (a self-check)" : "")],
    ["Max RMSE", errors(accuracy.max_error, accuracy.reference_max_error)],
    ["Median RMSE", errors(accuracy.median_error, accuracy.reference_median_error)],
    ["Rounding alone", sizes(accuracy.anchor_max_error, accuracy.anchor_median_error)],
    ["With near-ties rerouted", sizes(accuracy.rerouted_max_error, accuracy.rerouted_median_error)],
    ["Experts", accuracy.follows_experts ? "the reference took the backend's" : null],
    [
      "Allowed",
      sizes(accuracy.max_limit, accuracy.median_limit) ??
        `${formatValue(accuracy.factor, "x")} the reference's RMSE, both from float64`,
    ],
    [
      "Positions",
      `${accuracy.positions}, worst at row ${accuracy.worst_row}, step ${accuracy.worst_step}`,
    ],
    ["Top-1 agreement", formatShare(accuracy.top1_agreement)],
    ["Non-finite values", accuracy.non_finite],
    ["PyTorch's check", accuracy.whole_tensor_pass ? "would pass" : "would fail"],
  ];
}

export function samplingFacts({ sampling, samples, baseline_samples }: Result): Fact[] {
  if (!sampling) return [];
  const ofBaseline = baseline_samples.length
    ? `, and ${baseline_samples.length} of the baseline`
    : "";
  return [
    ["Method", METHODS[sampling.method]],
    ["Samples", samples.length ? `${samples.length}${ofBaseline}` : null],
    ["Disturbed and retaken", sampling.retaken || null],
    ["Launches", sampling.launches],
    ["Decode steps in a turn", sampling.steps_per_turn],
    ["Stopped", STOP_REASONS[sampling.stopped_by]],
  ];
}

export function caseFacts(result: Result): Fact[] {
  return [
    ["Weights", known(result.weights)],
    ["Revision", result.revision],
    ["Config overrides", formatSettings(result.config)],
    ["Backend options", formatSettings(result.options)],
    ["Baseline", known(result.baseline)],
    // An import has no command, and its seed is only a default.
    ["Seed", result.command ? result.seed : null],
    ["Compile cache", result.compile_cache],
    ["Kernels", result.kernels?.join("\n")],
    ["Patched functions", result.patches?.join(", ")],
    ["Verdict on B", result.ab?.verdict.replace("_", " ")],
    ["Generated text", result.generated_text],
    ["Outputs", result.outputs],
    ["Profile", result.trace],
    ["Artifacts", result.artifacts],
  ];
}

export function memoryFacts(result: Result, metrics: Metric[]): Fact[] {
  const demand = result.ledger?.planned ? null : result.demand;
  return [
    ...metrics.map(
      (metric): Fact => [metric.label, bytesIfAny(result.metrics[metric.name]?.value)],
    ),
    ["Weights need", bytesIfAny(demand?.weight_bytes)],
    ["KV cache needs", bytesIfAny(demand?.cache_bytes)],
  ];
}

export function rooflineFacts({ predicted, metrics }: Result): Fact[] {
  const labels = { latency_ms: "Latency", ttft_ms: "TTFT", tpot_ms: "TPOT" };
  return (["latency_ms", "ttft_ms", "tpot_ms"] as const).map((name) => {
    const least = predicted?.[name];
    const measured = formatQuantity(metrics[name]?.value ?? null, "ms");
    return [
      labels[name],
      least ? `${formatQuantity(least, "ms")} at best, ${measured} measured` : null,
    ];
  });
}
