import type { JSX } from "preact";
import type { Failure, Overview } from "../api/types";
import { ChangeRow } from "../changes/ChangeRow";
import { CommitRange } from "../changes/CommitRange";
import { Card } from "../components/Card";
import { Status } from "../components/Outcome";
import { SeriesName } from "../components/SeriesName";
import { type Tile, Tiles } from "../components/Tiles";
import { formatCount, formatDate, formatWhole } from "../format";
import { historyLink, outcomeLink } from "../links";
import { countIn, hrefWith } from "../route";

/** Each name is also the parameter that says how many rows its list shows. */
const LISTS = [
  { name: "failures", title: "New failures", tone: "bad", note: "cases that were meant to pass" },
  {
    name: "regressions",
    title: "Regressions",
    tone: "bad",
    note: "changes that fail the gate",
  },
  {
    name: "suspected",
    title: "Suspected",
    tone: "caution",
    note: "changes that await more runs",
  },
  { name: "improvements", title: "Improvements", tone: "good", note: "in this period" },
] as const;

const FIRST_ROWS = 5;
const MORE_ROWS = 20;
const MOST_ITEMS = 1000;

export function limitFor(query: URLSearchParams): number {
  const rows = LISTS.map(({ name }) => countIn(query, name));
  return Math.min(MOST_ITEMS, Math.max(FIRST_ROWS, ...rows));
}

function FailureRow({ failure, branch }: { failure: Failure; branch: string }): JSX.Element {
  const { series_id, status, first_run, last_run, previous_run } = failure;
  return (
    <li class="event">
      <Status status={status} />
      <div class="event-subject">
        <SeriesName series={failure} link={outcomeLink(last_run.id, series_id, status)} />
      </div>
      <div class="event-detail clamped" title={failure.message ?? undefined}>
        {status === "missing" ? "It was planned, but has no result." : failure.message}
      </div>
      <div class="event-when">
        {previous_run ? <CommitRange from={previous_run} to={first_run} /> : "Since its first run"}
        <small>
          {formatDate(first_run.started_at)} · {formatCount(failure.runs, "run")}
        </small>
      </div>
      <div class="event-action">
        <a class="button" href={historyLink(series_id, branch)}>
          History
        </a>
      </div>
    </li>
  );
}

interface Props {
  overview: Overview;
  query: URLSearchParams;
}

function List({
  list,
  overview,
  query,
}: Props & { list: (typeof LISTS)[number] }): JSX.Element | null {
  const { name, title } = list;
  const { total, items } = overview[name];
  if (total === 0) return null;
  const count = countIn(query, name) || FIRST_ROWS;
  const failures = name === "failures" ? overview.failures.items.slice(0, count) : [];
  const changes = name === "failures" ? [] : overview[name].items.slice(0, count);
  const shown = failures.length + changes.length;
  return (
    <Card title={title} note={name === "failures" ? "newest first" : "largest first"}>
      <ul>
        {failures.map((failure) => (
          <FailureRow key={failure.series_id} failure={failure} branch={overview.branch} />
        ))}
        {changes.map((change) => {
          const { id, series_id, branch, metric, previous_run } = change;
          const subject = (
            <SeriesName
              series={change}
              link={historyLink(series_id, branch, metric, previous_run)}
            />
          );
          return <ChangeRow key={id} change={change} subject={subject} />;
        })}
      </ul>
      {shown < total && (
        <div class="pager">
          <span class="muted">
            {formatWhole(shown)} of {formatCount(total, name === "failures" ? "case" : "change")}
          </span>
          {shown < Math.max(items.length, MOST_ITEMS) ? (
            <a class="button" href={hrefWith({ [name]: count + MORE_ROWS })}>
              Show more
            </a>
          ) : (
            <span>
              <code>torchgauge {name === "failures" ? "report" : "regressions"}</code> lists the
              rest
            </span>
          )}
        </div>
      )}
    </Card>
  );
}

export function WhatChanged(props: Props): JSX.Element {
  const { overview } = props;
  const tiles = LISTS.map(({ name, title, tone, note }): Tile => {
    const { total } = overview[name];
    return { label: title, value: formatWhole(total), note, tone: total > 0 ? tone : "muted" };
  });
  const { judged, series, obstacle } = overview;
  return (
    <>
      {obstacle && (
        <p class="message message-newly_failing">
          <strong>The gate fails, since it judged nothing:</strong> {obstacle}.
        </p>
      )}
      {judged > 0 && <Tiles label="What changed" tiles={tiles} />}
      {LISTS.map((list) => (
        <List key={list.name} list={list} {...props} />
      ))}
      {judged < series && (
        <p class="message">
          The gate has judged {formatWhole(judged)} of {formatCount(series, "series", "series")}.
          Regressions and improvements show here from a series' fifth run, once its noise is known.
          To judge one change today, use <code>torchgauge ab</code>.
        </p>
      )}
    </>
  );
}
