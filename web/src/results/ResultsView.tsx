import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Metric, RunMark, RunTable } from "../api/types";
import { Facts } from "../components/Facts";
import { Search } from "../components/Search";
import { Select } from "../components/Select";
import { formatCount, formatWhole } from "../format";
import { metricNamed, metricsMeasured, titleOf } from "../metrics";
import { REPORT } from "../report";
import { hrefWith, type Params, update } from "../route";
import { Scaling } from "../scaling/Scaling";
import { useSite } from "../site";
import { columnsFor } from "./columns";
import { csvOf, csvOfPivot, downloadCsv } from "./csv";
import { FILTER_FIELDS, filtered, NO_FILTER } from "./filter";
import { splitIdentity } from "./identity";
import { type Axis, fieldsAlong, isAxis, narrowed, pivotOf } from "./pivot";
import { pivotColumns } from "./pivotColumns";
import { RunPicker } from "./RunPicker";
import { rowsOf } from "./rows";
import { SortedTable } from "./SortedTable";
import { sortedAs, sortFromQuery } from "./sort";
import { useOtherDevices } from "./useOtherDevices";

/** Naming the run keeps a shared link on these rows after newer runs arrive. */
export function pinned(run: RunMark): Params {
  return REPORT ? {} : { page: "results", run: run.id };
}

/** The latencies of two modes are of different work, so their speedups come first. */
function pivotMetric(axis: Axis, measured: Metric[], chosen: string | null): Metric {
  const wanted = [chosen, axis === "mode" ? "speedup" : null, "latency_ms"];
  const name = wanted.find((one) => measured.some((metric) => metric.name === one));
  return metricNamed(measured, name ?? measured[0]?.name ?? "Status");
}

export function ResultsView({
  table,
  query,
}: {
  table: RunTable;
  query: URLSearchParams;
}): JSX.Element {
  const { metrics, runs } = useSite();
  const { run } = table;
  const all = useMemo(() => rowsOf(table), [table]);
  const measured = useMemo(() => metricsMeasured(metrics, table.results), [metrics, table]);
  const pivotName = query.get("pivot");
  const axis = isAxis(pivotName) ? pivotName : null;
  const hasOtherRuns = !REPORT && runs > 1;
  const canBorrow = hasOtherRuns && axis === "device";
  const others = useOtherDevices(all, canBorrow ? query.get("beside") : null);
  if (all.length === 0) return <p class="card empty">This run has no cases.</p>;

  const keep = pinned(run);
  const set = (changes: Params): void => update({ ...keep, ...changes });
  const rows = filtered(all, query);
  const metric = axis && pivotMetric(axis, measured, query.get("metric"));
  // From every row, so that the columns stay put while a search is typed.
  const identity = splitIdentity(
    [...all, ...others.rows].map((row) => row.case),
    axis ? fieldsAlong(axis) : [],
  );
  const everyMetric = query.get("columns") === "all";
  const columns = columnsFor(
    run.id,
    identity,
    measured.filter(({ detail }) => everyMetric || !detail),
  );
  const menus = FILTER_FIELDS.map((field) => ({
    ...field,
    values: [...new Set(all.map((row) => row.case[field.key]))],
  })).filter(({ key, values }) => values.length > 1 || query.get(key));
  const axes = FILTER_FIELDS.map(({ key }) => key).filter(
    (key) => menus.some((menu) => menu.key === key) || (key === "device" && hasOtherRuns),
  );

  const sort = sortFromQuery(query);
  const pivot =
    axis &&
    narrowed(pivotOf([...all, ...others.rows], axis), [...rows, ...filtered(others.rows, query)]);
  const spread = pivot && metric ? pivotColumns(run.id, identity, pivot.columns, metric) : [];
  const download = (): void =>
    downloadCsv(
      run.id,
      pivot && metric
        ? csvOfPivot(run, { ...pivot, rows: sortedAs(pivot.rows, spread, sort) }, axis, metric)
        : csvOf(run, sortedAs(rows, columns, sort), measured),
    );
  const drawTable = (): JSX.Element => {
    if ((pivot?.rows ?? rows).length === 0) {
      return (
        <p class="card empty">
          No case matches. <a href={hrefWith({ ...keep, ...NO_FILTER })}>Clear the filters</a>
        </p>
      );
    }
    if (!pivot) return <SortedTable items={rows} columns={columns} query={query} keep={keep} />;
    return <SortedTable items={pivot.rows} columns={spread} query={query} keep={keep} />;
  };
  return (
    <>
      <div class="controls toolbar">
        <Search
          label="Search cases"
          value={query.get("q") ?? ""}
          onChange={(q) => update({ ...keep, q }, "replace")}
        />
        {menus.map(({ key, label, values }) => (
          <Select
            key={key}
            label={label}
            value={query.get(key)}
            options={values}
            none="All"
            onChange={(value) => set({ [key]: value })}
          />
        ))}
        <span class="spacer" />
        {(axes.length > 0 || axis) && (
          <Select
            label="Pivot"
            value={axis}
            options={axes.map((key) => [key, `by ${key}`])}
            none="None"
            onChange={(pivot) => set({ pivot })}
          />
        )}
        {canBorrow && (
          <RunPicker
            label="Beside"
            value={query.get("beside")}
            none="No other run"
            onChange={(beside) => set({ beside })}
          />
        )}
        {metric && measured.length > 0 && (
          <Select
            label="Metric"
            value={metric.name}
            options={measured.map((one) => [one.name, titleOf(one)])}
            onChange={(name) => set({ metric: name })}
          />
        )}
        {!axis && measured.some(({ detail }) => detail) && (
          <Select
            label="Columns"
            value={everyMetric ? "all" : null}
            options={[["all", "All"]]}
            none="Main"
            onChange={(value) => set({ columns: value })}
          />
        )}
        <button type="button" class="button" onClick={download}>
          Download CSV
        </button>
      </div>
      <Scaling run={run.id} all={all} wanted={rows} query={query} onChoose={set} />
      <section class="shared" aria-label="Settings of every case">
        <strong role="status">
          {rows.length < all.length && `${formatWhole(rows.length)} of `}
          {formatCount(all.length, "case")}
        </strong>
        <Facts layout="inline" facts={identity.shared} />
        {identity.allRandom && <span class="tag tag-caution">random weights</span>}
        {others.note && <span class="tag tag-caution">{others.note}</span>}
      </section>
      {drawTable()}
    </>
  );
}
