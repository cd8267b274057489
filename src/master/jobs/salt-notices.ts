// What an operator is told when a job asks of Salt minions what only saltbox minions can do.
import { functionsOf } from "../../formats/call.ts";
import type { JobRecord } from "../../store/records.ts";

const NAMED_MAX = 3;
const OURS_ALONE = /^saltbox\./;

export function saltNotices({ fun, follow }: JobRecord, ids: readonly string[]): string[] {
  if (ids.length === 0) return [];
  const hosts = `Salt minions (${ids.length > NAMED_MAX ? ids.length : ids.join(", ")})`;
  const lacking = functionsOf(fun).filter((name) => OURS_ALONE.test(name));
  return [
    ...(follow ? [`${hosts} send no live output. Their results come when they have finished.`] : []),
    ...lacking.map((name) => `${hosts} do not have ${name}. To leave them out, target -G 'saltboxversion:*'.`),
  ];
}
