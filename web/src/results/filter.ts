import { describeSeries } from "../components/SeriesName";
import { dotted, formatSettings } from "../format";
import { searchableFields } from "./identity";
import { outcomeOf, type Row } from "./rows";

/** The fields that have a menu, each under its own name in the URL. */
export const FILTER_FIELDS = [
  { key: "backend", label: "Backend" },
  { key: "mode", label: "Mode" },
  { key: "device", label: "Device" },
] as const;

export const NO_FILTER = { q: null, status: null, backend: null, mode: null, device: null };

/** A keyboard has no multiplication sign. */
function plain(text: string): string {
  return text.toLowerCase().replaceAll("×", "x");
}

/** All the words that a row shows. */
function textOf({ case: series, result }: Row): string {
  const { status = "missing", verdict, message, caveats = [], ab_verdict } = result ?? {};
  const marks = [series.weights === "random" && "random weights", formatSettings(series.config)];
  const shown = [series.model, describeSeries(series), ...searchableFields(series), ...marks];
  return plain(
    dotted([...shown, status, verdict, message, ...caveats, ab_verdict?.replace("_", " ")]),
  );
}

export function filtered(rows: Row[], query: URLSearchParams): Row[] {
  const words = plain(query.get("q") ?? "")
    .split(/\s+/)
    .filter(Boolean);
  const allows = (name: string, value: string): boolean => (query.get(name) || value) === value;
  return rows.filter((row) => {
    if (!allows("status", outcomeOf(row))) return false;
    if (!FILTER_FIELDS.every(({ key }) => allows(key, row.case[key]))) return false;
    const text = words.length > 0 ? textOf(row) : "";
    return words.every((word) => text.includes(word));
  });
}
