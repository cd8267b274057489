// The site of a minion that has no master: files and pillar come from its own folders.
import type { MinionConfig } from "../config/minion.ts";
import type { Context, PillarRequest, Site } from "../declare/context.ts";
import { Logger } from "../host/log.ts";
import type { Dict } from "../value/value.ts";

export function localSite(config: MinionConfig): Site {
  let cached: Dict | undefined;

  function compile(context: Context, request: PillarRequest): Dict {
    const { compilePillar }: typeof import("../pillar/compile.ts") = require("../pillar/compile.ts");
    const pillar = compilePillar(context, request);
    if (Object.values(request).every((field) => field === undefined)) cached = pillar;
    return pillar;
  }

  return {
    openFiles() {
      const { openFileRoots }: typeof import("../files/configured.ts") = require("../files/configured.ts");
      return openFileRoots(config, new Logger(config.log_level ?? "warning", config.log_format));
    },
    cachedPillar: (context) => cached ?? compile(context, {}),
    compilePillar: compile,
    // There is nobody to tell, nobody to dictate settings and nobody to assign labels.
    publishGrains: () => undefined,
    stateConfig: (own) => own,
    labels: () => new Map(),
    master: undefined,
  };
}
