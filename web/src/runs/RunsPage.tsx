import type { JSX } from "preact";
import { get } from "../api/client";
import type { RunHeader } from "../api/types";
import { Page, PageHeading, type PageProps } from "../components/Page";
import { Pager } from "../components/Pager";
import { Select } from "../components/Select";
import { Table, type TableColumn } from "../components/Table";
import { Tally } from "../components/Tally";
import { DASH, formatCommit, formatCount, formatDuration, formatTime, known } from "../format";
import { useResource } from "../hooks/useResource";
import { compareWithPreviousLink, resultsLink } from "../links";
import { countIn, href, update } from "../route";
import { useSite } from "../site";

const PAGE_SIZE = 50;

function durationOf({ started_at, finished_at }: RunHeader): string {
  const seconds = (Date.parse(finished_at ?? "") - Date.parse(started_at)) / 1000;
  return seconds >= 0 ? formatDuration(seconds) : DASH;
}

const COLUMNS: TableColumn<RunHeader>[] = [
  {
    label: "Run",
    kind: "name",
    cell: ({ id, state }) => (
      <>
        <a href={resultsLink(id)}>{id}</a>{" "}
        {state !== "finished" && (
          <span class="tag tag-caution">{state === "running" ? "unfinished" : state}</span>
        )}
      </>
    ),
  },
  { label: "Cases", cell: (run) => <Tally summary={run.summary} /> },
  { label: "Started", cell: (run) => formatTime(run.started_at) },
  { label: "Branch", cell: (run) => run.branch },
  { label: "Commit", cell: (run) => <code title={run.commit}>{formatCommit(run.commit)}</code> },
  { label: "Machine", cell: (run) => known(run.machine.name) ?? DASH },
  { label: "torch", cell: (run) => run.versions.torch ?? DASH },
  { label: "Took", kind: "numeric", cell: durationOf },
  {
    label: "Compare",
    kind: "numeric",
    cell: ({ id }) => <a href={compareWithPreviousLink(id)}>with previous</a>,
  },
];

function DateField({
  label,
  name,
  query,
}: PageProps & { label: string; name: string }): JSX.Element {
  const value = query.get(name) ?? "";
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="date"
        max="9999-12-31"
        // Set only when the URL differs, or a date that is half typed would be wiped.
        ref={(input) => {
          if (input && input !== document.activeElement) input.value = value;
        }}
        onChange={({ currentTarget: { value: date } }) => {
          // A year passes through 0002, 0020 and 0202 as it is typed.
          if (!date.startsWith("0")) update({ [name]: date });
        }}
      />
    </label>
  );
}

export function RunsPage({ query }: PageProps): JSX.Element {
  const { branches, machines } = useSite();
  const [branch, machine] = [query.get("branch"), query.get("machine")];
  const offset = countIn(query, "offset");
  const resource = useResource(
    {
      branch,
      machine,
      since: query.get("since"),
      until: query.get("until"),
      offset,
      limit: PAGE_SIZE,
    },
    (params) => get("runs", params),
  );
  const showAll = <a href={href({ page: "runs" })}>Show all runs</a>;
  const header = (
    <PageHeading
      title="Runs"
      note={resource.data && `${formatCount(resource.data.total, "run")}, newest first`}
    >
      <Select
        label="Branch"
        value={branch}
        options={branches}
        none="All"
        onChange={(chosen) => update({ branch: chosen })}
      />
      <Select
        label="Machine"
        value={machine}
        options={machines}
        none="All"
        onChange={(chosen) => update({ machine: chosen })}
      />
      <DateField label="From" name="since" query={query} />
      <DateField label="Until" name="until" query={query} />
    </PageHeading>
  );
  return (
    <Page title="Runs" resource={resource} header={header} advice={showAll}>
      {({ runs, total }) => (
        <div class="card">
          {total > 0 ? (
            <Table label="Runs" items={runs} columns={COLUMNS} />
          ) : (
            <p class="empty">No run matches. {showAll}</p>
          )}
          <Pager offset={offset} size={PAGE_SIZE} total={total} />
        </div>
      )}
    </Page>
  );
}
