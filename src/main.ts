// The entry point, and the only place that exits.
import { runCommandLine } from "./cli/dispatch.ts";

process.exit(await runCommandLine(process.argv0, process.argv.slice(2)));
