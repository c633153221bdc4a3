import type { Estimate, Metric, Series } from "../api/types";
import { formatSettings, known } from "../format";
import { isSpeedup } from "../metrics";
import { estimateOf, isBaseline, type Row } from "./rows";

export type Axis = "mode" | "backend" | "device";

/** The fields that differ along an axis as a matter of course, and so cannot part its rows. */
const COMPANIONS: Record<Axis, (keyof Series)[]> = {
  mode: ["new_tokens"],
  backend: ["settings", "baseline"],
  device: ["device_name", "threads", "settings"],
};

const SERIES_FIELDS: (keyof Series)[] = [
  "model",
  "weights",
  "config",
  "backend",
  "settings",
  "baseline",
  "mode",
  "device",
  "device_name",
  "threads",
  "dtype",
  "batch_size",
  "prompt_tokens",
  "new_tokens",
];

export interface PivotRow {
  /** Stands for the others in the fields that they share. */
  first: Row;
  cells: Map<string, Row>;
}

export interface Pivot {
  columns: string[];
  rows: PivotRow[];
}

export function isAxis(name: string | null): name is Axis {
  return name !== null && Object.hasOwn(COMPANIONS, name);
}

export function fieldsAlong(axis: Axis): string[] {
  // The column of the settings has the key `variant`.
  return [axis, ...COMPANIONS[axis], ...(COMPANIONS[axis].includes("settings") ? ["variant"] : [])];
}

function textOf(series: Series, field: keyof Series): string {
  const value = series[field];
  if (Array.isArray(value)) return value.join(", ");
  if (typeof value === "object") return formatSettings(value);
  return typeof value === "number" ? `${value} ${field.replace("_", " ")}` : value;
}

/** Names a column by its axis, and by as few companions as keep two cases out of one cell. */
export function pivotOf(rows: Row[], axis: Axis): Pivot {
  const shared = SERIES_FIELDS.filter((field) => !fieldsAlong(axis).includes(field));
  const textsOf = (row: Row, fields: (keyof Series)[]): string[] =>
    fields.map((field) => textOf(row.case, field));
  const keys = new Map(
    rows.map((row) => [row, JSON.stringify([...textsOf(row, shared), row.case.options.prompt])]),
  );

  const naming = new Map<string, (keyof Series)[]>();
  for (const value of new Set(rows.map((row) => row.case[axis]))) {
    const own = rows.filter((row) => row.case[axis] === value);
    const places = (fields: (keyof Series)[]): number =>
      new Set(own.map((row) => keys.get(row) + JSON.stringify(textsOf(row, fields)))).size;
    const fields: (keyof Series)[] = [axis];
    for (const field of COMPANIONS[axis]) {
      // These make it another thing, even where it has no twin.
      const isTelling = field === "device_name" || (field === "settings" && axis === "backend");
      if (isTelling || places([...fields, field]) > places(fields)) fields.push(field);
    }
    naming.set(value, fields);
  }

  const columns = new Set<string>();
  const groups = new Map<string, PivotRow>();
  for (const [row, key] of keys) {
    const parts = textsOf(row, naming.get(row.case[axis]) ?? []);
    const column = parts.filter(known).join(" · ");
    const group = groups.get(key) ?? { first: row, cells: new Map() };
    group.cells.set(column, row);
    groups.set(key, group);
    columns.add(column);
  }
  return { columns: [...columns], rows: [...groups.values()] };
}

/** A row stays whole if any of its cases is wanted, so that a filter takes no column away. */
export function narrowed(pivot: Pivot, wanted: Row[]): Pivot {
  const kept = new Set(wanted);
  const rows = pivot.rows.filter(({ cells }) => [...cells.values()].some((row) => kept.has(row)));
  return { ...pivot, rows };
}

/** The speed of a wrong answer is not put beside the others. */
export function figureOf(row: Row | undefined, metric: Metric): Estimate | null {
  if (row?.result?.status !== "pass") return null;
  return isSpeedup(metric) && isBaseline(row) ? null : estimateOf(row, metric.name);
}
