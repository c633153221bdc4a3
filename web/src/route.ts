/** The URL is the pages' whole state, so any view can be linked to and Back undoes it. */

import { useLayoutEffect, useState } from "preact/hooks";
import { awaitPlace, notePlace } from "./place";
import { REPORT } from "./report";

/** What is null, undefined or empty is left out of the URL. */
export type Params = Record<string, string | number | null | undefined>;

// A file's query cannot be changed without loading it again.
const PREFIX = REPORT ? "#" : "./?";
const MOVED = "torchgauge:moved";

function currentSearch(): string {
  return (REPORT ? location.hash : location.search).slice(1);
}

export function encode(params: Params): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value != null && value !== "") query.set(name, String(value));
  }
  return query.toString();
}

export function href(params: Params): string {
  const query = encode(params);
  return query || REPORT ? PREFIX + query : "./";
}

/** The present view, but for `changes`. Its table starts again from the top unless they say. */
export function hrefWith(changes: Params): string {
  const present = Object.fromEntries(new URLSearchParams(currentSearch()));
  return href({ ...present, offset: null, ...changes });
}

export function go(url: string, how: "push" | "replace" = "push"): void {
  if (new URL(url, location.href).href === location.href) return;
  if (how === "push") notePlace();
  history[how === "push" ? "pushState" : "replaceState"](null, "", url);
  dispatchEvent(new Event(MOVED));
}

export function update(changes: Params, how: "push" | "replace" = "push"): void {
  go(hrefWith(changes), how);
}

/** A count from the URL, where anything may have been typed. */
export function countIn(query: URLSearchParams, name: string, fallback = 0): number {
  const text = query.get(name) ?? "";
  return /^\d{1,9}$/.test(text) ? Number(text) : fallback;
}

function followLink(event: MouseEvent): void {
  if (event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const url = (event.target as Element).closest("a")?.getAttribute("href");
  if (!url || !(url.startsWith(PREFIX) || url === "./")) return;
  event.preventDefault();
  go(url);
}

/** For the root alone, which hands the query down. */
export function useRoute(): URLSearchParams {
  const [search, setSearch] = useState(currentSearch);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const follow = (): void => setSearch(currentSearch());
    addEventListener("popstate", awaitPlace, listening);
    addEventListener("popstate", follow, listening);
    addEventListener(MOVED, follow, listening);
    addEventListener("click", followLink, listening);
    return () => listening.abort();
  }, []);
  return new URLSearchParams(search);
}
