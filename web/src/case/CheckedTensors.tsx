import type { JSX } from "preact";
import type { TensorAccuracy, TensorGroup } from "../api/types";
import { Card } from "../components/Card";
import { Table, type TableColumn } from "../components/Table";
import { formatError } from "../format";

const KINDS: Record<TensorGroup["kind"], string> = {
  output: "Outputs",
  loss: "Loss",
  gradient: "Gradients",
  update: "Updates",
  buffer: "Buffers",
};

const COLUMNS: TableColumn<TensorGroup>[] = [
  { label: "Kind", cell: ({ kind }) => KINDS[kind] },
  { label: "Tensors", kind: "numeric", cell: ({ tensors }) => tensors },
  { label: "Failed", kind: "numeric", cell: ({ failed }) => failed },
  { label: "Nearest its limit", kind: "name", cell: ({ worst }) => worst },
  { label: "Error", kind: "numeric", cell: ({ error }) => formatError(error) },
  { label: "Reference's", kind: "numeric", cell: (group) => formatError(group.reference_error) },
  { label: "Limit", kind: "numeric", cell: ({ limit }) => formatError(limit) },
];

export function CheckedTensors({ accuracy }: { accuracy: TensorAccuracy }): JSX.Element {
  const reference = accuracy.reference + (accuracy.self_check ? " (a self-check)" : "");
  return (
    <Card
      title="Accuracy"
      note={`RMSE from float64 over the tensor's size; the reference is ${reference}`}
    >
      <Table label="Checked tensors" items={accuracy.groups} columns={COLUMNS} />
    </Card>
  );
}
