import { recall, remember } from "../storage";

/** A reader's token is asked for once. A writer's is forgotten when the tab closes. */
const PLACES = {
  reader: ["localStorage", "read-token"],
  writer: ["sessionStorage", "token"],
} as const;

type Role = keyof typeof PLACES;

// For a browser that refuses storage.
const held: Partial<Record<Role, string>> = {};

export function tokenOf(role: Role): string | null {
  const [area, name] = PLACES[role];
  return held[role] ?? recall(area, name);
}

export function keepToken(role: Role, token: string): void {
  const [area, name] = PLACES[role];
  held[role] = token;
  remember(area, name, token);
  // A writer's token would be sent first, and this one is asked for because that was refused.
  if (role === "reader") keepToken("writer", "");
}
