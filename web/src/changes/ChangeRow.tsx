import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Delta } from "../components/Delta";
import { formatDate, formatQuantity } from "../format";
import { metricNamed, titleOf } from "../metrics";
import { useSite } from "../site";
import { AcceptDialog } from "./AcceptDialog";
import { CommitRange } from "./CommitRange";
import { describeChanges, type Step } from "./step";

interface Props {
  step: Step;
  subject: ComponentChildren;
  onAccepted: () => void;
}

export function ChangeRow({ step, subject, onAccepted }: Props): JSX.Element {
  const { metrics } = useSite();
  const [accepting, setAccepting] = useState(false);
  const [change, ...others] = step;
  const metric = metricNamed(metrics, change.metric);
  const acceptable = change.direction === "regression" && change.standing !== "settled";
  return (
    <li class="event">
      <div class="event-size">
        <Delta ratio={change.ratio} finding={change.direction} />{" "}
        <span class="muted hint">{change.direction === "regression" ? "worse" : "better"}</span>
      </div>
      <div class="event-subject">{subject}</div>
      <div class="event-detail">
        {titleOf(metric)} {formatQuantity(change.before, metric.unit)} →{" "}
        <strong>{formatQuantity(change.after, metric.unit)}</strong>{" "}
        {change.gradual && <span class="tag">gradual</span>}
        {others.length > 0 && <small>with {describeChanges(others, metrics)}</small>}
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
          <button type="button" class="button" onClick={() => setAccepting(true)}>
            Accept…
          </button>
        )}
        {accepting && (
          <AcceptDialog
            changes={step}
            onAccepted={onAccepted}
            onClose={() => setAccepting(false)}
          />
        )}
      </div>
    </li>
  );
}
