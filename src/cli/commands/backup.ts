// `saltbox backup`: one file with all that a master cannot get back from anywhere else.
import { resolve } from "node:path";
import { masterKeys } from "../../config/master.ts";
import { describeBackup } from "../../setup/backup/summary.ts";
import { takeBackup } from "../../setup/backup/take.ts";
import { defineCommand, UsageFailure } from "../flags.ts";
import { loadConfig } from "../settings.ts";
import { configFlags } from "../shared-flags.ts";
import { STDOUT, writeAll } from "../stdio.ts";

export function backupPathIn([file, ...others]: readonly string[]): string {
  if (!file || others.length > 0) throw new UsageFailure("Name one backup file.");
  if (file === "-") throw new UsageFailure("A backup is a file, and cannot go through a pipe.");
  return resolve(file);
}

export default defineCommand({
  summary: "Copy a master's store, key pair and added schedules to one file.",
  usage: "FILE",
  details:
    "The master may be running. FILE is a tar archive that appears whole or not at all, and replaces an earlier " +
    "backup. It holds the master's secret key. The configuration, file_roots and pillar_roots are not in it.",
  flags: configFlags,
  examples: [["/var/backups/saltbox.tar", "Back up the master on this host."]],
  async run(invocation) {
    const path = backupPathIn(invocation.words);
    const manifest = await takeBackup(loadConfig("master", masterKeys, invocation).config, path);
    writeAll(STDOUT, `Wrote ${path}. It holds the master's secret key.\n${describeBackup(manifest)}`);
    return 0;
  },
});
