import type { Core } from "../core.ts";

export async function startReactor(_core: Core): Promise<{ waiting(): number; close(): void }> {
  return { waiting: () => 0, close() {} };
}
