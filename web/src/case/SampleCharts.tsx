import type { JSX } from "preact";
import type { Estimate, Result, Sample } from "../api/types";
import { Legend } from "../charts/Legend";
import { type Lane, StripPlot } from "../charts/StripPlot";
import { Card } from "../components/Card";
import { formatCount } from "../format";

function sidesOf({ ab, backend, baseline }: Result): [own: string, baseline: string] {
  return ab ? ["B", "A"] : [backend, baseline];
}

export function SampleDistribution({ result }: { result: Result }): JSX.Element {
  const { samples, baseline_samples, metrics } = result;
  const [own, baseline] = sidesOf(result);
  const launches = [...new Set([...samples, ...baseline_samples].map(({ launch }) => launch))];
  const latencies = (all: Sample[], launch: number): number[] =>
    all.filter((sample) => sample.launch === launch).map((sample) => sample.latency_ms);
  const lanes = launches
    .sort((a, b) => a - b)
    .map((launch, index) => ({
      label: `Launch ${index + 1}`,
      own: latencies(samples, launch),
      baseline: latencies(baseline_samples, launch),
    }));
  return (
    <Card
      title="Sample distribution"
      note={`the latency of ${formatCount(samples.length, "sample")}, by launch`}
    >
      <div class="card-body">
        <StripPlot label="Latency of each sample" lanes={lanes} estimate={metrics.latency_ms} />
        <Legend
          entries={[
            ["dot", own],
            baseline_samples.length > 0 && ["ring", `${baseline}, the baseline`],
            metrics.latency_ms?.low != null && ["band", "reported figure and its interval"],
          ]}
        />
      </div>
    </Card>
  );
}

interface PhaseProps {
  result: Result;
  title: string;
  time: (sample: Sample) => number | null;
  estimate?: Estimate | null;
}

function PhasePlot({ result, title, time, estimate }: PhaseProps): JSX.Element | null {
  const [own, baseline] = sidesOf(result);
  const times = (samples: Sample[]): number[] => samples.flatMap((sample) => time(sample) ?? []);
  const owns = times(result.samples);
  if (owns.length === 0) return null;
  const lanes: Lane[] = [{ label: own, own: owns, baseline: [] }];
  const others = times(result.baseline_samples);
  if (others.length > 0) lanes.push({ label: baseline, own: [], baseline: others });
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <StripPlot label={title} lanes={lanes} estimate={estimate} />
    </figure>
  );
}

export function TokenLatency({ result }: { result: Result }): JSX.Element | null {
  if (result.samples.every(({ ttft_ms }) => ttft_ms === null)) return null;
  const later = result.new_tokens - 1;
  return (
    <Card title="Per-token latency" note="one mark for each sample">
      <div class="card-body">
        <PhasePlot
          result={result}
          title="Time to the first token (TTFT)"
          time={({ ttft_ms }) => ttft_ms}
          estimate={result.metrics.ttft_ms}
        />
        {later > 0 && (
          <PhasePlot
            result={result}
            title={`Mean of the ${formatCount(later, "later token")} (TPOT)`}
            time={({ latency_ms, ttft_ms }) =>
              ttft_ms === null ? null : (latency_ms - ttft_ms) / later
            }
            estimate={result.metrics.tpot_ms}
          />
        )}
      </div>
    </Card>
  );
}

const TRAINING_PHASES = [
  ["forward_ms", "Forward pass, with the loss"],
  ["backward_ms", "Backward pass"],
  ["optimizer_ms", "Optimizer's step"],
] as const;

export function TrainingPhases({ result }: { result: Result }): JSX.Element | null {
  if (result.samples.every(({ forward_ms }) => forward_ms === null)) return null;
  return (
    <Card title="Phases of a step" note="one mark for each sample">
      <div class="card-body">
        {TRAINING_PHASES.map(([name, title]) => (
          <PhasePlot
            key={name}
            result={result}
            title={title}
            time={(sample) => sample[name]}
            estimate={result.metrics[name]}
          />
        ))}
      </div>
    </Card>
  );
}
