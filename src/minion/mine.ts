import type { Duty, DutyParts } from "./duty.ts";

export async function startMine(_parts: DutyParts): Promise<Duty> {
  return { close() {} };
}
