import type { JSX } from "preact";
import { get } from "../api/client";
import type { Overview } from "../api/types";
import { Decisions } from "../changes/Decisions";
import { Page, PageHeading, type PageProps } from "../components/Page";
import { BranchSelect, Select } from "../components/Select";
import { Tally } from "../components/Tally";
import { dotted, formatAge, formatCount, known, knownCommit } from "../format";
import { useResource } from "../hooks/useResource";
import { compareWithPreviousLink, resultsLink } from "../links";
import { countIn, href, update } from "../route";
import { Groups } from "./Groups";
import { Machines, SilentMachines } from "./Machines";
import { limitFor, WhatChanged } from "./WhatChanged";

const DEFAULT_DAYS = 30;

function LatestRun({ overview }: { overview: Overview }): JSX.Element | null {
  const latest = overview.ticks.at(-1);
  if (!latest) return null;
  const run = overview.machines.find(({ last_run }) => last_run.id === latest.id)?.last_run;
  const facts = [
    formatAge(latest.started_at),
    knownCommit(latest.commit),
    run && known(run.machine.name),
  ];
  return (
    <section class="card latest" aria-label="Latest run">
      <p>
        <span class="muted">Latest run</span> <strong>{latest.id}</strong>
        <small>{dotted(facts)}</small>
      </p>
      {run && <Tally summary={run.summary} />}
      <div class="controls">
        {overview.runs > 1 && (
          <a class="button" href={compareWithPreviousLink(latest.id)}>
            Compare with previous
          </a>
        )}
        <a class="button primary" href={resultsLink(latest.id)}>
          Open the latest run
        </a>
      </div>
    </section>
  );
}

export function OverviewPage({ query }: PageProps): JSX.Element {
  const days = countIn(query, "days", DEFAULT_DAYS);
  const resource = useResource(
    { branch: query.get("branch"), days, limit: limitFor(query) },
    (params) => get("overview", params),
  );
  const { data } = resource;
  const header = (
    <PageHeading
      title="Overview"
      note={data && `${formatCount(data.runs, "run")} on ${data.branch}`}
    >
      <BranchSelect branch={query.get("branch") ?? data?.branch ?? null} />
      <Select
        label="Period"
        value={String(days)}
        options={[7, DEFAULT_DAYS, 90, 365].map((count) => [String(count), `${count} days`])}
        onChange={(chosen) => update({ days: chosen })}
      />
    </PageHeading>
  );
  return (
    <Page
      title="Overview"
      resource={resource}
      header={header}
      advice={<a href={href({ page: "runs" })}>See all runs</a>}
    >
      {(overview) => (
        <>
          <SilentMachines machines={overview.machines} />
          <LatestRun overview={overview} />
          <Decisions onDone={resource.reload}>
            <WhatChanged overview={overview} query={query} />
          </Decisions>
          <Groups overview={overview} />
          <Machines machines={overview.machines} branch={overview.branch} />
        </>
      )}
    </Page>
  );
}
