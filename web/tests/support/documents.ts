/** Made-up run documents for `torchgauge import`, with a known story in them. */

export const MARKUP_NAME = "=<img src=x onerror=alert(1)>";
export const MARKUP_MESSAGE = '=HYPERLINK("x"), <img src=x onerror=alert(2)>\n</script><!-- é';
export const MARKUP_LOG = "=1+1\n</pre></script><script>alert(3)</script><img src=x>";
/** An id is any text, so this one needs escaping in markup, in a URL and in a CSV. */
export const LATEST = "=<img src=x onerror=alert(4)>/7 #2 & more?";

export const NIGHTS = 60;
/** The first night on which `acme/slower`'s compiled generation on CUDA takes 20% longer. */
export const SLOWER_FROM = 45;
/** Likewise for `acme/faster`, which takes 10% less. */
const FASTER_FROM = 50;
export const NEW_TORCH_FROM = 40;
export const WIDE_ROWS = 1100;

const NEW_TOKENS = 11;
const DAY_MS = 86_400_000;
const NOW = Date.now();

type Document = Record<string, unknown>;

const nightId = (night: number): string => (night === NIGHTS - 1 ? LATEST : `night-${night}`);
export const commitOf = (night: number): string =>
  (0xabc00000 + night).toString(16).padEnd(40, "f");
export const timeOf = (night: number): string =>
  `${new Date(NOW - (NIGHTS - 1 - night) * DAY_MS - 7_200_000).toISOString().slice(0, 19)}Z`;

/** Within half a percent of 1, and the same every time. */
function noise(seed: number): number {
  return 1 + ((Math.abs(Math.sin(seed + 1) * 43758.5453) % 1) - 0.5) / 100;
}

function series(model: string, backend = "aot_inductor", mode = "generate", device = "cuda") {
  const new_tokens = mode === "generate" ? NEW_TOKENS : 0;
  const shape = { dtype: "bfloat16", batch_size: 1, prompt_tokens: 128, new_tokens };
  return { model, weights: "pretrained", backend, baseline: "eager", mode, device, ...shape };
}

function passed(of: ReturnType<typeof series>, latency: number, eager: number): Document {
  const estimate = (value: number) => ({ value, low: value * 0.99, high: value * 1.01 });
  const generates = of.mode === "generate";
  const compiled = of.backend !== "eager";
  const samples = (mean: number) =>
    Array.from({ length: 12 }, (_, index) => ({
      launch: index % 3,
      round: Math.floor(index / 3),
      iterations: 1,
      latency_ms: mean * noise(index) ** 4,
      ttft_ms: generates ? (mean / 5) * noise(index + 20) ** 4 : null,
    }));
  return {
    ...of,
    status: "pass",
    verdict: "PASS",
    command: `torchgauge run --model ${of.model} --backend ${of.backend}`,
    metrics: {
      latency_ms: estimate(latency),
      peak_device_bytes: 3 * 2 ** 30,
      ...(compiled && { speedup: estimate(eager / latency), compile_s: 42 }),
      ...(generates && {
        ttft_ms: estimate(latency / 5),
        tpot_ms: estimate((latency * 0.8) / (NEW_TOKENS - 1)),
        tokens_per_s: estimate((1000 * NEW_TOKENS) / latency),
        bandwidth_percent: 61,
      }),
    },
    compile_cache: compiled ? "cold" : null,
    sampling: { method: "paired", launches: 3, stopped_by: "precision" },
    samples: samples(latency),
    baseline_samples: compiled ? samples(eager) : [],
  };
}

function failed(model: string, message: string, more: Document): Document {
  return { ...series(model), status: "fail_to_run", message, ...more };
}

function run(id: string, night: number, results: Document[], more: Document = {}): Document {
  const versions = { torch: night < NEW_TORCH_FROM ? "2.11.0" : "2.12.0" };
  const machine = { name: "gpu-box" };
  return {
    id,
    started_at: timeOf(night),
    commit: commitOf(night),
    machine,
    versions,
    results,
    ...more,
  };
}

function resultsOf(model: string, eagerMs: number, step: number, seed: number): Document[] {
  return ["cuda", "rocm"].flatMap((device) =>
    ["forward", "generate"].flatMap((mode) =>
      ["eager", "aot_inductor"].map((backend) => {
        const eager = eagerMs * (mode === "generate" ? 1 : 0.1) * (device === "rocm" ? 1.25 : 1);
        const compiled = (eager / 2) * (mode === "generate" && device === "cuda" ? step : 1);
        const latency = (backend === "eager" ? eager : compiled) * noise(seed++);
        return passed(series(model, backend, mode, device), latency, eager);
      }),
    ),
  );
}

function nightly(night: number): Document {
  const isLatest = night === NIGHTS - 1;
  const results = [
    ...resultsOf("acme/slower", 200, night >= SLOWER_FROM ? 1.2 : 1, night * 100),
    ...resultsOf("acme/faster", 80, night >= FASTER_FROM ? 0.9 : 1, night * 100 + 10),
    failed("acme/known", "never worked", { verdict: "XFAIL" }),
    isLatest
      ? failed(MARKUP_NAME, MARKUP_MESSAGE, {
          verdict: "FAIL",
          log: MARKUP_LOG,
          warnings: [MARKUP_NAME],
          command: MARKUP_NAME,
        })
      : passed(series(MARKUP_NAME), 30 * noise(night), 60),
    ...(isLatest ? [] : [passed(series("acme/lost"), 30 * noise(night + 70), 60)]),
  ];
  return run(nightId(night), night, results, { missing: isLatest ? [series("acme/lost")] : [] });
}

/** As little as an import may know. */
const SPARSE: Document = {
  id: "imported",
  started_at: "unknown",
  branch: "imports",
  results: [
    {
      model: "resnet50",
      status: "pass",
      metrics: { speedup: 1.5, frames_saved: 175, graph_breaks: 0 },
    },
    { model: "hf_Bert", status: "pass", metrics: { speedup: null, frames_saved: -3 } },
    { model: "timm_vit", status: "fail_accuracy" },
  ].map((result) => ({
    backend: "inductor",
    mode: "forward",
    device: "cuda",
    dtype: "unknown",
    ...result,
  })),
};

/** A run of passing eager cases on the CPU, but for what `results` say. */
export function plainRun(results: Document[], id = "one"): Document {
  const plain = { model: "m", backend: "eager", mode: "forward", device: "cpu", dtype: "float32" };
  return {
    id,
    started_at: "2026-01-01",
    results: results.map((result) => ({ ...plain, status: "pass", ...result })),
  };
}

/** Nightly runs up to today, with the cases that `resultsOf` gives each. Their latencies get noise. */
export function history(
  count: number,
  resultsOf: (night: number) => (Document & { ms?: number })[],
  more: Document = {},
): Document[] {
  return Array.from({ length: count }, (_, night) => {
    const results = resultsOf(night).map(({ ms = 100, ...rest }, index) => {
      const latency = ms * noise(night * 100 + index);
      return { ...passed(series("m"), latency, 200), samples: [], baseline_samples: [], ...rest };
    });
    const started_at = timeOf(night + NIGHTS - count);
    return run(`${more.branch ?? "main"}-${night}`, night, results, { started_at, ...more });
  });
}

export function nights(count = NIGHTS): Document[] {
  return Array.from({ length: count }, (_, index) => nightly(NIGHTS - count + index));
}

/** The nights, a machine that has gone silent, an import, and a run of more rows than one reply holds. */
export function everything(): Document[] {
  const silent = [50, 51, 52, 53].map((night) =>
    run(`old-${night}`, night, [passed(series("acme/retired"), 10, 20)], {
      machine: { name: "old-box" },
    }),
  );
  const wide = Array.from({ length: WIDE_ROWS }, (_, index) => ({
    ...series(`wide/model-${index}`),
    status: "pass",
    metrics: { latency_ms: WIDE_ROWS - index },
  }));
  const wideRuns = [1, 2].map((night) => run(`wide-${night}`, night, wide, { branch: "wide" }));
  return [...nights(), ...silent, SPARSE, ...wideRuns];
}
