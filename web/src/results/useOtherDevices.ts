import { useMemo } from "preact/hooks";
import { fetchResults } from "../api/client";
import { useResource } from "../hooks/useResource";
import { type Row, rowsOf } from "./rows";

function deviceOf(row: Row): string {
  return `${row.case.device} ${row.case.device_name}`;
}

/** CUDA and ROCm are seldom in one run, so a pivot may take the devices it lacks from another. */
export function useOtherDevices(own: Row[], run: string | null): { rows: Row[]; note?: string } {
  const { data, error } = useResource({ run }, async (params) =>
    run ? fetchResults(params) : undefined,
  );
  return useMemo(() => {
    if (!run || !data) return { rows: [], note: error?.message };
    const devices = new Set(own.map(deviceOf));
    const rows = rowsOf(data)
      .filter((row) => !devices.has(deviceOf(row)))
      .map((row) => ({ ...row, otherRun: data.run.id }));
    return { rows, note: rows.length === 0 ? `${data.run.id} has no other device.` : undefined };
  }, [own, run, data, error]);
}
