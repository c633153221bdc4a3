import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Select } from "../components/Select";
import { describeRun, useRuns } from "../hooks/useRuns";

export function RunPicker(props: {
  label: string;
  value: string | null;
  none?: string;
  onChange: (run: string) => void;
}): JSX.Element {
  const runs = useRuns();
  const options = useMemo(
    () => runs.map((run): [string, string] => [run.id, `${run.id} · ${describeRun(run)}`]),
    [runs],
  );
  return <Select {...props} options={options} />;
}
