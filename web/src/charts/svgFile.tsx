import { type JSX, render } from "preact";
import type { Chart } from "./chart";
import { Drawing, Rows } from "./Drawing";
import { layoutOf } from "./layout";
import { LINE_HEIGHT, wrapped } from "./text";

/** The same whatever the window's size. */
const WIDTH = 720;
const MARGIN = 16;

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin"];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor"];

/** One of these in a name would make the whole file malformed. */
const NOT_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function Sheet({ chart }: { chart: Chart }): JSX.Element {
  const inner = WIDTH - 2 * MARGIN;
  const layout = layoutOf(chart, inner);
  const subject = wrapped(chart.subject, inner);
  const notes = chart.notes.flatMap((note) => wrapped(note, inner));
  const top = MARGIN + 24 + subject.length * LINE_HEIGHT;
  const end = top + layout.height;
  const height = end + notes.length * LINE_HEIGHT + MARGIN;
  return (
    <svg class="drawing" width={WIDTH} height={height} viewBox={`0 0 ${WIDTH} ${height}`}>
      <title>{chart.title}</title>
      <rect class="paper" width={WIDTH} height={height} />
      <text class="heading" x={MARGIN} y={MARGIN + 12}>
        {chart.title}
      </text>
      <Rows rows={subject} x={MARGIN} y={MARGIN + 31} />
      <g transform={`translate(${MARGIN},${top})`}>
        <Drawing chart={chart} layout={layout} />
      </g>
      <Rows rows={notes} x={MARGIN} y={end + LINE_HEIGHT} />
    </svg>
  );
}

/** As attributes, since the pages' security policy forbids inline styles. */
function resolveStyles(element: Element, inherited?: CSSStyleDeclaration): void {
  const style = getComputedStyle(element);
  for (const name of [...PAINT, ...TYPE]) {
    const value = style.getPropertyValue(name);
    if (value !== inherited?.getPropertyValue(name)) element.setAttribute(name, value);
  }
  for (const child of element.children) resolveStyles(child, style);
}

/** A file that needs nothing of the page, in the colours of the present theme. */
export function svgFile(chart: Chart): Blob {
  const host = document.body.appendChild(document.createElement("div"));
  render(<Sheet chart={chart} />, host);
  const svg = host.firstElementChild as Element;
  resolveStyles(svg);
  const text = new XMLSerializer().serializeToString(svg).replace(NOT_XML, "\ufffd");
  host.remove();
  return new Blob([text, "\n"], { type: "image/svg+xml" });
}
