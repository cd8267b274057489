// `saltbox migrate`: the steps from Salt to saltbox.
import { resolve } from "node:path";
import { SALT_CONFIG_DIR } from "../../setup/migrate/salt-config.ts";
import { defineCommand, type FlagTable, flag, UsageFailure } from "../flags.ts";
import { configFlags, pathArg } from "../shared-flags.ts";
import { targetFlags } from "../target-flags.ts";
import { compareFlags, reportFlags, runCheck, runCompare } from "./migrate-check.ts";
import { importFlags, runImport } from "./migrate-master.ts";

const from = flag.value(
  "--from=DIR",
  pathArg(`Salt's configuration folder; by default $SALT_CONFIG_DIR, or else ${SALT_CONFIG_DIR}.`),
);

const migrateFlags = { from, ...importFlags, ...reportFlags, ...compareFlags, ...targetFlags, ...configFlags };

const { local, saltCall, ...delivery } = compareFlags;

/** The flags that each form acts on. */
const FORMS: Readonly<Record<string, FlagTable>> = {
  check: { from, ...reportFlags },
  "check GLOB": { from, ...reportFlags },
  master: { from, ...importFlags, ...configFlags },
  compare: { from, local, saltCall, ...reportFlags },
  "compare TARGET": { saltCall, ...delivery, ...reportFlags, ...targetFlags, ...configFlags },
};

function checkForm([action, ...operands]: readonly string[], given: Readonly<Record<string, unknown>>): void {
  const [form, takes] =
    Object.entries(FORMS).find(
      ([words]) => words.split(" ")[0] === action && words.split(" ").length === operands.length + 1,
    ) ?? [];
  if (!takes) throw new UsageFailure("Name an action: check [GLOB], master, or compare [TARGET].");
  for (const [key, { parts }] of Object.entries(migrateFlags)) {
    if (given[key] && !(key in takes)) throw new UsageFailure(`'${parts.names.at(-1)}' is not for '${form}'.`);
  }
}

export default defineCommand({
  summary: "Take over from Salt.",
  usage: "check [GLOB] | master | compare [TARGET]",
  details:
    "`check` reads a Salt master or minion, changes nothing, and reports what saltbox lacks and which minions can " +
    "move. Its exit status is 0 if all can, 1 if anything is lacking or unknown, and 2 if there is no installation.\n\n" +
    "`master` imports a Salt master's settings, its key, its minions' keys, and their cached grains and mine. " +
    "Salt's files are only read, and salt-master may be running. It can be repeated.\n\n" +
    "`compare` compiles a highstate with Salt and with saltbox: this host's, or from a saltbox master that of each " +
    "Salt minion in TARGET. Its exit status is 0 for the same, 1 for a difference, and 2 if a host was not compared.",
  flags: migrateFlags,
  examples: [
    ["check", "Say what stands in the way of moving the installation in /etc/salt."],
    ["master --dry-run", "Show what would be imported from /etc/salt."],
    ["master", "Import it into /etc/saltbox."],
    ["compare 'web*' --source salt://saltbox", "Compare the highstates of these Salt minions."],
    ["compare", "Compare the highstate of this host, which runs Salt."],
  ],
  run(invocation) {
    const { words, flags, settings } = invocation;
    checkForm(words, flags);
    const folder = flags.from ?? resolve(process.env.SALT_CONFIG_DIR || SALT_CONFIG_DIR);
    if (words[0] === "master") return runImport(folder, flags, settings);
    return words[0] === "check" ? runCheck(folder, invocation) : runCompare(folder, invocation);
  },
});
