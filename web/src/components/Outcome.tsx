import type { ComponentChildren, JSX } from "preact";
import type { Summary } from "../api/types";

export type OutcomeKind = keyof Summary;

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
