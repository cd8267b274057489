import type { Duty, DutyParts } from "./duty.ts";

export async function startStartupStates(_parts: DutyParts): Promise<Duty> {
  return { close() {} };
}
