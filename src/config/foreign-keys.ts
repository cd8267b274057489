// What a daemon says of a key that saltbox does not act on.
import { suggestion } from "../value/suggest.ts";

export const OWN_PORTS = "Its ports are link_port and join_port, so that Salt's stay free.";
const SUPERVISED = "Leave that to the service manager.";
const SESSION_KEYS = "A Salt minion's own session key proves its requests; those in salt_minions_v2 have none.";

/** Salt's keys whose purpose saltbox serves in another way. */
const ADVICE: ReadonlyMap<string, string> = new Map([
  ["master_port", OWN_PORTS],
  ["publish_port", OWN_PORTS],
  ["ret_port", OWN_PORTS],
  ["user", "It runs as the user who starts it."],
  ["daemon", SUPERVISED],
  ["pidfile", SUPERVISED],
  ["open_mode", "Keys are always checked; see auto_accept."],
  ["autosign_grains_dir", "No key is accepted for its grains; see autosign_file."],
  ["sign_pub_messages", "Jobs for Salt minions are always signed."],
  ["zmq_filtering", "Each job goes to its targets alone, whether or not they filter."],
  ["minimum_auth_version", "Version 2 is refused, except from the minions in salt_minions_v2."],
  ["require_minion_sign_messages", SESSION_KEYS],
  ["drop_messages_signature_fail", SESSION_KEYS],
]);

export function foreignKeyWarning(name: string, known: readonly string[]): string {
  const advice = ADVICE.get(name);
  return `saltbox does not act on the key '${name}'.${advice ? ` ${advice}` : suggestion(name, known)}`;
}
