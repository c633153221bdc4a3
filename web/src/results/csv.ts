import type { Metric, RunHeader } from "../api/types";
import { download } from "../download";
import { formatSettings } from "../format";
import { type Axis, fieldsAlong, figureOf, type Pivot, type PivotRow } from "./pivot";
import { estimateOf, type Row } from "./rows";

type Cell = string | number | null | undefined;
type CsvColumn<T = Row> = [name: string, value: (item: T) => Cell];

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

function encodeTable<T>(columns: CsvColumn<T>[], items: T[]): string {
  const lines = [
    columns.map(([name]) => name),
    ...items.map((item) => columns.map(([, value]) => value(item))),
  ];
  return lines.map((cells) => `${cells.map(encodeCell).join(",")}\r\n`).join("");
}

const CASE_COLUMNS: CsvColumn[] = [
  ...NAMES.map((name): CsvColumn => [name, (row) => row.case[name]]),
  ...SIZES.map((name): CsvColumn => [name, (row) => row.case[name] || null]),
  ["config", (row) => formatSettings(row.case.config)],
  ["options", (row) => formatSettings(row.case.options)],
];

const OUTCOME_COLUMNS: CsvColumn[] = [
  ["status", (row) => row.result?.status ?? "missing"],
  ["verdict", (row) => row.result?.verdict],
];

const CAVEATS_COLUMN: CsvColumn = ["caveats", (row) => row.result?.caveats.join(", ")];

/** Figures are unrounded, in the units of their names. What was not measured is empty. */
export function csvOf(run: RunHeader, rows: Row[], metrics: Metric[]): string {
  return encodeTable(
    [
      ["run", () => run.id],
      ["machine", (row) => row.result?.machine ?? run.machine.name],
      ...CASE_COLUMNS,
      ...OUTCOME_COLUMNS,
      ...metrics.flatMap((metric) => metricColumns(metric, rows)),
      ["message", (row) => row.result?.message],
      CAVEATS_COLUMN,
      ["warnings", (row) => row.result?.warnings.join("\n")],
    ],
    rows,
  );
}

/** A line for each row on the screen, with what each of its cells shows. */
export function csvOfPivot(
  run: RunHeader,
  { columns, rows }: Pivot,
  axis: Axis,
  metric: Metric,
): string {
  const along = fieldsAlong(axis);
  const shared = CASE_COLUMNS.filter(
    ([name]) => !along.includes(name === "options" ? "variant" : name),
  );
  const inEachCell: CsvColumn[] = [
    [metric.name, (row) => figureOf(row, metric)?.value],
    [`${metric.name}_low`, (row) => figureOf(row, metric)?.low],
    [`${metric.name}_high`, (row) => figureOf(row, metric)?.high],
    ...CASE_COLUMNS.filter(([name]) => name === "baseline" && along.includes(name)),
    ...OUTCOME_COLUMNS,
    CAVEATS_COLUMN,
    ["run", (row) => row.otherRun ?? run.id],
  ];
  const ofCell = (column: string, [name, value]: CsvColumn): CsvColumn<PivotRow> => [
    `${column}: ${name}`,
    ({ cells }) => {
      const row = cells.get(column);
      return row && value(row);
    },
  ];
  return encodeTable(
    [
      ...shared.map(([name, value]): CsvColumn<PivotRow> => [name, ({ first }) => value(first)]),
      ...columns.flatMap((column) => inEachCell.map((one) => ofCell(column, one))),
    ],
    rows,
  );
}

export function downloadCsv(runId: string, csv: string): void {
  // Without the mark, Excel does not read it as UTF-8.
  download(runId, "csv", new Blob(["\ufeff", csv], { type: "text/csv" }));
}
