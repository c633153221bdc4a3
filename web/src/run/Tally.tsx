import type { JSX } from "preact";
import type { Summary } from "../api/types";
import { Outcome, type OutcomeKind } from "../components/Outcome";

const COUNTS: [OutcomeKind, string][] = [
  ["passed", "passed"],
  ["known_failing", "known failing"],
  ["newly_failing", "newly failing"],
  ["skipped", "skipped"],
  ["missing", "missing"],
];

export function Tally({ summary }: { summary: Summary }): JSX.Element {
  return (
    <ul class="tally" aria-label="Tally">
      {COUNTS.map(([kind, label]) => (
        <li key={kind} class={summary[kind] === 0 ? "none" : undefined}>
          <Outcome kind={kind}>
            <strong>{summary[kind]}</strong> {label}
          </Outcome>
        </li>
      ))}
    </ul>
  );
}
