import type { Point } from "../api/types";
import type { Params } from "../route";

/** The first and last points in view, by index. */
export type Zoom = [first: number, last: number];

/** The URL names runs, which stay the same as newer ones arrive. */
export function zoomIn(query: URLSearchParams, points: Point[]): Zoom {
  const [from, to] = ["from", "to"].map((name) => query.get(name));
  const first = Math.max(
    0,
    points.findIndex(({ run }) => run === from),
  );
  const last = points.findIndex(({ run }) => run === to);
  return [first, last >= first ? last : points.length - 1];
}

/** The newest run is left open, and so is the oldest where all are in view. */
export function zoomParams([first, last]: Zoom, points: Point[]): Params {
  return {
    from: first > 0 || last < points.length - 1 ? points[Math.max(first, 0)]?.run : null,
    to: last < points.length - 1 ? points[last]?.run : null,
  };
}
