import type { ComponentChildren, JSX } from "preact";
import { ApiError } from "../api/client";
import { Notice } from "./Notice";
import { SignIn } from "./SignIn";

interface Props {
  error: Error;
  advice: ComponentChildren;
  onRetry: () => void;
}

export function LoadFailure({ error, advice, onRetry }: Props): JSX.Element {
  const status = error instanceof ApiError ? error.status : undefined;
  if (status === 401) return <SignIn onSignedIn={onRetry} />;
  if (status === 400 || status === 404) {
    return (
      <Notice title={status === 404 ? "Not found" : "The server cannot answer that"} alert>
        <p class="sentence">{error.message}</p>
        {advice}
      </Notice>
    );
  }
  return (
    <Notice title={status === null ? "Cannot reach the server" : "The results did not load"} alert>
      {status === null ? (
        <p>
          Check that <code>torchgauge serve</code> is still running.
        </p>
      ) : (
        <p class="sentence">{error.message}</p>
      )}
      <button type="button" class="button" onClick={onRetry}>
        Try again
      </button>
    </Notice>
  );
}
