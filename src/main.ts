// The entry point, and the only place that exits.
import { runCommandLine } from "./cli/dispatch.ts";

if (process.argv[2] === "worker" && process.argv[3] === "targets") {
  (require("./host/child.ts") as typeof import("./host/child.ts")).becomeChild();
  (require("./master/asked-targets/process.ts") as typeof import("./master/asked-targets/process.ts")).serveTargets();
  process.exit(0);
}
process.exit(await runCommandLine(process.argv0, process.argv.slice(2)));
