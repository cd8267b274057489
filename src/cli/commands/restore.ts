// `saltbox restore`: makes this host the master that a backup was taken of.
import { masterKeys } from "../../config/master.ts";
import { restoreBackup, verifyBackup } from "../../setup/backup/restore.ts";
import { describeBackup, describeRestore } from "../../setup/backup/summary.ts";
import { defineCommand, flag } from "../flags.ts";
import { loadConfig } from "../settings.ts";
import { configFlags } from "../shared-flags.ts";
import { STDOUT, writeAll } from "../stdio.ts";
import { backupPathIn } from "./backup.ts";

export default defineCommand({
  summary: "Put a backup's store, key pair and schedules in place for a master on this host.",
  usage: "FILE",
  details:
    "The master must be stopped. Minions reconnect without enrolling again. Jobs that were unfinished at the backup " +
    "are not sent again, and join tokens are revoked. If a restore is interrupted, run it again.",
  flags: {
    check: flag.switch("--check", "Only verify the file, and show what it holds."),
    force: flag.switch("--force", "Set aside the store and the key pair that are here."),
    ...configFlags,
  },
  examples: [
    ["saltbox.tar", "Restore on a host that has had no master."],
    ["--check saltbox.tar", "Verify a backup."],
  ],
  async run(invocation) {
    const { words, flags } = invocation;
    const path = backupPathIn(words);
    if (flags.check) {
      writeAll(STDOUT, `${path} is intact.\n${describeBackup(verifyBackup(path))}`);
      return 0;
    }
    const restored = await restoreBackup(loadConfig("master", masterKeys, invocation).config, path, flags.force);
    writeAll(STDOUT, `Restored ${path}.\n${describeRestore(restored)}`);
    return 0;
  },
});
