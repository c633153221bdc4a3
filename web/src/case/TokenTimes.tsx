import type { JSX } from "preact";
import type { Result } from "../api/types";
import { type Chart, type ChartLine, extentOf } from "../charts/chart";
import { LineChart } from "../charts/LineChart";
import { countScale, valueScale } from "../charts/scale";
import { Card } from "../components/Card";
import { describeSeries } from "../components/SeriesName";
import { dotted, formatQuantity, formatWhole } from "../format";

const STATISTICS = [
  ["median_ms", "median"],
  ["p99_ms", "99th percentile"],
] as const;

export function TokenTimes({ run, result }: { run: string; result: Result }): JSX.Element | null {
  const times = result.token_times ?? [];
  if (times.length === 0) return null;
  const lines = STATISTICS.map(
    ([key, name], look): ChartLine => ({
      name,
      look,
      points: times.map((time) => ({
        x: { value: time.position },
        y: { value: time[key] },
        text: `position ${formatWhole(time.position)}: ${formatQuantity(time[key], "ms")}`,
      })),
    }),
  );
  const positions = times.map(({ position }) => position);
  const [first, last] = [Math.min(...positions), Math.max(...positions)];
  const chart: Chart = {
    title: "Time per token by position",
    subject: dotted([result.model, describeSeries(result)]),
    x: { label: "Position (tokens in the KV cache)", scale: countScale(first, last) },
    y: { label: "Time (ms)", scale: valueScale(extentOf(lines, "y"), "ms", false) },
    lines,
    notes: [
      last - first >= times.length && "A point stands for the steps from its position to the next.",
      result.status !== "pass" && `This case did not pass: ${result.status}.`,
      result.disturbed !== null && "These times were disturbed.",
    ].filter((note) => note !== false),
  };
  return (
    <Card title="Decode steps" note="each token's time, as the KV cache grows">
      <div class="card-body">
        <LineChart chart={chart} file={`${run} ${result.model} ${result.backend}`} />
      </div>
    </Card>
  );
}
