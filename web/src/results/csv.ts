import type { Metric, RunHeader } from "../api/types";
import { formatSettings } from "../format";
import { estimateOf, type Row } from "./rows";

type Cell = string | number | null | undefined;
type CsvColumn = [name: string, value: (row: Row) => Cell];

/** What a spreadsheet would run, also after blanks that it strips and in full-width forms. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

const NAMES = [
  "model",
  "weights",
  "backend",
  "variant",
  "baseline",
  "mode",
  "device",
  "device_name",
  "dtype",
] as const;
const SIZES = ["threads", "batch_size", "prompt_tokens", "new_tokens"] as const;

function encodeCell(cell: Cell): string {
  if (typeof cell === "number") return String(cell);
  if (!cell) return "";
  const text = FORMULA.test(cell) ? `'${cell}` : cell;
  // Some locales split at semicolons or tabs.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function metricColumns({ name }: Metric, rows: Row[]): CsvColumn[] {
  const value: CsvColumn = [name, (row) => estimateOf(row, name)?.value];
  if (rows.every((row) => estimateOf(row, name)?.low == null)) return [value];
  return [
    value,
    [`${name}_low`, (row) => estimateOf(row, name)?.low],
    [`${name}_high`, (row) => estimateOf(row, name)?.high],
  ];
}

/** Figures are unrounded, in the units of their names. What was not measured is empty. */
export function csvOf(run: RunHeader, rows: Row[], metrics: Metric[]): string {
  const columns: CsvColumn[] = [
    ["run", () => run.id],
    ["machine", (row) => row.result?.machine ?? run.machine.name],
    ...NAMES.map((name): CsvColumn => [name, (row) => row.case[name]]),
    ...SIZES.map((name): CsvColumn => [name, (row) => row.case[name] || null]),
    ["config", (row) => formatSettings(row.case.config)],
    ["options", (row) => formatSettings(row.case.options)],
    ["status", (row) => row.result?.status ?? "missing"],
    ["verdict", (row) => row.result?.verdict],
    ...metrics.flatMap((metric) => metricColumns(metric, rows)),
    ["message", (row) => row.result?.message],
    ["caveats", (row) => row.result?.caveats.join(", ")],
    ["warnings", (row) => row.result?.warnings.join("\n")],
  ];
  const lines = [
    columns.map(([name]) => name),
    ...rows.map((row) => columns.map(([, value]) => value(row))),
  ];
  return lines.map((cells) => `${cells.map(encodeCell).join(",")}\r\n`).join("");
}

export function downloadCsv(runId: string, csv: string): void {
  const link = document.createElement("a");
  // Without the mark, Excel does not read it as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", csv], { type: "text/csv" }));
  link.download = `torchgauge-${runId.replace(/[^\w.-]+/g, "_")}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
