import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { describeRun, useRuns } from "../hooks/useRuns";
import { update } from "../route";
import { useSite } from "../site";

interface Names {
  base: string;
  head: string;
}

/** Takes any name that the command line does, and suggests the likely ones. `shown` has the ids that they came to. */
export function RunNames({ base, head, shown }: Names & { shown?: Names }): JSX.Element {
  const { branches } = useSite();
  const runs = useRuns();
  const [typed, setTyped] = useState<Names>({ base, head });
  useLayoutEffect(() => setTyped({ base, head }), [base, head]);

  const field = (name: keyof Names, label: string): JSX.Element => (
    <label class="field">
      <span>{label}</span>
      <input
        required={name === "head"}
        list="run-names"
        spellcheck={false}
        autocapitalize="off"
        placeholder="id, branch or commit"
        value={typed[name]}
        onInput={({ currentTarget: { value } }) => setTyped((old) => ({ ...old, [name]: value }))}
      />
    </label>
  );
  const submit = (event: Event): void => {
    event.preventDefault();
    update({ base: typed.base.trim(), head: typed.head.trim() });
  };
  // A name such as a branch's means another run on the other side.
  const swap = (): void => {
    const isEdited = typed.base !== base || typed.head !== head;
    const names = isEdited || !shown ? typed : shown;
    update({ base: names.head, head: names.base });
  };
  return (
    <form class="controls" onSubmit={submit}>
      {field("base", "Base")}
      {field("head", "Head")}
      <button type="submit" class="button primary">
        Compare
      </button>
      <button type="button" class="button" onClick={swap}>
        Swap
      </button>
      <datalist id="run-names">
        {["latest", "latest~1", ...branches].map((name) => (
          <option key={name} value={name} />
        ))}
        {runs.map((run) => (
          <option key={run.id} value={run.id}>
            {describeRun(run)}
          </option>
        ))}
      </datalist>
    </form>
  );
}
