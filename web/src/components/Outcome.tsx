import type { ComponentChildren, JSX } from "preact";
import type { Summary } from "../api/types";

export type OutcomeKind = keyof Summary;

export const OUTCOME_LABELS: Record<OutcomeKind, string> = {
  passed: "passed",
  known_failing: "known failing",
  newly_failing: "newly failing",
  skipped: "skipped",
  missing: "missing",
};

export const OUTCOME_KINDS = Object.keys(OUTCOME_LABELS) as OutcomeKind[];

const SYMBOLS: Record<OutcomeKind, string> = {
  passed: "✓",
  known_failing: "△",
  newly_failing: "✕",
  skipped: "⊘",
  missing: "?",
};

interface Props {
  kind: OutcomeKind;
  children: ComponentChildren;
}

/** Words with a symbol and a colour, so that colour is never the only signal. */
export function Outcome({ kind, children }: Props): JSX.Element {
  return (
    <span class={`outcome outcome-${kind}`}>
      <span class="symbol" aria-hidden="true">
        {SYMBOLS[kind]}
      </span>
      {children}
    </span>
  );
}

const KINDS_OF_STATUS: Record<string, OutcomeKind> = {
  pass: "passed",
  pass_due_to_skip: "skipped",
  absent: "skipped",
  disturbed: "skipped",
  missing: "missing",
};

export function kindOfStatus(status: string): OutcomeKind {
  return KINDS_OF_STATUS[status] ?? "newly_failing";
}

/** For a status that comes with no word on what was expected. */
export function Status({ status }: { status: string }): JSX.Element {
  return <Outcome kind={kindOfStatus(status)}>{status}</Outcome>;
}

/** Why a result should not be trusted too far, such as "self-check". */
export function Caveats({ of }: { of: string[] }): JSX.Element | null {
  return of.length > 0 ? <span class="tag tag-caution">{of.join(", ")}</span> : null;
}
