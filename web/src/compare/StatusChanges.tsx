import type { JSX } from "preact";
import type { Comparison, StatusChange } from "../api/types";
import { Card } from "../components/Card";
import { Status } from "../components/Outcome";
import { SeriesName } from "../components/SeriesName";
import { Table } from "../components/Table";
import { DASH, formatCount, formatWhole } from "../format";
import { outcomeLink, resultsLink } from "../links";
import { countIn, hrefWith } from "../route";

const FIRST_STATUSES = 8;
const MORE_STATUSES = 50;

interface Props {
  comparison: Comparison;
  query: URLSearchParams;
}

export function StatusChanges({ comparison, query }: Props): JSX.Element | null {
  const { statuses, base, head } = comparison;
  if (statuses.length === 0) return null;
  const count = countIn(query, "statuses") || FIRST_STATUSES;
  const keep = { base: base.id, head: head.id, offset: query.get("offset") };
  // The id is of the head's machine, and so may name nothing in the base.
  const linkOf = (change: StatusChange): string =>
    change.head === "absent"
      ? resultsLink(base.id, { q: change.model })
      : outcomeLink(head.id, change.series_id, change.head);
  return (
    <Card title="Status changes" note={formatCount(statuses.length, "case")}>
      <Table
        label="Status changes"
        items={statuses.slice(0, count)}
        columns={[
          {
            label: "Case",
            kind: "name",
            cell: (change) => <SeriesName series={change} link={linkOf(change)} />,
          },
          { label: "Base", cell: (change) => <Status status={change.base} /> },
          { label: "Head", cell: (change) => <Status status={change.head} /> },
          {
            label: "Finding",
            cell: ({ direction }) =>
              direction === "neither" ? (
                DASH
              ) : (
                <span class={`finding-${direction}`}>{direction}</span>
              ),
          },
          {
            label: "Cause",
            kind: "text",
            cell: ({ message }) => (
              <div class="clamped" title={message ?? undefined}>
                {message}
              </div>
            ),
          },
        ]}
      />
      {count < statuses.length && (
        <div class="pager">
          <span class="muted">
            {count} of {formatWhole(statuses.length)}
          </span>
          <a class="button" href={hrefWith({ ...keep, statuses: count + MORE_STATUSES })}>
            Show more
          </a>
        </div>
      )}
    </Card>
  );
}
