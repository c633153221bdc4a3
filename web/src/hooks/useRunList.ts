import { useCallback, useEffect, useState } from "preact/hooks";
import { fetchRuns } from "../api/client";
import type { RunHeader } from "../api/types";

interface Pages {
  /** Newest first; absent until the first page arrives. */
  runs?: RunHeader[];
  nextOffset: number;
  hasOlder: boolean;
  loading: boolean;
  error?: Error;
}

export interface RunList extends Omit<Pages, "nextOffset"> {
  loadOlder: () => void;
}

/** A run stored between two requests shifts the offsets, so pages can overlap. */
function appendNew(known: RunHeader[], page: RunHeader[]): RunHeader[] {
  const ids = new Set(known.map((run) => run.id));
  return [...known, ...page.filter((run) => !ids.has(run.id))];
}

export function useRunList(): RunList {
  const [pages, setPages] = useState<Pages>({ nextOffset: 0, hasOlder: false, loading: true });

  const load = useCallback((offset: number): void => {
    setPages((old) => ({ ...old, loading: true }));
    fetchRuns(offset).then(
      ({ runs, total }) =>
        setPages((old) => ({
          runs: appendNew(old.runs ?? [], runs),
          nextOffset: offset + runs.length,
          hasOlder: offset + runs.length < total,
          loading: false,
        })),
      (error) => setPages((old) => ({ ...old, loading: false, error })),
    );
  }, []);
  useEffect(() => load(0), [load]);

  const loadOlder = (): void => {
    if (!pages.loading) load(pages.nextOffset);
  };
  return { ...pages, loadOlder };
}
