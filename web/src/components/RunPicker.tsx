import type { JSX } from "preact";
import type { RunHeader } from "../api/types";
import { formatTime } from "../format";
import type { RunList } from "../hooks/useRunList";

interface Props {
  list: RunList;
  selected: string;
  onSelect: (id: string) => void;
}

function optionText({ id, started_at, summary }: RunHeader): string {
  const failing = summary.newly_failing > 0 ? ` · ${summary.newly_failing} newly failing` : "";
  return `${formatTime(started_at)} · ${id}${failing}`;
}

export function RunPicker({ list, selected, onSelect }: Props): JSX.Element | null {
  if (!list.runs?.length) return null;
  // A link can name a run older than the pages loaded so far.
  const listed = list.runs.some((run) => run.id === selected);
  return (
    <div class="run-picker">
      <select
        aria-label="Run"
        value={selected}
        onChange={(event) => onSelect(event.currentTarget.value)}
      >
        {list.runs.map((run) => (
          <option key={run.id} value={run.id}>
            {optionText(run)}
          </option>
        ))}
        {!listed && <option value={selected}>{selected}</option>}
      </select>
      {list.hasOlder && (
        <button type="button" class="button" aria-busy={list.loading} onClick={list.loadOlder}>
          Load older
        </button>
      )}
      {list.error && <p role="alert">Older runs did not load. {list.error.message}</p>}
    </div>
  );
}
