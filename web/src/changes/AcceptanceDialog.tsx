import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, acceptChange, withdrawAcceptance } from "../api/client";
import { keepToken, tokenOf } from "../api/tokens";
import type { Change } from "../api/types";
import { Command } from "../components/Command";
import { describeSeries } from "../components/SeriesName";
import { explainRefusal, Problem, TokenField } from "../components/TokenField";
import { useSite } from "../site";
import { describeShifts } from "./shifts";

export interface Decision {
  change: Change;
  action: "accept" | "withdraw";
}

interface Props extends Decision {
  /** Called once the server has stored it. */
  onDone: (decision: Decision) => void;
  onClose: () => void;
}

const WORDS = {
  accept: {
    title: "Accept this change",
    effect: "It will no longer fail the gate. A later step still will.",
    button: "Accept",
  },
  withdraw: {
    title: "Withdraw the acceptance",
    effect: "It will be judged again, and fail the gate if it still holds.",
    button: "Withdraw",
  },
};

function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Whether the server surely stored nothing. */
function wasRefused(error: unknown): boolean {
  return error instanceof ApiError && error.status !== null && error.status < 500;
}

export function AcceptanceDialog({ change, action, onDone, onClose }: Props): JSX.Element {
  const { writable, metrics } = useSite();
  const dialog = useRef<HTMLDialogElement>(null);
  const cancelled = useRef(false);
  const [reason, setReason] = useState("");
  const [token, setToken] = useState(() => tokenOf("writer") ?? "");
  const [stage, setStage] = useState<"idle" | "sending" | "cancelling">("idle");
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const accepts = action === "accept";
  const words = WORDS[action];

  const fail = (text: string): void => {
    setProblem(text);
    setStage("idle");
    if (!dialog.current?.open) dialog.current?.showModal();
  };
  // What has been sent cannot be called back, so cancelling waits for it and then undoes it.
  const undo = (error: unknown): Promise<void> =>
    (wasRefused(error) ? Promise.resolve() : withdrawAcceptance(change.id, token)).then(
      () => {
        dialog.current?.close();
        onClose();
      },
      (failure) => fail(`It may have been accepted all the same. ${explainRefusal(failure)}`),
    );
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!writable || stage !== "idle") return;
    cancelled.current = false;
    setStage("sending");
    setProblem(undefined);
    const sent = accepts
      ? acceptChange(change.id, reason, token)
      : withdrawAcceptance(change.id, token);
    const error = await sent.catch((thrown: unknown) => thrown);
    if (cancelled.current) return undo(error);
    if (error) return fail(explainRefusal(error));
    keepToken("writer", token);
    dialog.current?.close();
    onDone({ change, action });
  };
  const cancel = (event: Event): void => {
    event.preventDefault();
    if (stage === "idle") dialog.current?.close();
    if (stage !== "sending" || !accepts) return;
    cancelled.current = true;
    setStage("cancelling");
  };
  const flags = accepts ? `--reason ${shellQuoted(reason || "…")}` : "--undo";
  return (
    <dialog
      ref={dialog}
      aria-labelledby="accept-title"
      onCancel={cancel}
      onClose={() => stage === "idle" && onClose()}
    >
      <form onSubmit={submit}>
        <h2 id="accept-title">{words.title}</h2>
        <p>
          <strong>{change.model}</strong>
          <small>{describeSeries(change, change.machine)}</small>
          {describeShifts(change.metrics, metrics)}
        </p>
        <p class="muted">{words.effect}</p>
        {accepts && (
          <label class="dialog-field">
            Reason
            <input
              required
              value={reason}
              placeholder="Why it is intended"
              onInput={(event) => setReason(event.currentTarget.value)}
            />
          </label>
        )}
        {writable ? (
          <TokenField value={token} hint="The server's TORCHGAUGE_TOKEN" onChange={setToken} />
        ) : (
          <>
            <p>This server is read-only. Run this where its store is:</p>
            <Command text={`torchgauge accept ${change.id} ${flags}`} />
          </>
        )}
        <Problem text={problem} />
        <div class="controls">
          <button
            type="button"
            class="button"
            disabled={stage !== "idle" && !accepts}
            onClick={cancel}
          >
            {stage === "cancelling" ? "Cancelling…" : writable ? "Cancel" : "Close"}
          </button>
          {writable && (
            <button type="submit" class="button primary" aria-busy={stage === "sending"}>
              {words.button}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
