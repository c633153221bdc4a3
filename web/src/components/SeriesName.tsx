import type { JSX } from "preact";
import type { PlacedSeries, Series } from "../api/types";
import { dotted, formatSettings, known } from "../format";
import { useSite } from "../site";

/** What tells a series from the others of its model. */
export function describeSeries({ traits }: Series, machine?: string): string {
  return dotted(
    [...traits, machine ?? ""]
      .filter((trait) => trait !== "batch unknown" && known(trait))
      .map((trait) => trait.replace(/^(\d+)x(?=\d|text)/, "$1×")),
  );
}

export function SeriesName({ series, link }: { series: PlacedSeries; link: string }): JSX.Element {
  const machine = useSite().machines.length > 1 ? series.machine : undefined;
  return (
    <span class="series-name">
      <a href={link}>{series.model}</a>
      <small title={formatSettings({ ...series.config, ...series.options }) || undefined}>
        {describeSeries(series, machine)}
      </small>
    </span>
  );
}
