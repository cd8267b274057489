// Examines one role on this host. It reads and asks, and changes nothing.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_CONFIG_DIR, loadOptions } from "../../config/load.ts";
import { masterConfig, masterKeys } from "../../config/master.ts";
import { minionConfig, minionKeys } from "../../config/minion.ts";
import type { Dict } from "../../value/value.ts";
import { keyPairPath } from "../../wire/link-keys.ts";
import type { Role } from "../install/layout.ts";
import { askDaemon } from "./daemon.ts";
import { type Findings, faultFrom, ok, together, warning } from "./finding.ts";
import { checkDisk, checkPermissions } from "./folders.ts";
import { examineMaster, masterSettingTroubles } from "./master.ts";
import { examineMinion, minionSettingTroubles } from "./minion.ts";

/** A daemon that is run on flags alone has no file, but leaves its key. */
export function isConfigured(role: Role, folder: string | undefined, flags: Dict): boolean {
  const file = join(folder ?? DEFAULT_CONFIG_DIR, role);
  const { pki_dir } = (role === "master" ? masterConfig : minionConfig)(flags);
  const isOwnRoot = folder === undefined || flags.has("root_dir");
  return existsSync(file) || existsSync(`${file}.d`) || (isOwnRoot && existsSync(keyPairPath(pki_dir)));
}

function load(role: Role, folder: string | undefined, flags: Dict) {
  const { options, warnings } = loadOptions(role, role === "master" ? masterKeys : minionKeys, folder, flags);
  const common = { warnings, isMasterNamed: (options.get("master") ?? null) !== null };
  return role === "master"
    ? { ...common, role, config: masterConfig(options) }
    : { ...common, role, config: minionConfig(options) };
}

export async function examine(role: Role, folder: string | undefined, flags: Dict): Promise<Findings> {
  let loaded: ReturnType<typeof load>;
  try {
    loaded = load(role, folder, flags);
  } catch (error) {
    return { configuration: faultFrom(error, "Correct that, then run 'saltbox doctor' again for the other checks.") };
  }
  const { config, isMasterNamed } = loaded;
  const daemon = await askDaemon(role, config.sock_dir);
  const troubles = [
    ...loaded.warnings.map((text) => warning(text, "Correct or remove the setting, unless your states read it.")),
    ...(loaded.role === "master"
      ? masterSettingTroubles(loaded.config)
      : minionSettingTroubles(loaded.config, isMasterNamed, !daemon.isAbsent)),
  ];
  const [permissions, disk, own] = await Promise.all([
    checkPermissions(config, daemon.status !== undefined),
    checkDisk(config, role === "master" ? "Free some space, or lower keep_jobs_bytes." : "Free some space."),
    loaded.role === "master"
      ? examineMaster(loaded.config, daemon)
      : examineMinion(loaded.config, isMasterNamed, daemon.status),
  ]);
  const configuration = together(troubles, ok(`The settings in ${config.config_dir} are valid.`));
  return { configuration, permissions, disk, daemon: daemon.finding, ...own };
}
