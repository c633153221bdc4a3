import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { OperatorTime } from "../api/types";
import { OperatorName } from "../causes/OperatorName";
import { Card } from "../components/Card";
import { Table, type TableColumn } from "../components/Table";
import { DASH, formatShare, formatValue, formatWhole } from "../format";

const FIRST_ROWS = 10;
const WIDTH = 280;

export function Operators({ operators }: { operators: OperatorTime[] }): JSX.Element {
  const [showsAll, showAll] = useState(false);
  const total = operators.reduce((sum, { ms }) => sum + ms, Number.MIN_VALUE);
  const largest = Math.max(Number.MIN_VALUE, ...operators.map(({ ms }) => ms));
  const columns: TableColumn<OperatorTime>[] = [
    { label: "Operator", kind: "name", cell: (row) => <OperatorName of={row} /> },
    { label: "Calls", kind: "numeric", cell: ({ calls }) => (calls ? formatWhole(calls) : DASH) },
    { label: "Time", note: "ms", kind: "numeric", cell: ({ ms }) => formatValue(ms, "ms") },
    { label: "Share", kind: "numeric", cell: ({ ms }) => formatShare(ms / total) },
    {
      label: "Beside the largest",
      cell: ({ ms }) => (
        <svg class="operator-bar" width={WIDTH} height="12" aria-hidden="true">
          <rect width={Math.max(0, (WIDTH * ms) / largest)} height="12" />
        </svg>
      ),
    },
  ];
  const toggle = operators.length > FIRST_ROWS && (
    <button type="button" class="button" onClick={() => showAll(!showsAll)}>
      {showsAll ? "Show the largest" : `Show all ${operators.length}`}
    </button>
  );
  return (
    <Card title="Where the time goes" note="in one run, over all layers" controls={toggle}>
      <Table
        label="Operators"
        items={showsAll ? operators : operators.slice(0, FIRST_ROWS)}
        columns={columns}
      />
    </Card>
  );
}
