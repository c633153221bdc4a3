import type { JSX } from "preact";
import type { Group, Metric, Overview, Trend } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { Card } from "../components/Card";
import { Dash } from "../components/Dash";
import { Table, type TableColumn } from "../components/Table";
import { Tally } from "../components/Tally";
import {
  formatCount,
  formatDate,
  formatQuantity,
  formatShare,
  formatWhole,
  known,
} from "../format";
import { metricsNamed, titleOf } from "../metrics";
import { href } from "../route";
import { useSite } from "../site";

interface FigureProps {
  trend?: Trend;
  format: (value: number) => string;
  coverage: string;
}

function Figure({ trend, format, coverage }: FigureProps): JSX.Element {
  if (trend?.value == null) return <Dash />;
  const first = trend.trend.find((value) => value !== null) ?? trend.value;
  return (
    <div class="figure">
      <div>
        <strong>{format(trend.value)}</strong>
        <small>{coverage}</small>
      </div>
      <Sparkline values={trend.trend} label={`From ${format(first)} to ${format(trend.value)}`} />
    </div>
  );
}

function meanColumn(metric: Metric): TableColumn<Group> {
  return {
    label: titleOf(metric),
    cell: ({ means, pass_rate, backend, baseline }) => {
      const trend = means[metric.name];
      const isSpeedup = metric.name === "speedup";
      if (isSpeedup && backend === baseline && (trend?.value ?? 1) === 1)
        return <span class="muted">baseline</span>;

      const coverage = `${formatWhole(trend?.cases ?? 0)} of ${formatWhole(pass_rate.cases)}`;
      return (
        <Figure
          trend={trend}
          format={(value) => formatQuantity(value, metric.unit)}
          coverage={coverage}
        />
      );
    },
  };
}

export function Groups({ overview }: { overview: Overview }): JSX.Element | null {
  const { groups, ticks, branch } = overview;
  const measured = groups.flatMap(({ means }) =>
    Object.keys(means).filter((name) => means[name]?.value != null),
  );
  const metrics = metricsNamed(useSite().metrics, measured);
  if (groups.length === 0) return null;
  const since = ticks.length > 1 && known(ticks[0]?.started_at ?? "");
  const columns: TableColumn<Group>[] = [
    {
      label: "Backend",
      cell: ({ backend, device, baseline }) => (
        <span class="series-name">
          <a href={href({ page: "history", branch, backend, device })}>{backend}</a>
          <small>
            {device}
            {known(baseline) && baseline !== backend && `, vs ${baseline}`}
          </small>
        </span>
      ),
    },
    {
      label: "Pass rate",
      cell: ({ pass_rate }) => (
        <Figure
          trend={pass_rate}
          format={formatShare}
          coverage={formatCount(pass_rate.cases, "case")}
        />
      ),
    },
    ...metrics.map(meanColumn),
    {
      label: "Coverage",
      cell: ({ summary, overdue }) => (
        <>
          <Tally summary={summary} />
          {overdue > 0 && <small>{formatCount(overdue, "series", "series")} stopped coming</small>}
        </>
      ),
    },
  ];
  return (
    <Card
      title="Backends and devices"
      note={`geometric means over the passing cases${since ? `, with trends since ${formatDate(since)}` : ""}`}
    >
      <Table label="Backends and devices" items={groups} columns={columns} />
    </Card>
  );
}
