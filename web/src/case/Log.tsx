import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Opens at its end, where the traceback is. */
export function Log({ text }: { text: string }): JSX.Element {
  const log = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => log.current?.scrollTo(0, log.current.scrollHeight), [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <pre ref={log} class="log" tabIndex={0}>
      {text}
    </pre>
  );
}
