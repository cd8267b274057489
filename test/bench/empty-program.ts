// The floor for starting and for memory: a program that does nothing, compiled as saltbox is.
import { strictEqual } from "node:assert";
import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { runProcess, type Scratch } from "../support/binary.ts";

const ROOT = join(import.meta.dir, "../..");

/** Gives its path. With an argument, it idles for an hour. */
export async function compileEmptyProgram(scratch: Scratch): Promise<string> {
  scratch.write("empty/src/main.ts", "if (process.argv.length > 2) setTimeout(() => {}, 3_600_000);");
  scratch.write("empty/src/store/sqlite/worker.ts", "export {};");
  copyFileSync(join(ROOT, "tsconfig.json"), scratch.path("empty/tsconfig.json"));
  symlinkSync(join(ROOT, "node_modules"), scratch.path("empty/node_modules"));
  const argv = [process.execPath, join(ROOT, "scripts/compile.ts"), "program", "packages.txt"];
  const { status, stderr } = await runProcess(argv, { cwd: scratch.path("empty") });
  strictEqual(status, 0, stderr);
  return scratch.path("empty/program");
}
