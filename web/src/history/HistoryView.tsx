import type { JSX } from "preact";
import type { Change, History } from "../api/types";
import { StoredCauses } from "../causes/StoredCauses";
import { ChangeRow } from "../changes/ChangeRow";
import { Legend } from "../charts/Legend";
import { Card } from "../components/Card";
import { PageHeading } from "../components/Page";
import { BranchSelect, Select } from "../components/Select";
import { describeSeries } from "../components/SeriesName";
import { dotted, formatCount, formatDate, formatWhole } from "../format";
import { metricNamed, metricsNamed, titleOf, unitNote } from "../metrics";
import { href, hrefWith, update } from "../route";
import { useSite } from "../site";
import { HistoryChart } from "./HistoryChart";
import { describeStep } from "./notes";
import { PointTable } from "./PointTable";
import { zoomIn, zoomParams } from "./zoom";

const RECENT = [30, 100];
const EXPLAINED_CHANGES = 3;
const MOST_RUNS = 100_000;

function Standing({ change }: { change: Change }): JSX.Element {
  const { accepted, standing, id } = change;
  const notes = [standing === "open" && "fails the gate", `id ${id}`];
  return (
    <>
      <span class="sentence">{describeStep(change)}</span>
      <small>{dotted(notes)}</small>
      {accepted && (
        <small>
          Accepted {formatDate(accepted.at)}: {accepted.reason}
        </small>
      )}
    </>
  );
}

interface Props {
  history: History;
  branch: string;
  metricName: string;
  query: URLSearchParams;
}

export function HistoryView({ history, branch, metricName, query }: Props): JSX.Element {
  const { points, changes } = history;
  const { metrics } = useSite();
  const metric = metricNamed(metrics, metricName);
  const offered = metricsNamed(metrics, [...history.metrics, metricName]);
  const zoom = zoomIn(query, points);
  const inView = zoom[1] - zoom[0] + 1;
  const lastRuns = (label: string, count: number): JSX.Element => (
    <a
      key={label}
      class="chip"
      href={hrefWith(zoomParams([points.length - count, points.length - 1], points))}
      aria-current={inView === count && zoom[1] === points.length - 1 ? "true" : undefined}
    >
      {label}
    </a>
  );
  const ranges = (
    <>
      {RECENT.filter((count) => count < points.length).map((count) =>
        lastRuns(`Last ${count}`, count),
      )}
      {points.length > 1 && lastRuns(`All ${formatWhole(points.length)}`, points.length)}
      {points.length < Math.min(history.runs, MOST_RUNS) && (
        <a class="chip" href={hrefWith({ runs: Math.min(history.runs, MOST_RUNS) })}>
          Load older runs
        </a>
      )}
    </>
  );
  // Which way is better is not known of an imported metric.
  const isDescribed = metric.unit !== "";
  const notes = [
    unitNote(metric),
    isDescribed && `${metric.better} is better`,
    formatCount(inView, "run"),
  ];
  return (
    <>
      <PageHeading
        title={history.model}
        note={`${describeSeries(history, history.machine)} · ${branch}`}
      >
        <Select
          label="Metric"
          value={metricName}
          options={offered.map((one) => [one.name, titleOf(one)])}
          onChange={(name) => update({ metric: name })}
        />
        <BranchSelect branch={branch} />
        <a class="button" href={href({ page: "history", branch, q: history.model })}>
          Other series
        </a>
      </PageHeading>
      <Card title={titleOf(metric)} note={dotted(notes)} controls={ranges}>
        {points.some(({ value }) => value !== null) ? (
          <div class="card-body">
            <HistoryChart history={history} metric={metric} zoom={zoom} />
            <Legend
              entries={[
                ["dot", "a run, with its interval"],
                history.levels.length > 0 && ["band", "median and noise band"],
                changes.length > 0 && ["step", "change"],
                history.versions.length > 0 && ["dashes", "new version"],
                ["cross", "failed or missing"],
              ]}
            />
          </div>
        ) : (
          <p class="empty">No passing run of this series has measured this.</p>
        )}
      </Card>
      {changes.length > 0 && (
        <Card title="Changes" note="newest first">
          <ul>
            {[...changes].reverse().map((change) => (
              <ChangeRow key={change.id} change={change} subject={<Standing change={change} />} />
            ))}
          </ul>
        </Card>
      )}
      {changes
        .slice(-EXPLAINED_CHANGES)
        .reverse()
        .map(({ id, started_at }) => (
          <StoredCauses
            key={id}
            between={{ change: id }}
            title={`Causes of the step on ${formatDate(started_at)}`}
            note="from the runs before it and after it"
          />
        ))}
      <PointTable history={history} metric={metric} zoom={zoom} query={query} />
    </>
  );
}
