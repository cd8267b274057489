// The context in which a runner calls execution functions on the master.
import type { Context } from "../declare/context.ts";
import type { RunnerContext } from "./declare.ts";

/** It loads the modules, so runners ask only when they need it. */
export function hostContext({ config, job, log }: RunnerContext): Context {
  const { masterContext }: typeof import("../modules/master-site.ts") = require("../modules/master-site.ts");
  return masterContext(config, job, log);
}
