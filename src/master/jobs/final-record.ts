import type { HostRecord } from "../../store/records.ts";
import type { Outcome } from "../../wire/messages.ts";

export function finalRecord(record: HostRecord, outcome: Outcome, body: Uint8Array, now: number): HostRecord {
  const { status, cause, retcode, success, outputter, states } = outcome;
  return {
    ...record,
    status,
    cause,
    retcode,
    success,
    outputter,
    states,
    wait: undefined,
    changedAt: now,
    hasBody: body.length > 0,
  };
}
