// Turns a Salt minion's configuration into files of our own. Salt's are only read.
import { join } from "node:path";
import { readMappingFile } from "../../config/load.ts";
import { readableYaml } from "../../formats/yaml/dump.ts";
import { entryBehind } from "../../host/entry.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, equals } from "../../value/value.ts";
import type { Layout } from "../install/layout.ts";
import { keepCopy, type Step } from "../install/plan.ts";
import { SaltConfig } from "../migrate/salt-config.ts";

/** Salt's own places and its wire. Any other key is kept, known or not, since trees keep their data here. */
const LEFT_BEHIND = new Set(
  `id root_dir pki_dir data_dir cachedir sock_dir log_file pidfile extension_modules user include default_include
  config_dir conf_file __role master_finger master_port ret_port publish_port transport`.split(/\s+/),
);

/** What salt-minion's files give, less what only it can use. */
export function carriedOptions(saltDir: string): Dict {
  const read = new SaltConfig(saltDir, "minion").options;
  const options: Dict = new Map([...read].filter(([key, value]) => value !== null && !LEFT_BEHIND.has(str(key))));
  if (!options.get("master")) options.set("master", "salt");
  // Salt saves its own housekeeping among the user's jobs.
  const jobs = [...asDict(options.get("schedule"))].filter(([name]) => !str(name).startsWith("__"));
  // Where another file has a job too, the saved one is what runs.
  const saved = asDict(readMappingFile(join(saltDir, "minion.d/_schedule.conf")).get("schedule"));
  options.set("schedule", new Map(jobs.map(([name, job]) => [name, saved.get(name) ?? job])));
  const keyring = join(saltDir, "gpgkeys");
  if (!options.has("gpg_keydir") && entryBehind(keyring)) options.set("gpg_keydir", keyring);
  return options;
}

export const staticGrains = (configDir: string): Dict => readMappingFile(join(configDir, "grains"));

/** Settings may hold passwords. Grains keep the mode that they had. */
export function settingsSteps({ configDir }: Layout, saltDir: string, options: Dict): Step[] {
  const content = `# Copied from ${saltDir} by migrate.minion. A later move writes it again.\n${readableYaml(options)}`;
  const [path, grains, earlier] = [join(configDir, "grains"), staticGrains(saltDir), staticGrains(configDir)];
  const mode = entryBehind(join(saltDir, "grains"))?.mode ?? 0o644;
  return [
    { op: "write", path: join(configDir, "minion.d/from-salt.conf"), content, mode: 0o600 },
    ...(earlier.size > 0 && !equals(earlier, grains) ? [keepCopy(path)] : []),
    { op: "write", path, content: readableYaml(grains), mode },
  ];
}
