/** The documents of the JSON API, with fields named as the server names them. */

export interface Metric {
  name: string;
  label: string;
  unit: string;
  better: "lower" | "higher";
  /** Left out of tables. */
  detail: boolean;
}

/** `low` and `high` bound a 95% interval. */
export interface Estimate {
  value: number;
  low?: number;
  high?: number;
}

export interface Case {
  model: string;
  weights: "pretrained" | "random";
  /** Overrides of the model's config.json. */
  config: Record<string, unknown> | null;
  backend: string;
  variant: string;
  options: Record<string, string>;
  baseline: string;
  mode: "forward" | "generate";
  device: string;
  device_name: string;
  threads: number;
  dtype: string;
  batch_size: number;
  prompt_tokens: number;
  new_tokens: number;
}

/** Errors are per-position RMSE from the float64 logits. */
export interface Accuracy {
  reference: string;
  self_check: boolean;
  positions: number;
  factor: number;
  max_error: number | null;
  median_error: number | null;
  reference_max_error: number | null;
  reference_median_error: number | null;
  rerouted_max_error?: number | null;
  rerouted_median_error?: number | null;
  worst_row: number;
  worst_step: number;
  top1_agreement: number;
  non_finite: number;
  whole_tensor_pass: boolean;
}

export interface Sampling {
  method: "paired" | "whole_launches" | "alone";
  launches: number;
  stopped_by: "precision" | "time";
}

export interface Sample {
  launch: number;
  round: number;
  iterations: number;
  latency_ms: number;
  ttft_ms: number | null;
}

/** A card's state over the samples. Null is what its library did not tell. */
export interface Telemetry {
  address: string;
  driver: string | null;
  min_core_mhz: number | null;
  max_core_mhz: number | null;
  min_memory_mhz: number | null;
  throttling: string[] | null;
  other_processes: number | null;
}

export interface Result extends Case {
  status: string;
  message: string | null;
  verdict?: string;
  metrics: Record<string, Estimate | null>;
  revision: string | null;
  seed: number;
  command: string;
  compile_cache: "hit" | "miss" | "cold" | null;
  warnings: string[];
  log: string | null;
  outputs: string | null;
  generated_text?: string | null;
  trace?: string | null;
  numerics: { tf32: boolean; deterministic: boolean } | null;
  telemetry: Telemetry | null;
  limits: { bytes_per_s: number; flops_per_s: number } | null;
  accuracy: Accuracy | null;
  sampling: Sampling | null;
  samples: Sample[];
  baseline_samples: Sample[];
}

export interface Summary {
  passed: number;
  known_failing: number;
  newly_failing: number;
  skipped: number;
  missing: number;
}

export interface Machine {
  name: string;
  cpu: string;
  cores: number;
  memory_bytes: number;
  os: string;
}

export interface RunHeader {
  schema: number;
  id: string;
  started_at: string;
  finished_at: string | null;
  state: "running" | "finished" | "interrupted";
  commit: string;
  branch: string;
  command: string;
  machine: Machine;
  versions: Record<string, string>;
  summary: Summary;
}

export interface Run extends RunHeader {
  results: Result[];
  missing: Case[];
}

export interface RunListing {
  runs: RunHeader[];
  total: number;
}
