import type { JSX } from "preact";
import { get } from "../api/client";
import type { Comparison, RunInfo } from "../api/types";
import { StoredCauses } from "../causes/StoredCauses";
import { Page, PageHeading, type PageProps } from "../components/Page";
import { type Tile, Tiles } from "../components/Tiles";
import { DASH, dotted, formatShare, formatTime, formatWhole, known, knownCommit } from "../format";
import { useResource } from "../hooks/useResource";
import { caseLink, resultsLink } from "../links";
import { countIn, href } from "../route";
import { useSite } from "../site";
import { MetricChanges, PAGE_SIZE } from "./MetricChanges";
import { RunNames } from "./RunNames";
import { StatusChanges } from "./StatusChanges";
import { Environment, Means } from "./Summaries";

const SIDES = ["base", "head"] as const;

function Side({ name, run }: { name: string; run: RunInfo }): JSX.Element {
  const facts = [
    formatTime(run.started_at),
    run.branch,
    knownCommit(run.commit),
    known(run.machine.name),
  ];
  return (
    <p>
      <span class="muted">{name}</span> <a href={resultsLink(run.id)}>{run.id}</a>
      <small>{dotted(facts)}</small>
    </p>
  );
}

function tilesOf({ counts, pass_rate: { cases, base_passed, head_passed } }: Comparison): Tile[] {
  const count = (label: string, value: number, tone: Tile["tone"], note: string): Tile => ({
    label,
    value: formatWhole(value),
    tone: value > 0 ? tone : "muted",
    note,
  });
  return [
    count("Regressions", counts.regression, "bad", "of status or of a figure"),
    count("Improvements", counts.improvement, "good", "of status or of a figure"),
    count("Suspected", counts.suspected, undefined, "far out, but perhaps by chance"),
    count("Within noise", counts.noise, "muted", "against each series' history"),
    count("Unjudged", counts.unjudged, "muted", "under five runs, or two machines"),
    {
      label: "Pass rate",
      value:
        cases > 0
          ? `${formatShare(base_passed / cases)} → ${formatShare(head_passed / cases)}`
          : DASH,
      note:
        cases > 0
          ? `${formatWhole(base_passed)} → ${formatWhole(head_passed)} of ${formatWhole(cases)} in both runs`
          : "the runs share no case",
    },
  ];
}

export function ComparePage({ query }: PageProps): JSX.Element {
  const { runs } = useSite();
  const head = query.get("head") || "latest";
  const base = query.get("base");
  const resource = useResource(
    {
      base,
      head,
      metric: query.get("metric"),
      finding: query.get("finding"),
      offset: countIn(query, "offset"),
      limit: PAGE_SIZE,
      order: "finding",
    },
    (params) => get("compare", params),
  );
  const { data, loading } = resource;
  const shown = data && !loading ? { base: data.base.id, head: data.head.id } : undefined;
  const header = (
    <PageHeading title="Compare">
      <RunNames base={base ?? shown?.base ?? ""} head={head} shown={shown} />
    </PageHeading>
  );
  const advice =
    runs === 1 ? (
      <p>
        A comparison takes two runs, and there is one so far. Run the suite again, or{" "}
        <a href={href({ page: "results" })}>see its results</a>.
      </p>
    ) : (
      <p>
        Name a run by its id, branch or commit, or as <code>latest</code>. With <code>~1</code> it
        is the run before, on the same branch and with the same cases.{" "}
        <a href={href({ page: "runs" })}>See all runs</a>.
      </p>
    );
  return (
    <Page
      title={`Compare ${base ?? "the run before"} with ${head}`}
      resource={resource}
      header={header}
      advice={advice}
    >
      {(comparison) => (
        <>
          <section class="card sides" aria-label="The two runs">
            <Side name="Base" run={comparison.base} />
            <span class="muted" aria-hidden="true">
              →
            </span>
            <Side name="Head" run={comparison.head} />
          </section>
          {SIDES.filter((side) => comparison.unfinished[side]).map((side) => (
            <p key={side} class="message message-warning">
              <strong>The {side} is unfinished.</strong> The cases that {comparison[side].id} has
              not got to are not compared.
            </p>
          ))}
          {comparison.newer_runs.map((id) => (
            <p key={id} class="message">
              Run <a href={resultsLink(id)}>{id}</a> is newer, but has not finished.
            </p>
          ))}
          <Tiles label="Findings" tiles={tilesOf(comparison)} />
          <StatusChanges comparison={comparison} query={query} />
          <div class="columns">
            <Means comparison={comparison} />
            <Environment comparison={comparison} />
          </div>
          <StoredCauses
            between={{ base: comparison.base.id, head: comparison.head.id, limit: 3 }}
            title="Top causes"
            note="of the cases whose latency changed most"
            linkTo={({ series_id }) => caseLink(comparison.head.id, series_id)}
          />
          <MetricChanges comparison={comparison} query={query} />
        </>
      )}
    </Page>
  );
}
