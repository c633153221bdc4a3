import { Fragment, type JSX } from "preact";
import { get } from "../api/client";
import type { PlacedSeries } from "../api/types";
import { Card } from "../components/Card";
import { SeriesName } from "../components/SeriesName";
import { useResource } from "../hooks/useResource";
import type { Params } from "../route";
import { Causes } from "./Causes";

const TOP_CAUSES = 5;

interface Props {
  /** Two runs, or a change. */
  between: Params;
  title: string;
  note: string;
  /** Names each case, where there may be several. */
  linkTo?: (series: PlacedSeries) => string;
}

/** Nothing, where the runs have no tables of operators. */
export function StoredCauses({ between, title, note, linkTo }: Props): JSX.Element | null {
  const { data, error, loading } = useResource(between, (params) => get("explanation", params));
  if (error) return <p class="message message-warning">The causes did not load: {error.message}</p>;
  if (loading || !data?.results.length) return null;
  return (
    <Card title={title} note={note}>
      {data.results.map((result) => (
        <Fragment key={result.series_id}>
          {linkTo && (
            <h3 class="card-body explained-case">
              <SeriesName series={result} link={linkTo(result)} />
            </h3>
          )}
          <Causes of={result.explanation} most={TOP_CAUSES} />
        </Fragment>
      ))}
    </Card>
  );
}
