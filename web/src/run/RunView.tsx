import type { JSX } from "preact";
import { useCallback } from "preact/hooks";
import { ApiError, fetchMetrics, fetchRun } from "../api/client";
import { LoadFailure } from "../components/LoadFailure";
import { Notice } from "../components/Notice";
import { useResource } from "../hooks/useResource";
import { ResultsTable } from "../results/ResultsTable";
import { rowsOf } from "../results/rows";
import type { Sort } from "../results/sort";
import { RunFacts } from "./RunFacts";
import { Tally } from "./Tally";

interface Props {
  id: string;
  sort: Sort | null;
  onSort: (sort: Sort) => void;
  onRetry: () => void;
}

function UnknownRun({ id }: { id: string }): JSX.Element {
  return (
    <Notice title="No such run" alert>
      <p>
        This server has no run named <code>{id}</code>. It may have been pruned, or stored in
        another database.
      </p>
      <a href="./">Show the latest run</a>
    </Notice>
  );
}

export function RunView({ id, sort, onSort, onRetry }: Props): JSX.Element {
  const run = useResource(useCallback(() => fetchRun(id), [id]));
  const metrics = useResource(fetchMetrics);

  if (run.error instanceof ApiError && run.error.status === 404) return <UnknownRun id={id} />;
  const error = run.error ?? metrics.error;
  if (error) return <LoadFailure error={error} onRetry={onRetry} />;
  if (!run.data || !metrics.data) return <p class="loading">Loading…</p>;

  const rows = rowsOf(run.data);
  return (
    <>
      <div class="run-heading">
        <h1>{run.data.id}</h1>
        <Tally summary={run.data.summary} />
      </div>
      <RunFacts run={run.data} />
      {rows.length > 0 ? (
        <ResultsTable rows={rows} metrics={metrics.data} sort={sort} onSort={onSort} />
      ) : (
        <p>This run has no cases.</p>
      )}
    </>
  );
}
