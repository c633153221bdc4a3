import type { JSX } from "preact";
import type { Metric } from "../api/types";
import { Command } from "../components/Command";
import { type Fact, Facts } from "../components/Facts";
import { accuracyFacts, caseFacts, intervalFacts, samplingFacts } from "./detailFacts";
import { deviceFacts } from "./deviceFacts";
import { outcomeOf, type Row } from "./rows";

const MISSING_MESSAGE = "This case was planned, but the run has no result for it.";

function FactGroup({ title, facts }: { title: string; facts: Fact[] }): JSX.Element | null {
  if (facts.every(([, value]) => value == null)) return null;
  return (
    <section>
      <h2>{title}</h2>
      <Facts layout="rows" facts={facts} />
    </section>
  );
}

export function RowDetail({ row, metrics }: { row: Row; metrics: Metric[] }): JSX.Element {
  const { result } = row;
  const message = result ? result.message : MISSING_MESSAGE;
  return (
    <div class="detail">
      {message && <p class={`message message-${outcomeOf(row)}`}>{message}</p>}
      {result?.warnings.map((warning) => (
        <p key={warning} class="message message-warning">
          <strong>Warning:</strong> {warning}
        </p>
      ))}
      <div class="fact-groups">
        {result?.accuracy && <FactGroup title="Accuracy" facts={accuracyFacts(result.accuracy)} />}
        {result && <FactGroup title="Sampling" facts={samplingFacts(result)} />}
        {result && <FactGroup title="95% intervals" facts={intervalFacts(result, metrics)} />}
        {result && <FactGroup title="Device" facts={deviceFacts(result, metrics)} />}
        <FactGroup title="Case" facts={caseFacts(row)} />
      </div>
      {result?.log && (
        <section>
          <h2>Log</h2>
          <pre>{result.log}</pre>
        </section>
      )}
      {result?.command && (
        <section>
          <h2>Repeat this case</h2>
          <Command text={result.command} />
        </section>
      )}
    </div>
  );
}
