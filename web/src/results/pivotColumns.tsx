import type { JSX } from "preact";
import type { Metric } from "../api/types";
import { Dash } from "../components/Dash";
import { Outcome } from "../components/Outcome";
import { formatInterval, formatQuantity, known } from "../format";
import { caseLink } from "../links";
import { isSpeedup, titleOf } from "../metrics";
import { identityColumn, modelColumn } from "./columns";
import type { Identity } from "./identity";
import { figureOf, type PivotRow } from "./pivot";
import { isBaseline, outcomeOf } from "./rows";
import type { SortedColumn } from "./SortedTable";

interface CellProps {
  runId: string;
  group: PivotRow;
  column: string;
  metric: Metric;
}

/** Speedups over different baselines are on no one scale, and get no bars. */
function barWidth({ cells }: PivotRow, metric: Metric, value: number): number | null {
  const measured = [...cells.values()].filter((row) => figureOf(row, metric));
  const baselines = new Set(measured.map((row) => row.case.baseline));
  if (isSpeedup(metric) && baselines.size > 1) return null;
  const largest = Math.max(...measured.map((row) => figureOf(row, metric)?.value ?? 0));
  return largest > 0 ? (100 * value) / largest : 0;
}

function PivotCell({ runId, group, column, metric }: CellProps): JSX.Element {
  const row = group.cells.get(column);
  if (!row) return <Dash />;
  if (!row.result) return <Outcome kind="missing">missing</Outcome>;
  const { status, verdict, fails_gate, caveats, series_id } = row.result;
  const figure = figureOf(row, metric);
  const width = figure && barWidth(group, metric, figure.value);
  const instead =
    isSpeedup(metric) && isBaseline(row) && status === "pass" ? (
      <span class="muted">baseline</span>
    ) : (
      <Outcome kind={outcomeOf(row)}>{status}</Outcome>
    );
  return (
    <a class="pivot-cell" href={caseLink(row.otherRun ?? runId, series_id)}>
      {figure ? (
        <>
          <strong>{formatQuantity(figure.value, metric.unit)}</strong>{" "}
          <span class="muted">{formatInterval(figure, metric.unit)}</span>
          {isSpeedup(metric) && known(row.case.baseline) && <small>vs {row.case.baseline}</small>}
        </>
      ) : (
        instead
      )}
      {fails_gate && verdict && (
        <small>
          <Outcome kind="newly_failing">{verdict}</Outcome>
        </small>
      )}
      {caveats.length > 0 && <small>{caveats.join(", ")}</small>}
      {width !== null && <span class="bar" style={{ width: `${width}%` }} />}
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
      sortValue: (group) => figureOf(group.cells.get(name), metric)?.value ?? null,
      cell: (group) => <PivotCell runId={runId} group={group} column={name} metric={metric} />,
    }),
  );
  return [...shared, ...spread];
}
