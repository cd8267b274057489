import type { Duty, DutyParts } from "./duty.ts";

export async function startBeacons(_parts: DutyParts): Promise<Duty> {
  return { close() {} };
}
