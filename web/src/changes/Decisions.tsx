import { type ComponentChildren, createContext, type JSX } from "preact";
import { useState } from "preact/hooks";
import { describeSeries } from "../components/SeriesName";
import { AcceptanceDialog, type Decision } from "./AcceptanceDialog";

/** Opens the dialog for a change. */
export const DecideContext = createContext<(decision: Decision) => void>(() => {});

/** Holds the dialog and its confirmation, which outlast the row of a change that is settled. */
export function Decisions({
  onDone,
  children,
}: {
  onDone: () => void;
  children: ComponentChildren;
}): JSX.Element {
  const [asked, setAsked] = useState<Decision>();
  const [done, setDone] = useState<Decision>();
  const finish = (decision: Decision): void => {
    setAsked(undefined);
    setDone(decision);
    onDone();
  };
  return (
    <DecideContext.Provider value={setAsked}>
      {children}
      {done && (
        <div class="confirmation message" role="status" aria-label="Confirmation">
          <p>
            <strong>{done.action === "accept" ? "Accepted:" : "No longer accepted:"}</strong>{" "}
            {done.change.model} <small>{describeSeries(done.change)}</small>
          </p>
          {done.action === "accept" && (
            <button
              type="button"
              class="button"
              onClick={() => setAsked({ ...done, action: "withdraw" })}
            >
              Undo…
            </button>
          )}
          <button type="button" class="button" onClick={() => setDone(undefined)}>
            Dismiss
          </button>
        </div>
      )}
      {asked && <AcceptanceDialog {...asked} onDone={finish} onClose={() => setAsked(undefined)} />}
    </DecideContext.Provider>
  );
}
