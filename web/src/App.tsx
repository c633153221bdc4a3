import type { JSX } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { Notice } from "./components/Notice";
import { RunPage } from "./run/RunPage";

export function App(): JSX.Element {
  // A new key mounts the page afresh. A reload would swap it for the browser's own error page
  // while the server is still down.
  const [attempt, setAttempt] = useState(0);
  const [crash] = useErrorBoundary((error) => console.error(error));
  if (crash) {
    return (
      <Notice title="This page could not be drawn" alert>
        <p>{String(crash)}</p>
        <p>
          <code>torchgauge report</code> shows the same results in a terminal.
        </p>
      </Notice>
    );
  }
  return <RunPage key={attempt} onRetry={() => setAttempt(attempt + 1)} />;
}
