import type { JSX } from "preact";
import { fetchCase } from "../api/client";
import type { CaseReply, Metric, Result } from "../api/types";
import { Causes } from "../causes/Causes";
import { Card } from "../components/Card";
import { Command } from "../components/Command";
import { type Fact, Facts, hasValue } from "../components/Facts";
import { Page, PageHeading, type PageProps } from "../components/Page";
import { describeSeries } from "../components/SeriesName";
import { type Tile, Tiles } from "../components/Tiles";
import { formatInterval, formatQuantity, formatTime, known, knownCommit } from "../format";
import { useResource } from "../hooks/useResource";
import { historyLink, resultsLink } from "../links";
import { isSpeedup, metricsMeasured, titleOf } from "../metrics";
import { REPORT } from "../report";
import { ModelMarks, StatusCell } from "../results/cells";
import { isBaseline, outcomeOf } from "../results/rows";
import { href } from "../route";
import { useSite } from "../site";
import { CheckedTensors } from "./CheckedTensors";
import { accuracyFacts, caseFacts, memoryFacts, rooflineFacts, samplingFacts } from "./caseFacts";
import { deviceFacts } from "./deviceFacts";
import { GraphBreaks } from "./GraphBreaks";
import { Log } from "./Log";
import { MemoryLedger } from "./MemoryLedger";
import { Operators } from "./Operators";
import { SampleDistribution, TokenLatency, TrainingPhases } from "./SampleCharts";
import { TokenTimes } from "./TokenTimes";

function FactCard({ title, facts }: { title: string; facts: Fact[] }): JSX.Element | null {
  if (!facts.some(hasValue)) return null;
  return (
    <Card title={title}>
      <div class="card-body">
        <Facts layout="rows" facts={facts} />
      </div>
    </Card>
  );
}

function tileOf(result: Result, metric: Metric): Tile {
  const estimate = result.metrics[metric.name];
  const against = isSpeedup(metric) && known(result.baseline) ? ` vs ${result.baseline}` : "";
  return {
    label: titleOf(metric) + against,
    value: formatQuantity(estimate?.value ?? null, metric.unit),
    note: estimate && formatInterval(estimate, metric.unit),
  };
}

/** The runner's path to the program is seldom the reader's. */
function withoutFolder(command: string): string {
  return command.replace(/^(?:'[^']*\/torchgauge'|[^\s']*\/torchgauge)(?= )/, "torchgauge");
}

function CaseView({ run, result, pruned }: CaseReply): JSX.Element {
  const measured = metricsMeasured(useSite().metrics, [result]).filter(
    ({ name }) => name !== "speedup" || !isBaseline({ case: result, result }),
  );
  const compiling = measured.filter(({ name, detail }) => detail && name.startsWith("compile_"));
  const running = measured.filter((metric) => !compiling.includes(metric));
  const memory = running.filter(({ unit }) => unit === "bytes");
  const rest = running.filter(({ unit }) => unit !== "bytes");
  const headline = rest.filter(({ detail, unit }) => !detail && unit !== "count");
  const others = rest.filter((metric) => !headline.includes(metric));
  const factOf = (metric: Metric): Fact => {
    const { label, value, note } = tileOf(result, metric);
    return [label, `${value} ${note ?? ""}`];
  };
  const remainders =
    REPORT || !result.metrics.unexplained_bytes
      ? undefined
      : historyLink(result.series_id, run.branch, "unexplained_bytes", run.id);
  return (
    <>
      <PageHeading title={result.model} note={describeSeries(result)}>
        {!REPORT && (
          <a class="button" href={historyLink(result.series_id, run.branch, undefined, run.id)}>
            Show its history
          </a>
        )}
      </PageHeading>
      <div class="case-facts">
        <Facts
          layout="stacked"
          facts={[
            ["Status", <StatusCell key="status" row={{ result }} />],
            [
              "Run",
              <a key="run" href={REPORT ? href({}) : resultsLink(run.id)}>
                {run.id}
              </a>,
            ],
            ["Started", formatTime(run.started_at)],
            ["Commit", knownCommit(run.commit)],
            ["Branch", run.branch],
            ["torch", run.versions.torch],
          ]}
        />
        <ModelMarks of={result} />
      </div>
      {result.message && (
        <p class={`message verbatim message-${outcomeOf({ result })}`}>{result.message}</p>
      )}
      {result.disturbed && (
        <p class="message verbatim message-warning">
          <strong>Disturbed, and so in no history:</strong> {result.disturbed}
        </p>
      )}
      {result.warnings.map((warning) => (
        <p key={warning} class="message verbatim message-warning">
          <strong>Warning:</strong> {warning}
        </p>
      ))}
      {pruned && (
        <p class="message">
          This run was pruned: its raw samples, logs and operators are gone, and its figures are
          kept.
        </p>
      )}
      {headline.length > 0 && (
        <Tiles label="Figures" tiles={headline.map((metric) => tileOf(result, metric))} />
      )}
      {result.log && (
        <Card title="Log" note="the last that the process printed">
          <Log text={result.log} />
        </Card>
      )}
      {result.samples.length > 0 && (
        <div class="columns">
          <SampleDistribution result={result} />
          <TokenLatency result={result} />
          <TrainingPhases result={result} />
        </div>
      )}
      <TokenTimes run={run.id} result={result} />
      {result.explanation && (result.explanation.message || result.explanation.base_ms) && (
        <Card title={result.explanation.message ? "Why it is wrong" : "What differs from A"}>
          <Causes of={result.explanation} most={10} />
        </Card>
      )}
      {result.operators.length > 0 && <Operators operators={result.operators} />}
      {result.tensor_accuracy && <CheckedTensors accuracy={result.tensor_accuracy} />}
      {result.break_reasons.length > 0 && <GraphBreaks breaks={result.break_reasons} />}
      {result.ledger && <MemoryLedger ledger={result.ledger} history={remainders} />}
      {result.command && (
        <Card title="Repeat this case">
          <div class="card-body">
            <Command text={withoutFolder(result.command)} />
          </div>
        </Card>
      )}
      <div class="fact-cards">
        {result.accuracy && <FactCard title="Accuracy" facts={accuracyFacts(result.accuracy)} />}
        <FactCard title="Memory" facts={memoryFacts(result, memory)} />
        <FactCard title="Compiling" facts={compiling.map(factOf)} />
        <FactCard title="Roofline" facts={rooflineFacts(result)} />
        <FactCard title="Sampling" facts={samplingFacts(result)} />
        <FactCard title="Device" facts={deviceFacts(result)} />
        <FactCard title="Other metrics" facts={others.map(factOf)} />
        <FactCard title="Settings" facts={caseFacts(result)} />
      </div>
    </>
  );
}

export function CasePage({ query }: PageProps): JSX.Element {
  const run = query.get("run");
  const resource = useResource({ run, series: query.get("series") }, fetchCase);
  const advice = <a href={href({ page: "results", run })}>Choose a case from the run's results</a>;
  return (
    <Page title={resource.data?.result.model ?? "Case"} resource={resource} advice={advice}>
      {(reply) => <CaseView {...reply} />}
    </Page>
  );
}
