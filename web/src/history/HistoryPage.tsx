import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { ApiError, get } from "../api/client";
import type { HistoryReply } from "../api/types";
import { Decisions } from "../changes/Decisions";
import { Page, type PageProps } from "../components/Page";
import { useResource } from "../hooks/useResource";
import { countIn, href, type Params } from "../route";
import { HistoryView } from "./HistoryView";
import { SeriesPicker } from "./SeriesPicker";

async function fetchHistory(params: Params): Promise<HistoryReply> {
  const reply = await get("history", params);
  const [history] = reply.series;
  if (!history) throw new ApiError(`The branch ${reply.branch} has no such series.`, 404);
  // An imported series may have no latency, which is the default.
  const [metric] = history.metrics;
  if (params.metric || !metric || history.metrics.includes(reply.metric)) return reply;
  return fetchHistory({ ...params, metric });
}

function SeriesHistory({ query }: PageProps): JSX.Element {
  const branch = query.get("branch");
  // The oldest run that the link names. Zooming stays among the runs that are loaded.
  const [oldest] = useState(query.get("from") ?? query.get("to") ?? query.get("at"));
  const resource = useResource(
    {
      series: query.get("series"),
      metric: query.get("metric"),
      branch,
      runs: countIn(query, "runs") || null,
      back_to: oldest,
    },
    fetchHistory,
  );
  const model = resource.data?.series[0]?.model;
  return (
    <Page
      title={model ? `History of ${model}` : "History"}
      resource={resource}
      advice={<a href={href({ page: "history", branch })}>Choose a series</a>}
    >
      {({ series: [history], branch, metric }) =>
        history && (
          <Decisions onDone={resource.reload}>
            <HistoryView history={history} branch={branch} metricName={metric} query={query} />
          </Decisions>
        )
      }
    </Page>
  );
}

export function HistoryPage({ query }: PageProps): JSX.Element {
  return query.get("series") ? <SeriesHistory query={query} /> : <SeriesPicker query={query} />;
}
