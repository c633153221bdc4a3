/** What is painted on a history's chart, besides its line. */

import uPlot from "uplot";
import type { History } from "../api/types";
import { kindOfStatus } from "../components/Outcome";
import { formatChange } from "../format";
import type { Zoom } from "./zoom";

const COLOURS = ["accent", "muted", "line", "bad", "good", "absent"] as const;

type Palette = Record<(typeof COLOURS)[number], string> & { font: string };

/** A canvas cannot use CSS variables, so an element resolves them for it. */
export function paletteOf(element: HTMLElement): Palette {
  const colours = COLOURS.map((name) => {
    element.style.color = `var(--${name})`;
    return [name, getComputedStyle(element).color];
  });
  element.style.color = "";
  return { ...Object.fromEntries(colours), font: getComputedStyle(element).fontFamily };
}

/** A level's ends by index. One that began before the points that were fetched starts at 0. */
export function levelSpans({ levels, points }: History) {
  const places = new Map(points.map(({ run }, index) => [run, index]));
  return levels.flatMap((level) => {
    const last = places.get(level.last_run);
    return last === undefined ? [] : [{ ...level, first: places.get(level.first_run) ?? 0, last }];
  });
}

export class Marks {
  private readonly places: Map<string, number>;

  constructor(
    private readonly history: History,
    zoom: Zoom,
    private readonly palette: Palette,
  ) {
    const inView = history.points.slice(zoom[0], zoom[1] + 1);
    this.places = new Map(inView.map(({ run }, index) => [run, zoom[0] + index]));
  }

  behind(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const y = (value: number): number => plot.valToPos(value, "y", true);
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    ctx.fillStyle = this.palette.accent;
    for (const { first, last, low, high, value } of levelSpans(this.history)) {
      const left = plot.valToPos(first - 0.5, "x", true);
      const width = plot.valToPos(last + 0.5, "x", true) - left;
      ctx.globalAlpha = 0.12;
      ctx.fillRect(left, y(high), width, y(low) - y(high));
      ctx.globalAlpha = 0.5;
      ctx.fillRect(left, y(value), width, uPlot.pxRatio);
    }
    // Fainter where they crowd, or they would hide the band.
    ctx.globalAlpha = Math.min(0.45, bbox.width / uPlot.pxRatio / this.places.size / 12);
    for (const index of this.places.values()) {
      const { low, high } = this.history.points[index] ?? {};
      if (low == null || high == null) continue;
      ctx.fillRect(
        plot.valToPos(index, "x", true) - uPlot.pxRatio / 2,
        y(high),
        uPlot.pxRatio,
        y(low) - y(high),
      );
    }
    ctx.restore();
  }

  inFront(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const { palette, history } = this;
    ctx.save();
    ctx.font = `${11 * uPlot.pxRatio}px ${palette.font}`;
    ctx.textBaseline = "middle";
    ctx.textAlign = "left";
    const versions = history.versions.map(({ run, name, to }) => ({
      run,
      text: `${name} ${to}`,
      colour: palette.muted,
    }));
    const tones = { regression: palette.bad, improvement: palette.good, neither: palette.muted };
    const changes = history.changes.map(({ first_run, ratio, direction, state }) => ({
      run: first_run,
      text: `${ratio > 1 ? "▲" : "▼"} ${formatChange(ratio)}${state === "suspected" ? "?" : ""}`,
      colour: tones[direction],
    }));
    this.rules(plot, versions, 26, [4, 4]);
    this.rules(plot, changes, 10, []);

    ctx.textAlign = "center";
    for (const index of this.places.values()) {
      const kind = kindOfStatus(history.points[index]?.status ?? "pass");
      if (kind === "passed" || kind === "skipped") continue;
      ctx.fillStyle = kind === "missing" ? palette.absent : palette.bad;
      ctx.fillText(
        "✕",
        plot.valToPos(index, "x", true),
        bbox.top + bbox.height - 8 * uPlot.pxRatio,
      );
    }
    ctx.restore();
  }

  /** A line before each run, labelled `rise` pixels above the plot where there is room. */
  private rules(
    plot: uPlot,
    rules: { run: string; text: string; colour: string }[],
    rise: number,
    dashes: number[],
  ): void {
    const { ctx, bbox } = plot;
    const scale = uPlot.pxRatio;
    const top = bbox.top - rise * scale;
    let taken = 0;
    ctx.lineWidth = scale;
    ctx.setLineDash(dashes.map((length) => length * scale));
    for (const { run, text, colour } of rules) {
      const index = this.places.get(run);
      if (index === undefined) continue;
      const x = Math.round(plot.valToPos(index - 0.5, "x", true)) + 0.5;
      ctx.strokeStyle = ctx.fillStyle = colour;
      ctx.beginPath();
      ctx.moveTo(x, top + 7 * scale);
      ctx.lineTo(x, bbox.top + bbox.height);
      ctx.stroke();
      const { width } = ctx.measureText(text);
      const left = Math.min(x - width / 2, ctx.canvas.width - width);
      if (left < taken) continue;
      ctx.fillText(text, left, top);
      taken = left + width + 6 * scale;
    }
  }
}
