import type { ComponentChild, JSX } from "preact";

export type Fact = [label: string, value: ComponentChild];

interface Props {
  facts: Fact[];
  layout: "inline" | "stacked" | "rows";
}

export function hasValue([, value]: Fact): boolean {
  return value != null && value !== "";
}

/** Leaves out facts with no value: an imported run may lack nearly all of them. */
export function Facts({ facts, layout }: Props): JSX.Element {
  return (
    <dl class={`facts facts-${layout}`}>
      {facts.filter(hasValue).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
