// The lines of tools such as `ps`, for the functions whose answers keep a tool's own layout.
import { compileRegex } from "../../formats/regex/index.ts";
import { query } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";

/** A tool that could list only some things, as `df` with one stale mount, still counts. */
export function linesOf(argv: readonly string[]): string[] {
  const { retcode, stdout, stderr } = query(argv);
  if (retcode !== 0 && stdout === "") throw new Failure(`${argv[0]} exited with ${retcode}: ${stderr}`);
  return stdout.split("\n").filter((line) => line !== "");
}

/** The command line that called `caller` holds the pattern too, and is left out. */
export function listedProcesses(flags: string, pattern: string, caller: string): string[] {
  const regex = compileRegex(pattern);
  return linesOf(["ps", flags])
    .slice(1)
    .filter((line) => regex.search(line) && !line.includes(` ${caller} `));
}
