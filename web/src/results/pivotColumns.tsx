import type { JSX } from "preact";
import type { Metric } from "../api/types";
import { Dash } from "../components/Dash";
import { Outcome } from "../components/Outcome";
import { formatInterval, formatQuantity } from "../format";
import { caseLink } from "../links";
import { titleOf } from "../metrics";
import { identityColumn, modelColumn } from "./columns";
import type { Identity } from "./identity";
import type { PivotRow } from "./pivot";
import { estimateOf, isBaseline, outcomeOf, type Row } from "./rows";
import type { SortedColumn } from "./SortedTable";

/** The speed of a wrong answer is not put beside the others. */
function figureOf(row: Row | undefined, metric: Metric): number | null {
  if (row?.result?.status !== "pass") return null;
  if (metric.name === "speedup" && isBaseline(row)) return null;
  return estimateOf(row, metric.name)?.value ?? null;
}

interface CellProps {
  runId: string;
  group: PivotRow;
  column: string;
  metric: Metric;
}

function PivotCell({ runId, group, column, metric }: CellProps): JSX.Element {
  const row = group.cells.get(column);
  if (!row) return <Dash />;
  if (!row.result) return <Outcome kind="missing">missing</Outcome>;
  const value = figureOf(row, metric);
  const link = caseLink(row.otherRun ?? runId, row.result.series_id);
  if (value === null) {
    const isOwnBaseline =
      metric.name === "speedup" && isBaseline(row) && outcomeOf(row) === "passed";
    return (
      <a class="pivot-cell" href={link}>
        {isOwnBaseline ? (
          <span class="muted">baseline</span>
        ) : (
          <Outcome kind={outcomeOf(row)}>{row.result.status}</Outcome>
        )}
      </a>
    );
  }
  const largest = Math.max(
    ...[...group.cells.values()].map((other) => figureOf(other, metric) ?? 0),
  );
  return (
    <a class="pivot-cell" href={link}>
      <strong>{formatQuantity(value, metric.unit)}</strong>{" "}
      <span class="muted">{formatInterval(estimateOf(row, metric.name) ?? {}, metric.unit)}</span>
      {row.result.caveats.length > 0 && <small>{row.result.caveats.join(", ")}</small>}
      <span class="bar" style={{ width: `${largest > 0 ? (100 * value) / largest : 0}%` }} />
    </a>
  );
}

export function pivotColumns(
  runId: string,
  identity: Identity,
  names: string[],
  metric: Metric,
): SortedColumn<PivotRow>[] {
  const shared = [modelColumn(null, identity), ...identity.columns.map(identityColumn)].map(
    (column): SortedColumn<PivotRow> => ({
      ...column,
      sortValue: (group) => column.sortValue(group.first),
      cell: (group) => column.cell(group.first),
    }),
  );
  const spread = names.map(
    (name): SortedColumn<PivotRow> => ({
      key: `at:${name}`,
      label: name,
      note: titleOf(metric),
      firstDirection: metric.better === "lower" ? "asc" : "desc",
      sortValue: (group) => figureOf(group.cells.get(name), metric),
      cell: (group) => <PivotCell runId={runId} group={group} column={name} metric={metric} />,
    }),
  );
  return [...shared, ...spread];
}
