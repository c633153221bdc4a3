import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, acceptChanges } from "../api/client";
import type { Change } from "../api/types";
import { Command } from "../components/Command";
import { describeSeries } from "../components/SeriesName";
import { useSite } from "../site";
import { recall, remember } from "../storage";
import { describeShifts } from "./shifts";

interface Props {
  change: Change;
  onAccepted: () => void;
  onClose: () => void;
}

function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function explain(error: unknown): string {
  if (error instanceof ApiError && error.status === 401) return "The token is wrong.";
  return error instanceof Error ? error.message : String(error);
}

export function AcceptDialog({ change, onAccepted, onClose }: Props): JSX.Element {
  const { writable, metrics } = useSite();
  const dialog = useRef<HTMLDialogElement>(null);
  const [reason, setReason] = useState("");
  const [token, setToken] = useState(() => recall("sessionStorage", "token") ?? "");
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!writable || sending) return;
    setSending(true);
    setProblem(undefined);
    try {
      await acceptChanges([change.id], reason, token);
      remember("sessionStorage", "token", token);
      dialog.current?.close();
      onAccepted();
    } catch (error) {
      setProblem(explain(error));
      setSending(false);
    }
  };
  return (
    <dialog ref={dialog} aria-labelledby="accept-title" onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id="accept-title">Accept this change</h2>
        <p>
          <strong>{change.model}</strong>
          <small>{describeSeries(change, change.machine)}</small>
          {describeShifts(change.metrics, metrics)}
        </p>
        <p class="muted">It will no longer fail the gate. A later step still will.</p>
        <label class="dialog-field">
          Reason
          <input
            required
            value={reason}
            placeholder="Why it is intended"
            onInput={(event) => setReason(event.currentTarget.value)}
          />
        </label>
        {writable ? (
          <label class="dialog-field">
            Token
            <input
              required
              type="password"
              autocomplete="off"
              pattern="[!-~]+"
              title="One word of ASCII"
              placeholder="The server's TORCHGAUGE_TOKEN"
              value={token}
              onInput={(event) => setToken(event.currentTarget.value.trim())}
            />
          </label>
        ) : (
          <>
            <p>This server is read-only. Run this where its store is:</p>
            <Command
              text={`torchgauge accept ${change.id} --reason ${shellQuoted(reason || "…")}`}
            />
          </>
        )}
        {problem && (
          <p class="message message-newly_failing sentence" role="alert">
            {problem}
          </p>
        )}
        <div class="controls">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            {writable ? "Cancel" : "Close"}
          </button>
          {writable && (
            <button type="submit" class="button primary" aria-busy={sending}>
              Accept
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
