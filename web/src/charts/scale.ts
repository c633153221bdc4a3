import { formatTick } from "../format";

interface Scale {
  /** As a percentage of the width. */
  place: (value: number) => number;
  ticks: [value: number, text: string][];
  logarithmic: boolean;
}

const MOST_TICKS = 6;
const MARGIN = 0.05;
/** Beyond this ratio of its ends, a linear axis would heap the many against a few outliers. */
const WIDEST_LINEAR = 10;

function linear(least: number, most: number): Scale {
  const margin = Math.max(most - least, most * 0.02) * MARGIN || 1;
  const [low, span] = [least - margin, most - least + 2 * margin];
  const power = 10 ** Math.floor(Math.log10(span / MOST_TICKS));
  const step = power * ([1, 2, 5].find((factor) => span / (factor * power) <= MOST_TICKS) ?? 10);
  const first = Math.ceil(Math.max(low, 0) / step);
  const values = Array.from({ length: MOST_TICKS + 1 }, (_, index) => (first + index) * step);
  return {
    place: (value) => (100 * (value - low)) / span,
    ticks: values
      .filter((value) => value <= low + span)
      .map((value) => [value, formatTick(value, step, "")]),
    logarithmic: false,
  };
}

function logarithmic(least: number, most: number): Scale {
  const decades = Math.log10(most / least);
  const powers = Array.from(
    { length: Math.ceil(decades) + 2 },
    (_, index) => 10 ** (Math.floor(Math.log10(least)) + index),
  );
  const values = powers.flatMap((power) => (decades > 3 ? [power] : [power, 3 * power]));
  return {
    place: (value) => (100 * (Math.log10(value / least) / decades + MARGIN)) / (1 + 2 * MARGIN),
    ticks: values
      .filter((value) => value >= least && value <= most)
      .map((value) => [value, formatTick(value, value, "")]),
    logarithmic: true,
  };
}

export function scaleFor(least: number, most: number): Scale {
  return least > 0 && most / least > WIDEST_LINEAR ? logarithmic(least, most) : linear(least, most);
}
