// `saltbox migrate master`.
import { DEFAULT_CONFIG_DIR } from "../../config/load.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { type FlagValues, flag, flagGroup } from "../flags.ts";
import { type configFlags, pathArg } from "../shared-flags.ts";
import { printLine } from "../stdio.ts";
import { printStep } from "./install-shared.ts";

export const importFlags = flagGroup("For master", {
  dryRun: flag.switch("--dry-run", "Say what would be imported, and change nothing."),
  keyFile: flag.value("--key-file=FILE", pathArg("A copy of Salt's master.pem that has no passphrase.")),
  force: flag.switch("--force", "Replace another master key, and go on past settings that saltbox cannot honour."),
});

export async function runImport(
  from: string,
  { configDir = DEFAULT_CONFIG_DIR, ...flags }: FlagValues<typeof importFlags & typeof configFlags>,
  settings: Dict,
): Promise<number> {
  const {
    importMaster,
  }: typeof import("../../setup/migrate/import/index.ts") = require("../../setup/migrate/import/index.ts");
  const { config, lines, notes } = await importMaster({ ...flags, from, configDir, settings }).catch((error) => {
    if (!(error instanceof Failure) || error.message.includes("Nothing was imported")) throw error;
    throw new Failure(`${error.message}\nNothing was imported.`, { cause: error });
  });
  if (lines.length === 0) printLine("Nothing has changed since the last import.");
  else if (flags.dryRun) printLine("This is a dry run. A real one would:");
  for (const line of lines) printStep(line);
  for (const note of notes) printLine(note);
  if (flags.dryRun) return 0;
  const start = `saltbox install master${configDir === DEFAULT_CONFIG_DIR ? "" : ` -c ${quoteShellWord(configDir)}`}`;
  printLine(`Stop salt-master, which has ports ${config.publish_port} and ${config.ret_port}. Then run: ${start}`);
  return 0;
}
