/** What the pages read of the JSON API, with fields named as the server names them. */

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

export interface Series {
  model: string;
  weights: string;
  /** Overrides of the model's config.json. */
  config: Record<string, unknown> | null;
  backend: string;
  variant: string;
  options: Record<string, string>;
  baseline: string;
  mode: string;
  device: string;
  device_name: string;
  threads: number;
  dtype: string;
  batch_size: number;
  prompt_tokens: number;
  new_tokens: number;
  /** Its name after the model, which tells it from every other series. */
  traits: string[];
  /** Those of the traits that are its variant and its options. */
  settings: string[];
}

export interface PlacedSeries extends Series {
  machine: string;
  series_id: string;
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
  follows_experts: boolean;
  anchor_max_error: number | null;
  anchor_median_error: number | null;
  max_limit: number | null;
  median_limit: number | null;
  rerouted_max_error?: number | null;
  rerouted_median_error?: number | null;
  worst_row: number;
  worst_step: number;
  top1_agreement: number;
  non_finite: number;
  whole_tensor_pass: boolean;
}

/** The tensors of one kind. Errors are those of the `worst`, as shares of its size in float64. */
export interface TensorGroup {
  kind: "output" | "loss" | "gradient" | "update" | "buffer";
  tensors: number;
  failed: number;
  worst: string;
  error: number | null;
  reference_error: number | null;
  limit: number | null;
}

export interface TensorAccuracy {
  reference: string;
  self_check: boolean;
  groups: TensorGroup[];
}

export interface GraphBreak {
  reason: string;
  file: string | null;
  line: number | null;
}

/** One run's time in an operator or a kernel, over the same module of every layer. */
export interface OperatorTime {
  name: string;
  module: string;
  kind: string;
  calls: number;
  ms: number;
}

/** `low_ms` and `high_ms` bound the head's time less the base's. */
export interface ExplainedOperator extends Pick<OperatorTime, "name" | "module" | "kind"> {
  base_ms: number | null;
  head_ms: number;
  low_ms: number | null;
  high_ms: number | null;
  base_calls: number | null;
  head_calls: number;
  is_cause: boolean;
  appeared: string[];
  went: string[];
}

export interface Explanation {
  operators: ExplainedOperator[];
  base_ms: number | null;
  head_ms: number | null;
  explained_percent: number | null;
  new_graph_breaks: GraphBreak[];
  new_fallbacks: string[];
  code_diff: string | null;
  module: string | null;
  stage: string | null;
  subsystem: string | null;
  script: string | null;
  message: string | null;
}

export interface Explanations {
  results: (PlacedSeries & { explanation: Explanation })[];
  total: number;
}

export interface MemoryPlan {
  weight_bytes: number;
  cache_bytes: number | null;
  activation_bytes: number | null;
  logit_bytes: number;
  arena_bytes: number[];
}

export interface LedgerEntry {
  stage: "start" | "load" | "prefill" | "decode" | "peak";
  anonymous_bytes: number | null;
  file_bytes: number | null;
  device_bytes: number | null;
  measured_bytes: number | null;
  planned_bytes: number | null;
  remainder_bytes: number | null;
}

export interface Ledger {
  memory: "host" | "device";
  planned: MemoryPlan | null;
  stages: LedgerEntry[];
}

export interface Sampling {
  method: "paired" | "whole_launches" | "alone";
  launches: number;
  stopped_by: "precision" | "time";
  retaken: number;
  steps_per_turn: number | null;
}

export interface Sample {
  launch: number;
  latency_ms: number;
  ttft_ms: number | null;
  forward_ms: number | null;
  backward_ms: number | null;
  optimizer_ms: number | null;
}

/** One decode step, or in a long generation a run of steps. */
export interface TokenTime {
  /** The tokens in the KV cache before the step, or before the first of the run. */
  position: number;
  median_ms: number;
  p99_ms: number;
}

/** The roofline times, and the planned peak of the device's memory. */
export type Prediction = Record<
  "latency_ms" | "ttft_ms" | "tpot_ms" | "memory_bytes",
  number | null
>;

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

/** What a run's table has of a result. */
export interface BriefResult extends PlacedSeries {
  status: string;
  message: string | null;
  verdict?: string;
  outcome: keyof Summary;
  fails_gate: boolean;
  metrics: Record<string, Estimate | null>;
  compile_cache: "hit" | "miss" | "cold" | null;
  warnings: string[];
  disturbed: string | null;
  caveats: string[];
  ab_verdict?: string;
}

export interface Result extends BriefResult {
  revision: string | null;
  seed: number;
  command: string;
  ab: { verdict: string } | null;
  demand: { weight_bytes: number | null; cache_bytes: number | null } | null;
  ledger?: Ledger | null;
  predicted?: Prediction | null;
  log: string | null;
  outputs: string | null;
  patches?: string[];
  kernels?: string[];
  generated_text?: string | null;
  trace?: string | null;
  artifacts: string | null;
  numerics: { tf32: boolean; deterministic: boolean } | null;
  telemetry: Telemetry | null;
  limits: { bytes_per_s: number | null; flops_per_s: number | null } | null;
  accuracy: Accuracy | null;
  tensor_accuracy: TensorAccuracy | null;
  break_reasons: GraphBreak[];
  operators: OperatorTime[];
  explanation: Explanation | null;
  sampling: Sampling | null;
  samples: Sample[];
  baseline_samples: Sample[];
  token_times?: TokenTime[];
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
}

export interface RunMark {
  id: string;
  /** UTC, or "unknown", as the commit may be too. */
  started_at: string;
  commit: string;
}

export interface RunInfo extends RunMark {
  finished_at: string | null;
  state: "running" | "finished" | "interrupted";
  branch: string;
  machine: Machine;
  versions: Record<string, string>;
}

export interface RunHeader extends RunInfo {
  summary: Summary;
  /** A report's run has none. */
  devices?: string[];
}

export interface Run extends RunHeader {
  results: Result[];
  missing: Series[];
}

export interface RunListing {
  runs: RunHeader[];
  total: number;
}

export interface RunTable {
  run: RunHeader;
  results: BriefResult[];
  missing: Series[];
  total: number;
}

export interface CaseReply {
  run: RunHeader;
  result: Result;
  pruned: boolean;
}

export interface ServerInfo {
  writable: boolean;
  may_write?: boolean;
  runs: number;
  branches: string[];
  machines: string[];
}

/** One metric's part in a change. */
export interface Shift {
  metric: string;
  before: number;
  after: number;
  ratio: number;
  direction: "regression" | "improvement" | "neither";
  state: "suspected" | "confirmed";
}

export interface Change extends PlacedSeries, Shift {
  id: string;
  branch: string;
  /** All that moved together, with the one that it is shown by. */
  metrics: Shift[];
  notes: string[];
  first_run: string;
  first_commit: string;
  started_at: string;
  previous_run: string;
  previous_commit: string;
  standing: "open" | "suspected" | "improved" | "settled";
  accepted: { reason: string; at: string } | null;
}

export interface Failure extends PlacedSeries {
  status: string;
  message: string | null;
  /** How many in a row. */
  runs: number;
  first_run: RunMark;
  last_run: RunMark;
  previous_run: RunMark | null;
}

export interface Trend {
  cases: number;
  value: number | null;
  trend: (number | null)[];
}

export interface Group {
  backend: string;
  device: string;
  baseline: string;
  summary: Summary;
  /** Series that have stopped coming, and are in no figure. */
  overdue: number;
  pass_rate: Trend;
  means: Record<string, Trend>;
}

export interface MachineReport {
  name: string;
  last_run: RunHeader;
  usual_gap_s: number | null;
  silent: boolean;
}

interface Paged<T> {
  total: number;
  items: T[];
}

export interface Overview {
  branch: string;
  runs: number;
  obstacle: string | null;
  series: number;
  judged: number;
  failures: Paged<Failure>;
  regressions: Paged<Change>;
  suspected: Paged<Change>;
  improvements: Paged<Change>;
  /** Oldest first, and ending in the newest run. */
  ticks: RunMark[];
  groups: Group[];
  machines: MachineReport[];
}

interface ListedSeries extends PlacedSeries {
  runs: number;
  last_run: RunMark;
  status: string;
}

export interface SeriesListing {
  branch: string;
  series: ListedSeries[];
  total: number;
}

export interface Point {
  run: string;
  started_at: string;
  commit: string;
  status: string;
  disturbed: boolean;
  caveats: string[];
  /** Null unless it passed undisturbed. */
  value: number | null;
  low?: number;
  high?: number;
}

/** The median and the noise band between confirmed changes. */
interface Level extends Required<Estimate> {
  first_run: string;
  last_run: string;
}

interface VersionChange {
  run: string;
  name: string;
  from: string;
  to: string;
}

export interface History extends PlacedSeries {
  runs: number;
  metrics: string[];
  /** Oldest first. */
  points: Point[];
  levels: Level[];
  changes: Change[];
  versions: VersionChange[];
}

export interface HistoryReply {
  branch: string;
  metric: string;
  series: History[];
}

export type Finding = "regression" | "improvement" | "suspected" | "noise" | "unjudged";

export interface StatusChange extends PlacedSeries {
  /** A status, "missing" or "absent". */
  base: string;
  head: string;
  direction: "regression" | "improvement" | "neither";
  message: string | null;
}

export interface MetricChange extends PlacedSeries {
  metric: string;
  base: Estimate;
  head: Estimate;
  ratio: number;
  /** One deviation from run to run. */
  noise_percent: number | null;
  caveats: string[];
  finding: Finding;
}

export interface Comparison {
  base: RunInfo;
  head: RunInfo;
  counts: Record<Finding, number>;
  unfinished: Record<"base" | "head", boolean>;
  newer_runs: string[];
  pass_rate: { cases: number; base_passed: number; head_passed: number };
  geometric_means: { metric: string; cases: number; base: number; head: number; ratio: number }[];
  statuses: StatusChange[];
  metrics: MetricChange[];
  total: number;
  environment: { name: string; base: string; head: string }[];
}
