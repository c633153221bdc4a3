import type { Metric } from "../api/types";
import { Dash } from "../components/Dash";
import type { OutcomeKind } from "../components/Outcome";
import { dotted, formatQuantity } from "../format";
import { caseLink } from "../links";
import { unitNote } from "../metrics";
import { MetricCell, ModelMarks, SpeedupCell, StatusCell } from "./cells";
import { type Identity, type IdentityField, summaryOf } from "./identity";
import { figureOf } from "./pivot";
import { estimateOf, isBaseline, outcomeOf, type Row } from "./rows";
import type { SortedColumn } from "./SortedTable";

type Column = SortedColumn<Row>;

/** With a run, each model leads to its case. */
export function modelColumn(runId: string | null, { allRandom, columns }: Identity): Column {
  return {
    key: "model",
    label: "Model",
    firstDirection: "asc",
    sortValue: (row) => row.case.model,
    cell: ({ case: of, result }) => (
      <>
        {result && runId !== null ? (
          <a class="model" href={caseLink(runId, result.series_id)}>
            {of.model}
          </a>
        ) : (
          <span class="model">{of.model}</span>
        )}
        <small class="narrow-only">{summaryOf(of, columns)}</small>
        <ModelMarks of={allRandom ? { ...of, weights: "" } : of} />
      </>
    ),
  };
}

const WORST_FIRST: OutcomeKind[] = [
  "newly_failing",
  "missing",
  "known_failing",
  "skipped",
  "passed",
];

const STATUS_COLUMN: Column = {
  key: "status",
  label: "Status",
  firstDirection: "asc",
  sortValue: (row) => WORST_FIRST.indexOf(outcomeOf(row)),
  cell: (row) => <StatusCell row={row} />,
};

export function identityColumn({ key, label, numeric, value }: IdentityField): Column {
  return {
    key,
    label,
    numeric,
    wideOnly: true,
    firstDirection: "asc",
    sortValue: (row) => value(row.case),
    cell: (row) => value(row.case) ?? <Dash />,
  };
}

function metricColumn(metric: Metric): Column {
  return {
    key: metric.name,
    label: metric.label,
    note: unitNote(metric),
    numeric: true,
    firstDirection: metric.better === "lower" ? "asc" : "desc",
    sortValue: (row) => estimateOf(row, metric.name)?.value ?? null,
    cell: (row) => <MetricCell row={row} metric={metric} />,
  };
}

function speedupColumn(metric: Metric, baseline: string | null): Column {
  const column = metricColumn(metric);
  return {
    ...column,
    note: baseline ? `vs ${baseline}, 95% interval` : "95% interval",
    sortValue: (row) => (isBaseline(row) ? null : column.sortValue(row)),
    cell: (row) => <SpeedupCell row={row} metric={metric} namesBaseline={!baseline} />,
  };
}

/** On a phone the figures' own columns are off the screen, so the first of them go under the model. */
function withFigures(column: Column, metrics: Metric[]): Column {
  const figuresOf = (row: Row): string[] =>
    metrics.flatMap((metric) => {
      const figure = figureOf(row, metric);
      return figure ? `${metric.label} ${formatQuantity(figure.value, metric.unit)}` : [];
    });
  return {
    ...column,
    cell: (row) => (
      <>
        {column.cell(row)}
        <strong class="narrow-only figures">{dotted(figuresOf(row).slice(0, 2))}</strong>
      </>
    ),
  };
}

export function columnsFor(runId: string, identity: Identity, metrics: Metric[]): Column[] {
  const measured = metrics.map((metric) =>
    metric.name === "speedup" ? speedupColumn(metric, identity.baseline) : metricColumn(metric),
  );
  return [
    withFigures(modelColumn(runId, identity), metrics),
    ...identity.columns.map(identityColumn),
    STATUS_COLUMN,
    ...measured,
  ];
}
