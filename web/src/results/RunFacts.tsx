import type { JSX } from "preact";
import type { Machine, RunHeader } from "../api/types";
import { Facts } from "../components/Facts";
import { bytesIfAny, dotted, formatCount, formatTime, known, knownCommit } from "../format";

const STATE_NOTES: Record<RunHeader["state"], [name: string, meaning: string] | null> = {
  finished: null,
  // The store cannot tell a live runner from one that was killed.
  running: ["Unfinished.", "This run is still going, or its runner was killed."],
  interrupted: ["Interrupted.", "This run was stopped before its end."],
};

function machineText({ name, cores, memory_bytes }: Machine): string {
  const parts = [known(name), cores && formatCount(cores, "core"), bytesIfAny(memory_bytes)];
  return dotted(parts);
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
          ["Commit", knownCommit(run.commit)],
          ["Branch", run.branch],
        ]}
      />
      {note && (
        <p class="message message-warning">
          <strong>{note[0]}</strong> {note[1]}
        </p>
      )}
    </>
  );
}
