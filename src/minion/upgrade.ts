import type { Duty, DutyParts } from "./duty.ts";

export async function startUpgrades(_parts: DutyParts): Promise<Duty> {
  return { close() {} };
}
