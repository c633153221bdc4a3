import type { JSX } from "preact";
import type { History, Metric } from "../api/types";
import { Card } from "../components/Card";
import { Caveats, Status } from "../components/Outcome";
import { Pager } from "../components/Pager";
import { Table } from "../components/Table";
import { DASH, formatCommit, formatInterval, formatQuantity, formatTime } from "../format";
import { outcomeLink } from "../links";
import { titleOf } from "../metrics";
import { countIn } from "../route";
import { notesOn } from "./notes";
import type { Zoom } from "./zoom";

const PAGE_SIZE = 20;

interface Props {
  history: History;
  metric: Metric;
  zoom: Zoom;
  query: URLSearchParams;
}

/** All that the chart shows, as text. */
export function PointTable({ history, metric, zoom: [first, last], query }: Props): JSX.Element {
  const points = history.points.slice(first, last + 1).reverse();
  const offset = countIn(query, "offset");
  return (
    <Card title="Runs in view" note="newest first">
      <Table
        label="Runs in view"
        items={points.slice(offset, offset + PAGE_SIZE)}
        columns={[
          {
            label: "Run",
            kind: "name",
            cell: ({ run, status }) => (
              <a href={outcomeLink(run, history.series_id, status)}>{run}</a>
            ),
          },
          {
            label: titleOf(metric),
            kind: "numeric",
            cell: ({ value }) => formatQuantity(value, metric.unit),
          },
          {
            label: "Interval",
            cell: (point) => (
              <span class="muted">{formatInterval(point, metric.unit) ?? DASH}</span>
            ),
          },
          {
            label: "Status",
            cell: ({ status, caveats }) => (
              <>
                <Status status={status} /> <Caveats of={caveats} />
              </>
            ),
          },
          { label: "Started", cell: ({ started_at }) => formatTime(started_at) },
          {
            label: "Commit",
            cell: ({ commit }) => <code title={commit}>{formatCommit(commit)}</code>,
          },
          { label: "Notes", kind: "text", cell: ({ run }) => notesOn(history, run).join("; ") },
        ]}
      />
      <Pager offset={offset} size={PAGE_SIZE} total={points.length} />
    </Card>
  );
}
