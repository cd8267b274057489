// Builds the context of one job. Grains, files and pillar cost nothing until a function asks for them.
import type { Context, Registry } from "../declare/context.ts";
import type { FileSource } from "../files/source.ts";
import type { Dict } from "../value/value.ts";
import { registry as builtIn } from "./registry.ts";

interface ContextParts extends Pick<Context, "config" | "site" | "job" | "log"> {
  /** Left out, they are collected from the host. */
  readonly grains?: Dict | undefined;
  /** Left out, it has no extensions. */
  readonly registry?: Registry;
}

const hostGrains = (): typeof import("../host/grains/index.ts") => require("../host/grains/index.ts");

export function createContext({ config, grains, site, job, log, registry = builtIn }: ContextParts): Context {
  let files: FileSource | undefined;
  const context: Context = {
    config,
    site,
    job,
    log,
    registry,
    caller: "command",
    pillar: () => site.cachedPillar(context),
    get grains() {
      grains ??= hostGrains().collectGrains(config);
      return grains;
    },
    get files() {
      files ??= site.openFiles();
      return files;
    },
  };
  return context;
}
