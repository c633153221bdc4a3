import type { JSX } from "preact";
import type { Ledger, LedgerEntry, MemoryPlan } from "../api/types";
import { Legend } from "../charts/Legend";
import { Card } from "../components/Card";
import { type Fact, Facts } from "../components/Facts";
import { Table, type TableColumn } from "../components/Table";
import { bytesIfAny, DASH, formatBytes } from "../format";

const STAGES: Record<LedgerEntry["stage"], string> = {
  start: "At start",
  load: "After load",
  prefill: "After prefill",
  decode: "After decode",
  peak: "Peak of a run",
};

function bytes(count: number | null): string {
  if (count === null) return DASH;
  return count < 0 ? `−${formatBytes(-count)}` : formatBytes(count);
}

function planFacts(plan: MemoryPlan): Fact[] {
  return [
    ["Weights", bytesIfAny(plan.weight_bytes)],
    ["KV cache", bytesIfAny(plan.cache_bytes)],
    ["Activations", bytesIfAny(plan.activation_bytes)],
    ...plan.arena_bytes.map((arena, index): Fact => [`Arena ${index + 1}`, bytes(arena)]),
    ["Logits", bytesIfAny(plan.logit_bytes)],
  ];
}

function Bars({ entry, most }: { entry: LedgerEntry; most: number }): JSX.Element {
  const { measured_bytes: measured, planned_bytes: planned } = entry;
  const share = (count: number): string => `${(100 * Math.max(0, count)) / most}%`;
  const explained = Math.min(measured ?? 0, planned ?? Number.POSITIVE_INFINITY);
  return (
    <div
      class="ledger-bars"
      role="img"
      aria-label={`${bytes(measured)} measured, ${bytes(planned)} planned`}
    >
      <div class="ledger-bar">
        <span class="key-planned" style={{ width: share(planned ?? 0) }} />
      </div>
      <div class="ledger-bar">
        <span class="key-measured" style={{ width: share(explained) }} />
        <span class="key-unexplained" style={{ width: share((measured ?? 0) - explained) }} />
      </div>
    </div>
  );
}

export function MemoryLedger({
  ledger,
  history,
}: {
  ledger: Ledger;
  history?: string;
}): JSX.Element {
  const { memory, planned, stages } = ledger;
  const most = Math.max(
    1,
    ...stages.flatMap((one) => [one.measured_bytes ?? 0, one.planned_bytes ?? 0]),
  );
  const figure = (
    label: string,
    name: Exclude<keyof LedgerEntry, "stage">,
  ): TableColumn<LedgerEntry>[] =>
    stages.some((entry) => entry[name] !== null)
      ? [{ label, kind: "numeric", cell: (entry) => bytes(entry[name]) }]
      : [];
  return (
    <Card
      title="Memory ledger"
      note={`of ${memory} memory; what is planned includes what the worker held at its start`}
      controls={history && <a href={history}>Show the remainder's history</a>}
    >
      {planned && (
        <div class="card-body">
          <Facts layout="stacked" facts={planFacts(planned)} />
        </div>
      )}
      <Legend
        entries={[
          planned !== null && ["planned", "planned"],
          ["measured", "measured"],
          planned !== null && ["unexplained", "unexplained"],
        ]}
      />
      <Table
        label="Memory by stage"
        items={stages}
        columns={[
          { label: "Stage", cell: ({ stage }) => STAGES[stage] },
          { label: "Planned over measured", cell: (entry) => <Bars entry={entry} most={most} /> },
          ...figure("Planned", "planned_bytes"),
          ...figure("Measured", "measured_bytes"),
          ...figure("Remainder", "remainder_bytes"),
          ...figure("Anonymous", "anonymous_bytes"),
          ...figure("File-backed", "file_bytes"),
          ...figure("Device", "device_bytes"),
        ]}
      />
    </Card>
  );
}
