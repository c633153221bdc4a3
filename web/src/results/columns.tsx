import type { ComponentChildren } from "preact";
import type { Metric } from "../api/types";
import type { OutcomeKind } from "../components/Outcome";
import { unitLabel } from "../format";
import { Dash, MetricCell, SpeedupCell, StatusCell } from "./cells";
import type { IdentityField } from "./identity";
import { estimateOf, isBaseline, outcomeOf, type Row } from "./rows";
import type { Direction, SortValue } from "./sort";

export interface Heading {
  key: string;
  label: string;
  note?: string;
  numeric?: boolean;
  /** The order that the first click gives. */
  firstDirection: Direction;
  sortValue: (row: Row) => SortValue;
}

export interface Column extends Heading {
  cell: (row: Row) => ComponentChildren;
}

/** Has no `cell`, since the model is each row's header and the button that expands it. */
export const MODEL_HEADING: Heading = {
  key: "model",
  label: "Model",
  firstDirection: "asc",
  sortValue: (row) => row.case.model,
};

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

function identityColumn({ key, label, numeric, value }: IdentityField): Column {
  return {
    key,
    label,
    numeric,
    firstDirection: "asc",
    sortValue: (row) => value(row.case),
    cell: (row) => value(row.case) ?? <Dash />,
  };
}

function metricColumn(metric: Metric): Column {
  return {
    key: metric.name,
    label: metric.label,
    note: unitLabel(metric.unit),
    numeric: true,
    firstDirection: metric.better === "lower" ? "asc" : "desc",
    sortValue: (row) => estimateOf(row, metric.name)?.value ?? null,
    cell: (row) => <MetricCell row={row} metric={metric} />,
  };
}

function speedupColumn(metric: Metric): Column {
  const column = metricColumn(metric);
  return {
    ...column,
    note: "95% interval",
    sortValue: (row) => (isBaseline(row) ? null : column.sortValue(row)),
    cell: (row) => <SpeedupCell row={row} metric={metric} />,
  };
}

/** The columns that follow the model. */
export function columnsFor(rows: Row[], fields: IdentityField[], metrics: Metric[]): Column[] {
  const measured = metrics.flatMap((metric) => {
    if (metric.name === "speedup") return [speedupColumn(metric)];
    if (metric.detail) return [];
    return rows.some((row) => estimateOf(row, metric.name)) ? [metricColumn(metric)] : [];
  });
  return [...fields.map(identityColumn), STATUS_COLUMN, ...measured];
}
