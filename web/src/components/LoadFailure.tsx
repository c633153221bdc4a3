import type { JSX } from "preact";
import { ApiError } from "../api/client";
import { Notice } from "./Notice";

interface Props {
  error: Error;
  onRetry: () => void;
}

export function LoadFailure({ error, onRetry }: Props): JSX.Element {
  const unreachable = error instanceof ApiError && error.status === null;
  return (
    <Notice title={unreachable ? "Cannot reach the server" : "The results did not load"} alert>
      {unreachable ? (
        <p>
          Check that <code>torchgauge serve</code> is still running.
        </p>
      ) : (
        <p>{error.message}</p>
      )}
      <button type="button" class="button" onClick={onRetry}>
        Try again
      </button>
    </Notice>
  );
}
