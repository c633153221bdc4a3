import type { Estimate } from "./api/types";

/** Stands for "not measured", which must never read as 0. */
export const DASH = "–";

const BYTE_UNITS: [size: number, suffix: string][] = [
  [2 ** 30, " GiB"],
  [2 ** 20, " MiB"],
  [2 ** 10, " KiB"],
];

/** Below this, the zeros are too many to count. */
const LEAST_PLAIN_NATS = 1e-4;

// One locale for everyone, so that a figure reads the same when it is pasted to someone else.
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});

const compact = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 4,
});

function formatNumber(value: number): string {
  if (Math.abs(value) >= 1e7) return compact.format(value);
  return (value === 0 || Math.abs(value) >= 100 ? whole : threeDigits).format(value);
}

export function byteUnit(bytes: number): [size: number, suffix: string] {
  return BYTE_UNITS.find(([size]) => bytes >= size) ?? [1, " B"];
}

export function formatBytes(bytes: number): string {
  const [size, suffix] = byteUnit(bytes);
  return (size === 1 ? whole.format(bytes) : formatNumber(bytes / size)) + suffix;
}

export function bytesIfAny(bytes: number | null | undefined): string | null {
  return bytes ? formatBytes(bytes) : null;
}

/** The unit to write beside `formatValue`'s text; empty where that text has its own. */
export function unitLabel(unit: string): string {
  return ["bytes", "x", "count", "share"].includes(unit) ? "" : unit;
}

function formatRatio(ratio: number): string {
  return ratio >= 0.1 ? ratio.toFixed(2) : ratio.toPrecision(2);
}

export function formatValue(value: number, unit: string): string {
  if (unit === "bytes") return formatBytes(value);
  if (unit === "count") return whole.format(value);
  if (unit === "share") return formatShare(value);
  if (unit === "nats" && Math.abs(value) < LEAST_PLAIN_NATS) return formatError(value);
  return unit === "x" ? `${formatRatio(value)}×` : formatNumber(value);
}

export function formatQuantity(value: number | null, unit: string): string {
  if (value === null) return DASH;
  const label = unitLabel(unit);
  return formatValue(value, unit) + (label && label !== "%" ? `\u00a0${label}` : label);
}

/** With as many digits as it takes to tell ticks that are `step` apart. */
export function formatTick(value: number, step: number, unit: string): string {
  if (unit === "share") return `${formatTick(100 * value, 100 * step, "")}%`;
  if (unit === "nats" && value !== 0 && Math.abs(value) < LEAST_PLAIN_NATS)
    return Number(value.toPrecision(6)).toExponential();
  const plain: [number, string] = value >= 1e9 ? [1e9, "B"] : value >= 1e7 ? [1e6, "M"] : [1, ""];
  const [scale, suffix] = unit === "bytes" ? byteUnit(value) : plain;
  let digits = Math.max(0, Math.min(8, -Math.floor(Math.log10(step / scale) + 1e-9)));
  if (unit !== "bytes" && Math.abs((((step / scale) * 10 ** digits) % 1) - 0.5) < 0.01) digits += 1;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (value / scale).toLocaleString("en-US", options) + (unit === "x" ? "×" : suffix);
}

/** New over old, as a signed percentage. */
export function formatChange(ratio: number): string {
  const percent = Math.abs(ratio - 1) * 100;
  if (percent < 0.05) return "0.0%";
  return `${ratio > 1 ? "+" : "−"}${percent >= 100 ? whole.format(percent) : percent.toFixed(1)}%`;
}

export function formatInterval(
  { low, high }: Pick<Estimate, "low" | "high">,
  unit: string,
): string | null {
  if (low == null || high == null) return null;
  if (high > 4 * low) return "(too noisy to tell)";
  const bound = (value: number): string =>
    unit === "x" ? formatRatio(value) : formatValue(value, unit);
  return `[${bound(low)}, ${bound(high)}]`;
}

export function formatError(error: number | null): string {
  if (error === null) return DASH;
  return error === 0 ? "0" : error.toExponential(2);
}

/** Rounds down, so that only complete agreement reads as 100%. */
export function formatShare(share: number): string {
  return `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

/** In UTC, to match CI logs wherever the reader is. */
export function formatTime(timestamp: string): string {
  const time = new Date(timestamp);
  if (Number.isNaN(time.getTime())) return "date unknown";
  return `${time.toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

export function formatDate(timestamp: string): string {
  return formatTime(timestamp).replace(/ \S+ UTC$/, "");
}

export function formatDuration(seconds: number): string {
  if (seconds < 90) return formatCount(Math.round(seconds), "second");
  if (seconds < 90 * 60) return formatCount(Math.round(seconds / 60), "minute");
  if (seconds < 36 * 3600) return formatCount(Math.round(seconds / 3600), "hour");
  return formatCount(Math.round(seconds / 86400), "day");
}

export function formatAge(timestamp: string): string {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  return seconds >= 0 ? `${formatDuration(seconds)} ago` : formatTime(timestamp);
}

/** Null for what an import did not know. */
export function known(text: string): string | null {
  return text === "" || text === "unknown" ? null : text;
}

export function knownCommit(commit: string): string | null {
  return /^[0-9a-f]{40}$/.test(commit) ? commit.slice(0, 8) : known(commit);
}

export function formatCommit(commit: string): string {
  return knownCommit(commit) ?? DASH;
}

/** One line of the parts that have something to say. */
export function dotted(parts: (string | number | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function formatWhole(count: number): string {
  return whole.format(count);
}

export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${whole.format(count)} ${count === 1 ? noun : plural}`;
}

export function formatSettings(settings: Record<string, unknown> | null): string {
  return Object.entries(settings ?? {})
    .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}
