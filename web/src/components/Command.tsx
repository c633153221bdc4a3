import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

const FEEDBACK_MS = 2000;

/** Selects the text when it cannot be copied, so that the reader can still press Ctrl+C. */
async function copyText(element: HTMLElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(element.textContent ?? "");
    return true;
  } catch {
    // There is no clipboard API over plain HTTP, which is how a lab's dashboard is often served.
    getSelection()?.selectAllChildren(element);
    return document.execCommand("copy");
  }
}

export function Command({ text }: { text: string }): JSX.Element {
  const code = useRef<HTMLElement>(null);
  const [feedback, setFeedback] = useState<string | null>(null);
  useEffect(() => {
    if (!feedback) return;
    const timer = setTimeout(() => setFeedback(null), FEEDBACK_MS);
    return () => clearTimeout(timer);
  }, [feedback]);

  const copy = async (): Promise<void> => {
    if (code.current) setFeedback((await copyText(code.current)) ? "Copied" : "Selected");
  };
  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <button type="button" class="button" aria-live="polite" onClick={copy}>
        {feedback ?? "Copy"}
      </button>
    </div>
  );
}
