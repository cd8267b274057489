import type { Core } from "./core.ts";

export async function startMasterSchedules(_core: Core): Promise<{ close(): void }> {
  return { close() {} };
}
