import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Change } from "../api/types";
import { Delta } from "../components/Delta";
import { formatDate, formatQuantity } from "../format";
import { metricNamed, titleOf } from "../metrics";
import { useSite } from "../site";
import { CommitRange } from "./CommitRange";
import { DecideContext } from "./Decisions";
import { describeShifts } from "./shifts";

const WORDS = { regression: "worse", improvement: "better", neither: "no change" };

interface Props {
  change: Change;
  subject: ComponentChildren;
}

export function ChangeRow({ change, subject }: Props): JSX.Element {
  const { metrics } = useSite();
  const decide = useContext(DecideContext);
  const others = change.metrics.filter((shift) => shift.metric !== change.metric);
  const metric = metricNamed(metrics, change.metric);
  const acceptable =
    change.standing !== "settled" &&
    change.metrics.some(({ direction }) => direction === "regression");
  const finding = change.direction === "neither" ? "noise" : change.direction;
  return (
    <li class="event">
      <div class="event-size">
        <Delta ratio={change.ratio} finding={finding} />{" "}
        <span class="muted hint">{WORDS[change.direction]}</span>
      </div>
      <div class="event-subject">{subject}</div>
      <div class="event-detail">
        {titleOf(metric)} {formatQuantity(change.before, metric.unit)} →{" "}
        <strong>{formatQuantity(change.after, metric.unit)}</strong>
        {change.notes.length > 0 && <small>{change.notes.join("; ")}</small>}
        {others.length > 0 && <small>with {describeShifts(others, metrics)}</small>}
      </div>
      <div class="event-when">
        <CommitRange
          from={{ id: change.previous_run, commit: change.previous_commit }}
          to={{ id: change.first_run, commit: change.first_commit }}
        />
        <small>{formatDate(change.started_at)}</small>
      </div>
      <div class="event-action">
        {acceptable && (
          <button type="button" class="button" onClick={() => decide({ change, action: "accept" })}>
            Accept…
          </button>
        )}
        {change.accepted && (
          <button
            type="button"
            class="button"
            onClick={() => decide({ change, action: "withdraw" })}
          >
            Withdraw…
          </button>
        )}
      </div>
    </li>
  );
}
