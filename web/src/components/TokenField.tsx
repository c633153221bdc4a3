import type { JSX } from "preact";
import { ApiError } from "../api/client";

export function explainRefusal(error: unknown): string {
  if (error instanceof ApiError && error.status === 401) return "The token is wrong.";
  return error instanceof Error ? error.message : String(error);
}

interface Props {
  value: string;
  hint: string;
  onChange: (token: string) => void;
}

export function TokenField({ value, hint, onChange }: Props): JSX.Element {
  return (
    <label class="dialog-field">
      Token
      <input
        required
        type="password"
        autocomplete="off"
        pattern="[!-~]+"
        title="One word of ASCII"
        placeholder={hint}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value.trim())}
      />
    </label>
  );
}

export function Problem({ text }: { text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <p class="message message-newly_failing sentence" role="alert">
      {text}
    </p>
  );
}
