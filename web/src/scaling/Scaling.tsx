import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Metric } from "../api/types";
import { LineChart } from "../charts/LineChart";
import { Card } from "../components/Card";
import { Select } from "../components/Select";
import { useResource } from "../hooks/useResource";
import { metricNamed, titleOf } from "../metrics";
import type { Row } from "../results/rows";
import type { Params } from "../route";
import { useSite } from "../site";
import { rowsFor, scalingChart, throughputChart } from "./curves";
import { leftOutNotes, whyLeftOut } from "./leftOut";
import { fetchPredictions } from "./roofline";
import { narrowedTo, rowsIn, type Sweep, sweepsOf } from "./sweeps";

const RATES = ["tokens_per_s", "prompt_tokens_per_s"];
const PLOTTED = [
  "latency_ms",
  "ttft_ms",
  "tpot_ms",
  ...RATES,
  "speedup",
  "peak_device_bytes",
  "peak_host_bytes",
];

interface Props {
  run: string;
  all: Row[];
  /** Those that the page's filters leave. */
  wanted: Row[];
  query: URLSearchParams;
  onChoose: (changes: Params) => void;
}

function metricsOf(sweep: Sweep, described: Metric[]): Metric[] {
  return PLOTTED.map((name) => metricNamed(described, name)).filter((metric) =>
    rowsFor(sweep, metric).some((row) => !whyLeftOut(row, [metric])),
  );
}

export function Scaling({ run, all, wanted, query, onChoose }: Props): JSX.Element | null {
  const described = useSite().metrics;
  const every = useMemo(() => sweepsOf(all), [all]);
  const sweeps = narrowedTo(every, wanted);
  const sweep =
    sweeps.find(({ name }) => name === query.get("sweep")) ??
    sweeps.find((one) => metricsOf(one, described).length > 0) ??
    sweeps[0];
  // Of the whole sweep, so that typing a search does not ask again.
  const series = every
    .filter(({ name }) => name === sweep?.name)
    .flatMap(rowsIn)
    .flatMap((row) => (row.result && !whyLeftOut(row, []) ? row.result.series_id : []));
  const predictions = useResource({ run, series: series.join() }, fetchPredictions);
  if (!sweep) return null;

  const metrics = metricsOf(sweep, described);
  const metric = metrics.find(({ name }) => name === query.get("plot")) ?? metrics[0];
  const latency = metrics.find(({ name }) => name === "latency_ms");
  const rate = metrics.find(({ name }) => RATES.includes(name));
  // Another run has the same series, with other predictions.
  const predicted = (!predictions.loading && predictions.data) || new Map();
  const scaling = metric && scalingChart(run, sweep, metric, predicted);
  if (predictions.error) scaling?.notes.push("The roofline could not be loaded.");
  const throughput =
    sweep.size === "batch_size" && latency && rate && throughputChart(run, sweep, latency, rate);
  const choose = (changes: Params): void => onChoose({ offset: query.get("offset"), ...changes });
  const controls = (
    <>
      {sweeps.length > 1 && (
        <Select
          label="Sweep"
          value={sweep.name}
          options={sweeps.map(({ name }) => name)}
          onChange={(name) => choose({ sweep: name })}
        />
      )}
      {metric && (
        <Select
          label="Plot"
          value={metric.name}
          options={metrics.map((one) => [one.name, titleOf(one)])}
          onChange={(plot) => choose({ plot })}
        />
      )}
    </>
  );
  const file = `${run} ${rowsIn(sweep)[0]?.case.model}`;
  return (
    <Card title="Scaling" note={sweep.subject} controls={controls}>
      <div class="columns line-charts" aria-busy={predictions.loading ? "true" : "false"}>
        {scaling ? (
          <LineChart chart={scaling} file={file} />
        ) : (
          <p class="muted">
            Nothing to draw. {leftOutNotes(rowsIn(sweep), [metricNamed(described, "latency_ms")])}
          </p>
        )}
        {throughput && <LineChart chart={throughput} file={file} />}
      </div>
    </Card>
  );
}
