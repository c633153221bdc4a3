import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { update } from "../route";
import { useSite } from "../site";

type Option = string | [value: string, text: string];

interface Props {
  label: string;
  value: string | null;
  options: Option[];
  /** The text of the choice that leaves the value empty. */
  none?: string;
  onChange: (value: string) => void;
}

export function Select({ label, value, options, none, onChange }: Props): JSX.Element {
  const id = useId();
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  if (none) pairs.unshift(["", none]);
  // A link may hold a value that is not on offer, and the control must not hide it.
  if (value && !pairs.some(([known]) => known === value)) pairs.push([value, value]);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value ?? ""} onChange={(event) => onChange(event.currentTarget.value)}>
        {pairs.map(([known, text]) => (
          <option key={known} value={known}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

export function BranchSelect({ branch }: { branch: string | null }): JSX.Element | null {
  const { branches } = useSite();
  if (branches.every((name) => name === (branch ?? branches[0]))) return null;
  return (
    <Select
      label="Branch"
      value={branch}
      options={branches}
      none={branch ? undefined : "Choose"}
      onChange={(chosen) => update({ branch: chosen, from: null, to: null })}
    />
  );
}
