import type { Duty, DutyParts } from "./duty.ts";

export async function startSchedules(_parts: DutyParts): Promise<Duty> {
  return { close() {} };
}
