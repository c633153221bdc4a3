/** Finds the cases of a run that differ only in one size, and in their backend and variant. */

import type { Series } from "../api/types";
import { dotted, formatCount, formatSettings, formatWhole, known } from "../format";
import type { Row } from "../results/rows";

export const SIZES = {
  batch_size: "Batch size",
  prompt_tokens: "Prompt tokens",
  new_tokens: "New tokens",
} as const;

export type Size = keyof typeof SIZES;

/** The cases of one backend and variant, smallest first. */
export interface SweepLine {
  name: string;
  /** Its place among the sweep's lines, which a filter does not change. */
  look: number;
  baseline: string;
  rows: Row[];
}

export interface Sweep {
  /** Tells it from the run's other sweeps, in a menu and in the URL. */
  name: string;
  /** All that its cases share. */
  subject: string;
  size: Size;
  lines: SweepLine[];
}

export function sizeInWords(of: Series, size: Size): string {
  if (size === "batch_size") return `batch ${formatWhole(of[size])}`;
  return formatCount(of[size], size === "new_tokens" ? "new token" : "prompt token");
}

/** The other options and the baseline go with a backend, so they part lines and not sweeps. */
function sharedBy(of: Series, swept: Size): Record<string, string | null> {
  const size = (name: Size) => (name === swept ? null : of[name] ? sizeInWords(of, name) : "");
  return {
    model: of.model,
    mode: of.mode,
    device: of.device,
    device_name: known(of.device_name) ?? "",
    threads: of.threads ? formatCount(of.threads, "thread") : "",
    dtype: known(of.dtype) ?? "",
    batch_size: size("batch_size"),
    prompt_tokens: size("prompt_tokens"),
    new_tokens: size("new_tokens"),
    weights: known(of.weights) ? `${of.weights} weights` : "",
    config: formatSettings(of.config),
    prompt: of.options.prompt ? `prompt ${JSON.stringify(of.options.prompt)}` : "",
  };
}

function groupsOf(rows: Row[], keyOf: (of: Series) => unknown): [Row, ...Row[]][] {
  const groups = new Map<string, [Row, ...Row[]]>();
  for (const row of rows) {
    const key = JSON.stringify(keyOf(row.case));
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return [...groups.values()];
}

function linesOf(rows: Row[], size: Size): SweepLine[] {
  return groupsOf(rows, (of) => [of.backend, of.variant, of.options, of.baseline]).map(
    (own, look) => {
      const { backend, settings, baseline } = own[0].case;
      own.sort((a, b) => a.case[size] - b.case[size]);
      return { name: dotted([backend, settings.join(", ")]), look, baseline, rows: own };
    },
  );
}

const hasCurve = ({ lines }: Pick<Sweep, "lines">): boolean =>
  lines.some(({ rows }) => rows.length > 1);

export function sweepsOf(rows: Row[]): Sweep[] {
  const found = (Object.keys(SIZES) as Size[]).flatMap((size) => {
    // 0 is a size that does not apply, or is unknown.
    const sized = rows.filter((row) => row.case[size] > 0);
    if (new Set(sized.map((row) => row.case[size])).size < 2) return [];
    return groupsOf(sized, (of) => sharedBy(of, size))
      .map((own) => ({ size, shared: sharedBy(own[0].case, size), lines: linesOf(own, size) }))
      .filter(hasCurve);
  });
  const varies = (field: string): boolean =>
    new Set(found.flatMap(({ shared }) => shared[field] ?? [])).size > 1;
  const telling = Object.keys(found[0]?.shared ?? {}).filter(
    (field) => field === "model" || varies(field),
  );
  return found.map(({ size, shared, lines }) => ({
    name: dotted([SIZES[size], ...telling.map((field) => shared[field])]),
    subject: dotted(Object.values(shared)),
    size,
    lines,
  }));
}

/** What the page's filters leave of the sweeps. */
export function narrowedTo(sweeps: Sweep[], wanted: Row[]): Sweep[] {
  const kept = new Set(wanted);
  return sweeps
    .map((sweep) => ({
      ...sweep,
      lines: sweep.lines
        .map((line) => ({ ...line, rows: line.rows.filter((row) => kept.has(row)) }))
        .filter(({ rows }) => rows.length > 0),
    }))
    .filter(hasCurve);
}

export function rowsIn({ lines }: Sweep): Row[] {
  return lines.flatMap(({ rows }) => rows);
}
