// Runs the cases recorded from Salt against saltbox, through run.mjs.
import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { quoteShellWord } from "../../src/formats/shell-words.ts";
import { isRoot, runProcess, saltbox } from "../support/binary.ts";

/** A case needs root when it acts as another user, gives a file away, or expects to find that it is root. */
const NEEDS_ROOT = /\b(user|group|runas)[:=] ?(nobody|nogroup|root)\b|~root\b|%U|"user":"root"/;

const CASES = join(import.meta.dir, "cases");
const TIMEOUT_MS = 120_000;
const call = [...saltbox, "call"].map(quoteShellWord).join(" ");

/** Two cases run at a time: each waits for the one two places before it. */
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

function runInTurn(path: string) {
  const argv = [process.execPath, join(import.meta.dir, "run.mjs"), "--call", call, path];
  const run = Promise.resolve(lanes.shift()).then(() => runProcess(argv, { timeoutMs: TIMEOUT_MS }));
  lanes.push(run.catch(() => undefined));
  return run;
}

for (const suite of readdirSync(CASES).sort()) {
  describe(suite, () => {
    const names = [...new Bun.Glob(`${suite}/*.txtar`).scanSync(CASES)].sort();
    if (names.length === 0) throw new Error(`There is no case in ${suite}.`);
    for (const name of names) {
      const path = join(CASES, name);
      const isSkipped = !isRoot && NEEDS_ROOT.test(readFileSync(path, "utf8"));
      test.concurrent.skipIf(isSkipped)(
        isSkipped ? `${name} (needs root)` : name,
        async () => expect(await runInTurn(path)).toEqual({ status: 0, stdout: "1 passed, 0 failed\n", stderr: "" }),
        TIMEOUT_MS,
      );
    }
  });
}
