import type { JSX } from "preact";
import type { Comparison } from "../api/types";
import { Card } from "../components/Card";
import { Table } from "../components/Table";
import { formatChange, formatCommit, formatQuantity, formatWhole } from "../format";
import { metricNamed, titleOf } from "../metrics";
import { useSite } from "../site";

interface Props {
  comparison: Comparison;
}

export function Means({ comparison }: Props): JSX.Element | null {
  const { metrics } = useSite();
  const means = comparison.geometric_means.map((mean) => ({
    ...mean,
    of: metricNamed(metrics, mean.metric),
  }));
  if (means.length === 0) return null;
  return (
    <Card title="Geometric means" note="over the cases that passed in both">
      <Table
        label="Geometric means"
        items={means}
        columns={[
          {
            label: "Metric",
            cell: ({ of }) => (
              <>
                {titleOf(of)} <span class="muted hint">{of.better} is better</span>
              </>
            ),
          },
          { label: "Base", kind: "numeric", cell: ({ base, of }) => formatQuantity(base, of.unit) },
          { label: "Head", kind: "numeric", cell: ({ head, of }) => formatQuantity(head, of.unit) },
          {
            label: "Change",
            kind: "numeric",
            cell: ({ ratio }) => <strong>{formatChange(ratio)}</strong>,
          },
          { label: "Cases", kind: "numeric", cell: ({ cases }) => formatWhole(cases) },
        ]}
      />
    </Card>
  );
}

export function Environment({ comparison: { environment } }: Props): JSX.Element {
  const text = (value: string): JSX.Element => <span title={value}>{formatCommit(value)}</span>;
  return (
    <Card title="Environment" note="what differs between the runs">
      {environment.length === 0 ? (
        <p class="empty">Nothing that was recorded differs.</p>
      ) : (
        <Table
          label="Environment"
          items={environment}
          columns={[
            { label: "Name", kind: "text", cell: ({ name }) => name },
            { label: "Base", kind: "text", cell: ({ base }) => text(base) },
            { label: "Head", kind: "text", cell: ({ head }) => text(head) },
          ]}
        />
      )}
    </Card>
  );
}
