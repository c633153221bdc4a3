import type { JSX } from "preact";
import { fetchResults } from "../api/client";
import { Page, PageHeading, type PageProps } from "../components/Page";
import { Tally } from "../components/Tally";
import { useResource } from "../hooks/useResource";
import { compareWithPreviousLink } from "../links";
import { REPORT } from "../report";
import { href, hrefWith, update } from "../route";
import { useSite } from "../site";
import { pinned, ResultsView } from "./ResultsView";
import { RunFacts } from "./RunFacts";
import { RunPicker } from "./RunPicker";

export function ResultsPage({ query }: PageProps): JSX.Element {
  const { runs } = useSite();
  const resource = useResource({ run: query.get("run") }, fetchResults);
  const status = query.get("status");
  const advice = (
    <p>
      <a href={href({ page: "results" })}>Show the latest run</a>, or{" "}
      <a href={href({ page: "runs" })}>see all runs</a>.
    </p>
  );
  return (
    <Page title={resource.data?.run.id ?? "Results"} resource={resource} advice={advice}>
      {(table) => (
        <>
          <PageHeading title={table.run.id}>
            {!REPORT && runs > 1 && (
              <>
                <RunPicker label="Run" value={table.run.id} onChange={(run) => update({ run })} />
                <a class="button" href={compareWithPreviousLink(table.run.id)}>
                  Compare with previous
                </a>
              </>
            )}
          </PageHeading>

          <div class="run-summary">
            <RunFacts run={table.run} />
            <Tally
              summary={table.run.summary}
              current={status}
              link={(kind) =>
                hrefWith({ ...pinned(table.run), status: kind === status ? null : kind })
              }
            />
          </div>
          <ResultsView table={table} query={query} />
        </>
      )}
    </Page>
  );
}
