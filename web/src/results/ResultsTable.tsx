import type { JSX } from "preact";
import type { Metric } from "../api/types";
import { Facts } from "../components/Facts";
import { columnsFor, MODEL_HEADING } from "./columns";
import { splitIdentity } from "./identity";
import { ResultRow } from "./ResultRow";
import type { Row } from "./rows";
import { SortHeader } from "./SortHeader";
import { type Sort, sortedBy } from "./sort";

interface Props {
  rows: Row[];
  metrics: Metric[];
  sort: Sort | null;
  onSort: (sort: Sort) => void;
}

export function ResultsTable({ rows, metrics, sort, onSort }: Props): JSX.Element {
  const identity = splitIdentity(rows.map((row) => row.case));
  const columns = columnsFor(rows, identity.columns, metrics);
  const headings = [MODEL_HEADING, ...columns];
  // The URL may name a column that only another run has; the suite's order then stands.
  const sorting = headings.find((heading) => heading.key === sort?.key);
  const ordered = sort && sorting ? sortedBy(rows, sorting.sortValue, sort.direction) : rows;

  return (
    <>
      <section class="shared" aria-label="Settings of every case">
        <Facts layout="inline" facts={identity.shared} />
      </section>
      <div class="table-frame">
        <table class="results" aria-label="Results">
          <thead>
            <tr>
              {headings.map((heading) => (
                <SortHeader key={heading.key} heading={heading} sort={sort} onSort={onSort} />
              ))}
            </tr>
          </thead>
          <tbody>
            {ordered.map((row) => (
              <ResultRow key={row.index} row={row} columns={columns} metrics={metrics} />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
