// Which returners a job names.
import { isReturnerName, RETURNER_NAMES, type ReturnerName } from "../config/returners.ts";
import type { Logger } from "../host/log.ts";

export const noSuchReturner = (name: string): string =>
  `There is no returner '${name}'. There are ${RETURNER_NAMES.join(", ")}.`;

/** Each name once. Those that are unknown are logged. */
export function knownReturners(names: readonly string[], jid: string, log: Logger): ReturnerName[] {
  const distinct = [...new Set(names)];
  for (const name of distinct) if (!isReturnerName(name)) log.error(noSuchReturner(name), { jid, returner: name });
  return distinct.filter(isReturnerName);
}
