import type { JSX } from "preact";
import type { Chart, ChartLine, ChartPoint } from "./chart";
import { KEY_WIDTH, type Layout, placeLabels, type Spot } from "./layout";
import { LINE_HEIGHT } from "./text";

/** One fewer than the colours, so that 30 lines each have a pair of their own. */
const MARKERS = [
  "M-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
  "M-3.3-3.3h6.6v6.6h-6.6z",
  "M0-4.8l4.6 8h-9.2z",
  "M0-4.8l4.8 4.8-4.8 4.8-4.8-4.8z",
  "M0 4.8l4.6-8h-9.2z",
];
const DASHES = ["6 3", "12 4", "2 3", "9 3 2 3", "4 6"];
const COLOURS = 6;
/** More would hide their line. */
const MOST_MARKERS = 32;

function classOf({ look, dashed }: ChartLine): string {
  return `${dashed ? "computed" : "measured"}${look === null ? "" : ` series-${look % COLOURS}`}`;
}

function markerOf({ look, dashed }: ChartLine): string | undefined {
  return dashed ? undefined : MARKERS[(look ?? 0) % MARKERS.length];
}

function dashesOf({ look, dashed }: ChartLine): string | undefined {
  return dashed ? DASHES[(look ?? 0) % DASHES.length] : undefined;
}

function errorBar(from: Spot, to: Spot): string {
  const cap = from[0] === to[0] ? "m-4 0h8m-4 0" : "m0-4v8m0-4";
  // So near the marker, caps would spoil its shape.
  const isShort = Math.hypot(to[0] - from[0], to[1] - from[1]) < 11;
  return isShort ? `M${from}L${to}` : `M${from}${cap}L${to}${cap}`;
}

export function Rows({ rows, x, y }: { rows: string[]; x: number; y: number }): JSX.Element {
  return (
    <>
      {rows.map((row, index) => (
        <text key={index} x={x} y={y + index * LINE_HEIGHT}>
          {row}
        </text>
      ))}
    </>
  );
}

function Curve({ line, layout: { x, y } }: { line: ChartLine; layout: Layout }): JSX.Element {
  const marker = markerOf(line);
  const every = Math.ceil(line.points.length / MOST_MARKERS);
  const spot = (point: ChartPoint): string => `${x(point.x.value)},${y(point.y.value)}`;
  const bars = ({ x: across, y: up }: ChartPoint): string[] => {
    const [a, b] = [x(across.value), y(up.value)];
    return [
      up.low != null && up.high != null && errorBar([a, y(up.low)], [a, y(up.high)]),
      across.low != null &&
        across.high != null &&
        errorBar([x(across.low), b], [x(across.high), b]),
    ].filter((bar) => bar !== false);
  };
  const [only] = line.points.length === 1 && !marker ? line.points : [];
  return (
    <g class={`curve ${classOf(line)}`}>
      <path
        class="stroke"
        stroke-dasharray={dashesOf(line)}
        d={only ? `M${spot(only)}m-12 0h24` : `M${line.points.map(spot).join(" ")}`}
      />
      {line.points.flatMap(bars).map((bar, index) => (
        <path key={index} class="error-bar" d={bar} />
      ))}
      {marker &&
        line.points
          .filter((_, index) => index % every === 0)
          .map((point, index) => (
            <path key={index} class="marker" d={marker} transform={`translate(${spot(point)})`}>
              <desc>{`${line.name}, ${point.text}`}</desc>
            </path>
          ))}
    </g>
  );
}

/** The axes, lines and legend, the same on the page and in a file. */
export function Drawing({ chart, layout }: { chart: Chart; layout: Layout }): JSX.Element {
  const { left, right, top, bottom, x, y } = layout;
  const measured = chart.lines.filter(({ dashed }) => !dashed);
  return (
    <>
      <g class="x-axis">
        {layout.xTicks.map(([value, text]) => (
          <g key={value}>
            <line class="grid" x1={x(value)} x2={x(value)} y1={top} y2={bottom} />
            <text x={x(value)} y={bottom + 15}>
              {text}
            </text>
          </g>
        ))}
        <text class="axis-label" x={(left + right) / 2} y={bottom + 34}>
          {chart.x.label}
        </text>
      </g>
      <g class="y-axis">
        {chart.y.scale.ticks.map(([value, text]) => (
          <g key={value}>
            <line class="grid" x1={left} x2={right} y1={y(value)} y2={y(value)} />
            <text x={left - 6} y={y(value) + 4}>
              {text}
            </text>
          </g>
        ))}
        <text class="axis-label" transform={`translate(12,${(top + bottom) / 2}) rotate(-90)`}>
          {chart.y.label}
        </text>
      </g>
      <path class="frame" d={`M${left} ${top}V${bottom}H${right}`} />
      {[...chart.lines.filter(({ dashed }) => dashed), ...measured].map((line, index) => (
        <Curve key={index} line={line} layout={layout} />
      ))}
      {placeLabels(measured, layout).map(({ line, label, spot: [across, down] }, index) => (
        <text key={index} class={`point-label ${classOf(line)}`} x={across} y={down + 4}>
          {label}
        </text>
      ))}
      {layout.legend.map(({ line, rows, ...at }, index) => (
        <g key={index} class={`entry ${classOf(line)}`} transform={`translate(${at.x},${at.y})`}>
          <path class="stroke" stroke-dasharray={dashesOf(line)} d="M0 0h24" />
          {!line.dashed && <path class="marker" d={markerOf(line)} transform="translate(12)" />}
          <Rows rows={rows} x={KEY_WIDTH} y={4} />
        </g>
      ))}
    </>
  );
}
