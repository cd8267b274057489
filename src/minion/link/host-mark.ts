// Tells a minion from its clones, which share every file with it, the journal's id and /etc/machine-id among them.
import { statSync } from "node:fs";
import { systemText, unlessRefused } from "../../host/system-file.ts";

/** It lasts through restarts of the minion, until the host boots. Containers share a boot, but not a folder. */
export function hostMark(dataDir: string): string {
  const folder = unlessRefused(() => statSync(dataDir, { bigint: true }));
  const facts = [systemText("/proc/sys/kernel/random/boot_id"), folder?.dev, folder?.ino];
  return Bun.hash(facts.join()).toString(16);
}
