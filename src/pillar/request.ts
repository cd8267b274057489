// Which pillar environment a request means.
import type { MinionConfig } from "../config/minion.ts";
import type { PillarRequest } from "../declare/context.ts";

/** Undefined means all of them. A minion applies its own settings before it asks, and the master then applies its. */
export function pillarenvFor(config: MinionConfig, request: PillarRequest): string | undefined {
  const fromSaltenv = config.pillarenv_from_saltenv ? (request.saltenv ?? config.saltenv) : undefined;
  return request.pillarenv || fromSaltenv || config.pillarenv || undefined;
}
