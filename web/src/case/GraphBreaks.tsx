import type { JSX } from "preact";
import type { GraphBreak } from "../api/types";
import { Card } from "../components/Card";

export function GraphBreaks({ breaks }: { breaks: GraphBreak[] }): JSX.Element {
  return (
    <Card title="Graph breaks" note="each reason that Dynamo gave, at each place">
      <div class="card-body">
        {breaks.map(({ reason, file, line }) => (
          <details key={`${file}:${line} ${reason}`}>
            <summary class="verbatim">{file ? `${file}:${line}` : reason.split("\n", 1)}</summary>
            <p class="verbatim">{reason}</p>
          </details>
        ))}
      </div>
    </Card>
  );
}
