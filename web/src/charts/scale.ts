import { byteUnit, formatTick, formatWhole } from "../format";

export interface Scale {
  /** As a percentage of the axis. */
  place: (value: number) => number;
  ticks: [value: number, text: string][];
  logarithmic: boolean;
}

const MOST_TICKS = 6;
const MARGIN = 0.05;
/** Beyond this ratio of its ends, a linear axis would heap the many against a few outliers. */
const WIDEST_LINEAR = 10;

function linear(least: number, most: number, unit = ""): Scale {
  const margin = Math.max(most - least, most * 0.02) * MARGIN || 1;
  const [low, span] = [least - margin, most - least + 2 * margin];
  const [size] = unit === "bytes" ? byteUnit(most) : [1];
  const power = size * 10 ** Math.floor(Math.log10(span / size / MOST_TICKS));
  const step = power * ([1, 2, 5].find((factor) => span / (factor * power) <= MOST_TICKS) ?? 10);
  const first = Math.ceil(Math.max(low, 0) / step);
  const values = Array.from({ length: MOST_TICKS + 1 }, (_, index) => (first + index) * step);
  return {
    place: (value) => (100 * (value - low)) / span,
    ticks: values
      .filter((value) => value <= low + span)
      .map((value) => [value, value === 0 ? "0" : formatTick(value, step, unit)]),
    logarithmic: false,
  };
}

function logarithmic(least: number, most: number, unit = ""): Scale {
  const decades = Math.log10(most / least);
  const powers = Array.from(
    { length: Math.ceil(decades) + 2 },
    (_, index) => 10 ** (Math.floor(Math.log10(least)) + index),
  );
  const factors = decades > 3 ? [1] : decades > 2 ? [1, 3] : [1, 2, 5];
  const values = powers.flatMap((power) => factors.map((factor) => factor * power));
  return {
    place: (value) => (100 * (Math.log10(value / least) / decades + MARGIN)) / (1 + 2 * MARGIN),
    ticks: values
      .filter((value) => value >= least && value <= most)
      .map((value) => [value, formatTick(value, value, unit)]),
    logarithmic: true,
  };
}

export function scaleFor(least: number, most: number): Scale {
  return least > 0 && most / least > WIDEST_LINEAR ? logarithmic(least, most) : linear(least, most);
}

/** From 0, so that heights compare. It `mayBeLog` if the other axis is. */
export function valueScale(values: number[], unit: string, mayBeLog: boolean): Scale {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return mayBeLog && unit !== "bytes" && least > 0 && most / least > WIDEST_LINEAR
    ? logarithmic(least, most, unit)
    : linear(Math.min(least, 0), most, unit);
}

export function countScale(least: number, most: number): Scale {
  // At least so wide that no tick falls between two counts.
  return linear(least, Math.max(most, least + MOST_TICKS / 2));
}

/** A tick for each of the ascending `sizes`, in log 2 if that spreads them more evenly. */
export function sizeScale(sizes: number[]): Scale {
  const unevenness = (places: number[]): number => {
    const gaps = places.slice(1).map((place, index) => place - (places[index] ?? 0));
    return Math.max(...gaps) / Math.min(...gaps);
  };
  const isGeometric = sizes.length > 2 && unevenness(sizes.map(Math.log2)) < unevenness(sizes);
  return {
    ...(isGeometric ? logarithmic : linear)(Math.min(...sizes), Math.max(...sizes)),
    ticks: sizes.map((size) => [size, formatWhole(size)]),
  };
}
