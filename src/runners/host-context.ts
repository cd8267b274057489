// The context in which a runner calls execution functions on the master.
import type { Context } from "../declare/context.ts";
import type { RunnerContext } from "./declare.ts";

/** With the extensions that were synced to the master. It loads the modules, so runners ask only when they need it. */
export function hostContext({ config, job, log }: RunnerContext): Context {
  const { createContext }: typeof import("../modules/context.ts") = require("../modules/context.ts");
  const { masterContext }: typeof import("../modules/master-site.ts") = require("../modules/master-site.ts");
  const extensions: typeof import("../modules/extensions/registry.ts") = require("../modules/extensions/registry.ts");
  const { config: own, site } = masterContext(config, job, log);
  return createContext({ config: own, site, job, log, registry: extensions.registryWithExtensions(own) });
}
