import type { Estimate } from "./api/types";

/** Stands for "not measured", which must never read as 0. */
export const DASH = "–";

const MIB = 2 ** 20;
const GIB = 2 ** 30;

// One locale for everyone, so that a figure reads the same when it is pasted to someone else.
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});

function formatNumber(value: number): string {
  return (value === 0 || Math.abs(value) >= 100 ? whole : threeDigits).format(value);
}

export function formatBytes(bytes: number): string {
  return bytes >= GIB ? `${formatNumber(bytes / GIB)} GiB` : `${formatNumber(bytes / MIB)} MiB`;
}

/** The unit to write beside `formatValue`'s text; empty where that text has its own. */
export function unitLabel(unit: string): string {
  return ["bytes", "x", "count"].includes(unit) ? "" : unit;
}

function formatRatio(ratio: number): string {
  return ratio >= 0.1 ? ratio.toFixed(2) : ratio.toPrecision(2);
}

export function formatValue(value: number, unit: string): string {
  if (unit === "bytes") return formatBytes(value);
  if (unit === "count") return whole.format(value);
  return unit === "x" ? `${formatRatio(value)}×` : formatNumber(value);
}

export function formatInterval({ low, high }: Estimate, unit: string): string | null {
  if (low == null || high == null) return null;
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
  if (Number.isNaN(time.getTime())) return timestamp;
  return `${time.toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

export function formatCount(count: number, noun: string): string {
  return `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSettings(settings: Record<string, unknown> | null): string {
  return Object.entries(settings ?? {})
    .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}
