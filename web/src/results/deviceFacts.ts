import type { Metric, Result, Telemetry } from "../api/types";
import type { Fact } from "../components/Facts";
import { formatValue, unitLabel } from "../format";

const UNKNOWN = "not known";

function telemetryFacts(seen: Telemetry): Fact[] {
  const { min_core_mhz: low, max_core_mhz: high, min_memory_mhz: memory } = seen;
  return [
    ["Card", `${seen.address}, driver ${seen.driver ?? UNKNOWN}`],
    ["Core clock", low === null ? UNKNOWN : `${low === high ? "" : `${low} to `}${high} MHz`],
    ["Memory clock", memory === null ? UNKNOWN : `${memory} MHz`],
    ["Throttling", seen.throttling ? seen.throttling.join(", ") || "none" : UNKNOWN],
    ["Other processes", seen.other_processes ?? UNKNOWN],
  ];
}

export function deviceFacts(result: Result, metrics: Metric[]): Fact[] {
  const { limits, numerics, telemetry } = result;
  const onOrOff = (setting: boolean): string => (setting ? "on" : "off");
  const billions = (rate: number, unit: string): string =>
    `${formatValue(rate / 1e9, unit)} ${unit}`;
  const details = metrics.flatMap(({ name, label, unit, detail }): Fact[] => {
    const estimate = detail && result.metrics[name];
    return estimate ? [[label, `${formatValue(estimate.value, unit)} ${unitLabel(unit)}`]] : [];
  });
  return [
    ["Measured bandwidth", limits && billions(limits.bytes_per_s, "GB/s")],
    ["Measured matrix rate", limits && billions(limits.flops_per_s, "GFLOP/s")],
    ["TF32", numerics && result.device !== "cpu" ? onOrOff(numerics.tf32) : null],
    ["Deterministic", numerics && onOrOff(numerics.deterministic)],
    ...details,
    ...(telemetry ? telemetryFacts(telemetry) : []),
  ];
}
