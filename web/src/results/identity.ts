import type { Series } from "../api/types";
import type { Fact } from "../components/Facts";
import { known } from "../format";

export interface IdentityField {
  key: string;
  label: string;
  /** Null where the field does not apply or is unknown, which does not count as varying. */
  value: (of: Series) => string | number | null;
  numeric?: boolean;
  alwaysShown?: boolean;
  /** A value that is not worth stating when every case has it. */
  unremarkable?: string;
}

/** The model is not here: its cell also marks random weights and config overrides. */
const FIELDS: IdentityField[] = [
  { key: "backend", label: "Backend", value: (of) => of.backend, alwaysShown: true },
  {
    key: "variant",
    label: "Settings",
    value: (of) => of.settings.join(", ") || "default",
    unremarkable: "default",
  },
  { key: "mode", label: "Mode", value: (of) => of.mode, alwaysShown: true },
  { key: "device", label: "Device", value: (of) => of.device },
  { key: "device_name", label: "Device name", value: (of) => known(of.device_name) },
  { key: "threads", label: "Threads", value: (of) => of.threads || null, numeric: true },
  { key: "dtype", label: "Dtype", value: (of) => known(of.dtype) },
  { key: "batch_size", label: "Batch", value: (of) => of.batch_size || null, numeric: true },
  {
    key: "prompt_tokens",
    label: "Prompt tokens",
    value: (of) => of.prompt_tokens || null,
    numeric: true,
  },
  {
    key: "new_tokens",
    label: "New tokens",
    value: (of) => of.new_tokens || null,
    numeric: true,
  },
  {
    key: "prompt",
    label: "Prompt",
    value: (of) => of.options.prompt ?? "random tokens",
    unremarkable: "random tokens",
  },
];

export interface Identity {
  columns: IdentityField[];
  shared: Fact[];
  /** Then that is said once, and not on each row. */
  allRandom: boolean;
  /** The baseline of every case, if they have the same. */
  baseline: string | null;
}

/** Splits the fields into those that need a column and those that can be stated once. */
export function splitIdentity(cases: Series[], omitted: string[] = []): Identity {
  const [baseline = "", ...others] = new Set(cases.map((of) => of.baseline));
  const identity: Identity = {
    columns: [],
    shared: [],
    allRandom: cases.every((of) => of.weights === "random"),
    baseline: others.length === 0 ? known(baseline) : null,
  };
  for (const field of FIELDS.filter(({ key }) => !omitted.includes(key))) {
    const values = [...new Set(cases.map(field.value))].filter((value) => value !== null);
    if (field.alwaysShown || values.length > 1) identity.columns.push(field);
    else if (values[0] !== field.unremarkable) identity.shared.push([field.label, values[0]]);
  }
  return identity;
}

/** The fields in one line, where there are no headers to say what a number is. */
export function summaryOf(of: Series, fields: IdentityField[]): string {
  return fields
    .flatMap(({ label, numeric, value, unremarkable }) => {
      const own = value(of);
      if (own === null || own === unremarkable) return [];
      return [numeric ? `${label.toLowerCase()} ${own}` : own];
    })
    .join(" · ");
}

/** Each as a column shows it, and as a phone does. */
export function searchableFields(of: Series): string[] {
  return [summaryOf(of, FIELDS), of.settings.join(", ")];
}
