import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";

interface Props {
  /** Names the view in the tab and in the browser's history. */
  title?: string;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Layout({ title, controls, children }: Props): JSX.Element {
  useEffect(() => {
    document.title = title ? `${title} · torchgauge` : "torchgauge";
  }, [title]);
  return (
    <>
      <header class="top-bar">
        <a class="brand" href="./">
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M4.2 19a10 10 0 1 1 15.6 0M12 14l4-5" />
          </svg>
          torchgauge
        </a>
        {controls}
      </header>
      <main>{children}</main>
    </>
  );
}
