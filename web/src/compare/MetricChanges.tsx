import type { JSX } from "preact";
import type { Comparison, Estimate, MetricChange } from "../api/types";
import { Legend } from "../charts/Legend";
import { Card } from "../components/Card";
import { Delta } from "../components/Delta";
import { Caveats } from "../components/Outcome";
import { Pager } from "../components/Pager";
import { Select } from "../components/Select";
import { SeriesName } from "../components/SeriesName";
import { Table, type TableColumn } from "../components/Table";
import { formatChange, formatCount, formatInterval, formatQuantity } from "../format";
import { caseLink, historyLink } from "../links";
import { metricNamed, titleOf } from "../metrics";
import { countIn, hrefWith, update } from "../route";
import { useSite } from "../site";
import { IntervalPair, reachOf } from "./IntervalPair";

export const PAGE_SIZE = 100;

const FINDINGS = ["regression", "improvement", "suspected", "noise", "unjudged"];

export function MetricChanges({
  comparison,
  query,
}: {
  comparison: Comparison;
  query: URLSearchParams;
}): JSX.Element {
  const { metrics } = useSite();
  const { base, head, total } = comparison;
  const [metric, finding] = [query.get("metric"), query.get("finding")];
  // Naming the runs keeps a shared link on these rows after newer runs arrive.
  const keep = { base: base.id, head: head.id };
  const reach = reachOf(comparison.metrics);
  const figure = (change: MetricChange, estimate: Estimate): JSX.Element => {
    const { unit } = metricNamed(metrics, change.metric);
    return (
      <>
        {formatQuantity(estimate.value, unit)} <small>{formatInterval(estimate, unit)}</small>
      </>
    );
  };
  const columns: TableColumn<MetricChange>[] = [
    {
      label: "Case",
      kind: "name",
      cell: (change) => (
        <>
          <SeriesName series={change} link={caseLink(head.id, change.series_id)} />{" "}
          <Caveats of={change.caveats} />
        </>
      ),
    },
    {
      label: "Metric",
      cell: (change) => (
        <a
          class="quiet"
          href={historyLink(change.series_id, head.branch, change.metric, head.id)}
          title="Show its history"
        >
          {titleOf(metricNamed(metrics, change.metric))}
        </a>
      ),
    },
    {
      label: "Change",
      kind: "numeric",
      cell: (change) => <Delta ratio={change.ratio} finding={change.finding} />,
    },
    {
      label: "Finding",
      cell: (change) => (
        <>
          <span class={`finding-${change.finding}`}>{change.finding}</span>
          {change.noise_percent !== null && <small>σ {change.noise_percent.toFixed(1)}%</small>}
        </>
      ),
    },
    {
      label: "Intervals",
      note: `from ${formatChange(1 / reach)} to ${formatChange(reach)} of the base`,
      cell: (change) => <IntervalPair change={change} reach={reach} />,
    },
    { label: "Base", kind: "numeric", cell: (change) => figure(change, change.base) },
    { label: "Head", kind: "numeric", cell: (change) => figure(change, change.head) },
  ];
  const controls = (
    <>
      <Select
        label="Metric"
        value={metric}
        none="All"
        options={comparison.geometric_means.map((mean) => [
          mean.metric,
          titleOf(metricNamed(metrics, mean.metric)),
        ])}
        onChange={(chosen) => update({ ...keep, metric: chosen })}
      />
      <Select
        label="Finding"
        value={finding}
        none="All"
        options={FINDINGS}
        onChange={(chosen) => update({ ...keep, finding: chosen })}
      />
    </>
  );
  return (
    <Card
      title="Figures"
      note={`${formatCount(total, "figure")}, by finding and then size`}
      controls={controls}
    >
      {total > 0 ? (
        <>
          <Legend
            entries={[
              ["ring", "base"],
              ["dot", "head, each with its interval"],
              ["noise", "±2σ from run to run; among many figures, a finding takes more"],
            ]}
          />
          <Table
            label="Figures"
            items={comparison.metrics}
            columns={columns}
            rowClass={(change) => `row-${change.finding}`}
          />
        </>
      ) : (
        <p class="empty">
          {metric || finding ? (
            <>
              No figure matches.{" "}
              <a href={hrefWith({ metric: null, finding: null })}>Clear the filters</a>
            </>
          ) : (
            "No case passed, and was measured, in both runs."
          )}
        </p>
      )}
      <Pager offset={countIn(query, "offset")} size={PAGE_SIZE} total={total} keep={keep} />
    </Card>
  );
}
