import { useEffect, useState } from "preact/hooks";
import { get } from "../api/client";
import type { RunHeader } from "../api/types";
import { dotted, formatTime, known } from "../format";
import { useSite } from "../site";

const FIRST = 50;
const PAGE = 1000;

/** What tells a run from the others in a menu, beside its id. */
export function describeRun({
  started_at,
  branch,
  machine,
  devices = [],
  summary,
}: RunHeader): string {
  const failing = summary.newly_failing > 0 && `${summary.newly_failing} newly failing`;
  return dotted([
    formatTime(started_at),
    branch,
    known(machine.name),
    ...devices.map(known),
    failing,
  ]);
}

/** Every run, newest first. The newest come at once, and the rest page by page. */
export function useRuns(): RunHeader[] {
  const total = useSite().runs;
  const [runs, setRuns] = useState<RunHeader[]>([]);
  useEffect(() => {
    let wanted = total > 0;
    const load = async (): Promise<void> => {
      const all = new Map<string, RunHeader>();
      for (let offset = 0, limit = FIRST; wanted && offset < total; offset += limit, limit = PAGE) {
        for (const run of (await get("runs", { offset, limit })).runs) all.set(run.id, run);
        if (wanted) setRuns([...all.values()]);
      }
    };
    // A menu with fewer runs is no fault of the page, which reports its own.
    load().catch(() => {});
    return () => {
      wanted = false;
    };
  }, [total]);
  return runs;
}
