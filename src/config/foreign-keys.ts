// What a daemon says of a key that saltbox does not act on.
import { suggestion } from "../value/suggest.ts";

export const OWN_PORTS = "Its ports are link_port and join_port, so that Salt's stay free.";
const SUPERVISED = "Leave that to the service manager.";

/** Salt's keys whose purpose saltbox serves in another way. */
const ADVICE: ReadonlyMap<string, string> = new Map([
  ["master_port", OWN_PORTS],
  ["publish_port", OWN_PORTS],
  ["ret_port", OWN_PORTS],
  ["user", "It runs as the user who starts it."],
  ["daemon", SUPERVISED],
  ["pidfile", SUPERVISED],
  ["open_mode", "Keys are always checked; see auto_accept."],
]);

export function foreignKeyWarning(name: string, known: readonly string[]): string {
  const advice = ADVICE.get(name);
  return `saltbox does not act on the key '${name}'.${advice ? ` ${advice}` : suggestion(name, known)}`;
}
