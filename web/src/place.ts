/** How far the page and its table were scrolled, which Back returns to. */

interface Place {
  page: number;
  table: [left: number, top: number];
}

let awaited: Place | undefined;

function tableFrame(): Element | null {
  return document.querySelector(".results .table-frame");
}

/** Before a link is followed. */
export function notePlace(): void {
  const frame = tableFrame();
  const place: Place = { page: scrollY, table: [frame?.scrollLeft ?? 0, frame?.scrollTop ?? 0] };
  history.replaceState({ place }, "");
  awaited = undefined;
}

/** On Back and Forward. The browser cannot restore it, since the page's data has yet to load. */
export function awaitPlace(): void {
  awaited = history.state?.place;
}

/** Once the page is drawn. */
export function restorePlace(): void {
  if (!awaited) return;
  scrollTo(0, awaited.page);
  tableFrame()?.scrollTo(...awaited.table);
  awaited = undefined;
}
