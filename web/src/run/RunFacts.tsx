import type { JSX } from "preact";
import type { Machine, RunHeader } from "../api/types";
import { Facts } from "../components/Facts";
import { formatBytes, formatCount, formatTime } from "../format";

const STATE_NOTES: Record<RunHeader["state"], [name: string, meaning: string] | null> = {
  finished: null,
  // The store cannot tell a live runner from one that was killed.
  running: ["Unfinished.", "This run is still going, or its runner was killed."],
  interrupted: ["Interrupted.", "This run was stopped before its end."],
};

function machineText({ name, cores, memory_bytes }: Machine): string {
  const parts = [
    name,
    cores && formatCount(cores, "core"),
    memory_bytes && formatBytes(memory_bytes),
  ];
  return parts.filter(Boolean).join(" · ");
}

function shortCommit(commit: string): string {
  return /^[0-9a-f]{40}$/.test(commit) ? commit.slice(0, 12) : commit;
}

export function RunFacts({ run }: { run: RunHeader }): JSX.Element {
  const note = STATE_NOTES[run.state];
  return (
    <>
      <Facts
        layout="stacked"
        facts={[
          ["Started", formatTime(run.started_at)],
          ["Machine", machineText(run.machine)],
          ["CPU", run.machine.cpu],
          ["torch", run.versions.torch],
          ["transformers", run.versions.transformers],
          ["Commit", shortCommit(run.commit)],
          ["Branch", run.branch],
        ]}
      />
      {note && (
        <p class="run-state">
          <strong>{note[0]}</strong> {note[1]}
        </p>
      )}
    </>
  );
}
