// `saltbox migrate`: the steps from Salt to saltbox.
import { resolve } from "node:path";
import { SALT_CONFIG_DIR } from "../setup/migrate/salt-config.ts";
import { defineCommand, flag, UsageFailure } from "./flags.ts";
import { importFlags, runImport } from "./migrate-master.ts";
import { configFlags, pathArg } from "./shared-flags.ts";

export default defineCommand({
  summary: "Take over from Salt.",
  usage: "master",
  details:
    "`master` imports a Salt master's settings, its key, its minions' keys, and their cached grains and mine. " +
    "Salt's files are only read, and salt-master may be running. It can be repeated.",
  flags: {
    from: flag.value(
      "--from=DIR",
      pathArg(`Salt's configuration folder; by default $SALT_CONFIG_DIR, or else ${SALT_CONFIG_DIR}.`),
    ),
    ...importFlags,
    ...configFlags,
  },
  examples: [
    ["master --dry-run", "Show what would be imported from /etc/salt."],
    ["master", "Import it into /etc/saltbox."],
  ],
  run({ words, flags, settings }) {
    const from = flags.from ?? resolve(process.env.SALT_CONFIG_DIR || SALT_CONFIG_DIR);
    if (words.length !== 1 || words[0] !== "master") throw new UsageFailure("Name an action: master.");
    return runImport(from, flags, settings);
  },
});
