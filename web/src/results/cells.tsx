import type { JSX } from "preact";
import type { Metric, Series } from "../api/types";
import { Dash } from "../components/Dash";
import { Caveats, Outcome } from "../components/Outcome";
import { formatCount, formatInterval, formatSettings, formatValue, known } from "../format";
import { estimateOf, isBaseline, outcomeOf, type Row } from "./rows";

const VERDICT_MEANINGS: Record<string, string> = {
  PASS: "Passed, as expected",
  XFAIL: "Did not pass, as expected",
  FAIL: "Did not pass, and this status was not expected",
  IMPROVED: "Passed, but the expected results say it does not",
  MISSING_EXPECTED: "The expected results do not list this case",
  PASS_BUT_FLAKY: "Passed, but is known to be flaky",
  FAIL_BUT_FLAKY: "Did not pass, but is known to be flaky",
};

export function ModelMarks({ of }: { of: Pick<Series, "weights" | "config"> }): JSX.Element {
  const overrides = formatSettings(of.config);
  return (
    <span class="marks">
      {of.weights === "random" && <span class="tag tag-caution">random weights</span>}
      {overrides && (
        <span class="tag tag-caution overrides" title={overrides}>
          config: {overrides}
        </span>
      )}
    </span>
  );
}

export function StatusCell({ row }: { row: Pick<Row, "result"> }): JSX.Element {
  const { status = "missing", verdict, message, ab_verdict, warnings = [] } = row.result ?? {};
  return (
    <>
      <span title={message ?? undefined}>
        <Outcome kind={outcomeOf(row)}>{status}</Outcome>
      </span>{" "}
      {verdict && (
        <span class="tag" title={VERDICT_MEANINGS[verdict]}>
          {verdict}
        </span>
      )}{" "}
      <Caveats of={row.result?.caveats ?? []} />{" "}
      {ab_verdict && <span class="tag">B: {ab_verdict.replace("_", " ")}</span>}{" "}
      {warnings.length > 0 && (
        <span class="tag tag-caution" title={warnings.join("\n")}>
          {formatCount(warnings.length, "warning")}
        </span>
      )}
    </>
  );
}

interface MetricProps {
  row: Row;
  metric: Metric;
}

export function SpeedupCell({
  row,
  metric,
  namesBaseline,
}: MetricProps & { namesBaseline: boolean }): JSX.Element {
  if (isBaseline(row)) return <span class="muted">baseline</span>;
  const speedup = estimateOf(row, metric.name);
  if (!speedup) return <Dash />;
  return (
    <>
      <strong>{formatValue(speedup.value, metric.unit)}</strong>{" "}
      <span class="muted hint">{formatInterval(speedup, metric.unit) ?? "no interval"}</span>
      {namesBaseline && known(row.case.baseline) && <small>vs {row.case.baseline}</small>}
    </>
  );
}

export function MetricCell({ row, metric }: MetricProps): JSX.Element {
  const estimate = estimateOf(row, metric.name);
  if (!estimate) return <Dash />;
  const interval = formatInterval(estimate, metric.unit);
  return (
    <span title={interval ? `95% interval ${interval}` : undefined}>
      {formatValue(estimate.value, metric.unit)}
    </span>
  );
}
