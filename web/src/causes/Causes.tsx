import type { JSX } from "preact";
import type { ExplainedOperator, Explanation } from "../api/types";
import { type Fact, Facts } from "../components/Facts";
import { Table, type TableColumn } from "../components/Table";
import { DASH, formatChange, formatQuantity, formatValue, formatWhole } from "../format";
import { DifferenceBar, differenceOf, reachOf } from "./DifferenceBar";
import { OperatorName } from "./OperatorName";

const signed = (ms: number): string => (ms < 0 ? "−" : "+") + formatValue(Math.abs(ms), "ms");

function callsOf({ kind, base_calls, head_calls }: ExplainedOperator): string {
  if (kind === "host") return DASH;
  const counts = new Set([base_calls ?? head_calls, head_calls].map(formatWhole));
  return [...counts].join(" → ");
}

function columnsFor(rows: ExplainedOperator[]): TableColumn<ExplainedOperator>[] {
  const reach = reachOf(rows);
  return [
    { label: "Operator", kind: "name", cell: (row) => <OperatorName of={row} /> },
    { label: "Calls", kind: "numeric", cell: callsOf },
    {
      label: "Base",
      note: "ms",
      kind: "numeric",
      cell: ({ base_ms }) => formatValue(base_ms ?? 0, "ms"),
    },
    { label: "Change", note: "ms", kind: "numeric", cell: (row) => signed(differenceOf(row)) },
    {
      label: "Interval",
      kind: "numeric",
      cell: ({ low_ms, high_ms }) =>
        low_ms === null || high_ms === null ? DASH : `[${signed(low_ms)}, ${signed(high_ms)}]`,
    },
    { label: "Faster or slower", cell: (row) => <DifferenceBar row={row} reach={reach} /> },
    { label: "Finding", cell: ({ is_cause }) => (is_cause ? <strong>cause</strong> : DASH) },
  ];
}

function summaryOf({ base_ms, head_ms, explained_percent, operators }: Explanation): string {
  const change = `${formatQuantity(base_ms, "ms")} → ${formatQuantity(head_ms, "ms")} (${formatChange((head_ms ?? 0) / (base_ms || 1))}).`;
  if (explained_percent !== null)
    return `${change} The causes account for ${formatWhole(explained_percent)}% of that.`;
  return operators[0]?.low_ms === null
    ? `${change} There are too few runs to know the noise.`
    : `${change} No operator stands out from the noise.`;
}

function factsOf(explanation: Explanation, rows: ExplainedOperator[]): Fact[] {
  const listed = (names: string[]): string | null => names.join("; ") || null;
  return [
    ["Stage", explanation.stage],
    ["Subsystem", explanation.subsystem],
    ["Module", explanation.module],
    ["Script", explanation.script],
    ["Appeared", listed(rows.flatMap(({ appeared }) => appeared))],
    ["Went", listed(rows.flatMap(({ went }) => went))],
    ["New fallbacks", listed(explanation.new_fallbacks)],
    [
      "New graph breaks",
      listed(
        explanation.new_graph_breaks.map(
          ({ reason, file, line }) => reason.split("\n", 1) + (file ? `, at ${file}:${line}` : ""),
        ),
      ),
    ],
  ];
}

/** What changed a time, or made a result wrong. */
export function Causes({ of, most }: { of: Explanation; most: number }): JSX.Element {
  const rows = of.base_ms === null ? [] : of.operators.slice(0, most);
  const facts = factsOf(of, rows).filter(([, value]) => value);
  return (
    <>
      <p class="card-body">{rows.length > 0 ? summaryOf(of) : of.message}</p>
      {rows.length > 0 && <Table label="Causes" items={rows} columns={columnsFor(rows)} />}
      {facts.length > 0 && (
        <div class="card-body">
          <Facts layout="rows" facts={facts} />
        </div>
      )}
      {of.code_diff && (
        <details class="card-body">
          <summary>The top kernel's code</summary>
          <pre class="code-diff">{of.code_diff}</pre>
        </details>
      )}
    </>
  );
}
