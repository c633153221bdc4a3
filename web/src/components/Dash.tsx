import type { JSX } from "preact";
import { DASH } from "../format";

export function Dash(): JSX.Element {
  return <span class="muted">{DASH}</span>;
}
