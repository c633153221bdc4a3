import type { JSX } from "preact";
import type { OperatorTime } from "../api/types";
import { dotted } from "../format";

const KINDS: Record<string, string> = {
  kernel: "generated kernel",
  extern: "library kernel",
  fallback: "fallback",
};

export function OperatorName({
  of,
}: {
  of: Pick<OperatorTime, "name" | "module" | "kind">;
}): JSX.Element {
  return (
    <span class="series-name">
      {of.name}
      <small>{dotted([of.module, KINDS[of.kind]])}</small>
    </span>
  );
}
