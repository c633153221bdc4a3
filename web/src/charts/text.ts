/** SVG neither wraps its text nor makes room for it. */

export const LINE_HEIGHT = 17;
/** A file may be opened where the fonts are wider. */
const SLACK = 1.08;

let ruler: CanvasRenderingContext2D | null = null;

export function textWidth(text: string): number {
  if (!ruler) {
    ruler = document.createElement("canvas").getContext("2d");
    if (ruler) ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  }
  return SLACK * (ruler?.measureText(text).width ?? 7 * text.length);
}

/** Breaks at spaces, and within a word only if it is very long. */
export function wrapped(text: string, width: number): string[] {
  const rows: string[] = [];
  let row = "";
  for (const word of text.match(/\S{1,30}\s*/gu) ?? []) {
    if (row && textWidth((row + word).trimEnd()) > width) {
      rows.push(row.trimEnd());
      row = "";
    }
    row += word;
  }
  return [...rows, row.trimEnd()];
}
