// A Salt master's settings, as one file of saltbox's.
import { join } from "node:path";
import { checkOption, readOptionFiles } from "../../../config/load.ts";
import { masterKeys } from "../../../config/master.ts";
import { readableYaml } from "../../../formats/yaml/dump.ts";
import { entryAt } from "../../../host/entry.ts";
import { Failure, messageOf } from "../../../value/failure.ts";
import { updateDeep } from "../../../value/merge.ts";
import { str } from "../../../value/repr.ts";
import { type Dict, equals, isDict, itemsOf, type Value } from "../../../value/value.ts";
import type { SaltConfig } from "../salt-config.ts";

export const importedFile = (configDir: string): string => join(configDir, "master.d", "00-from-salt.conf");

/** Where Salt keeps its own files, and how it runs. With these, saltbox would write among Salt's files. */
const SALTS_OWN = new Set([
  ...["pki_dir", "cachedir", "sock_dir", "pidfile", "log_file", "key_logfile", "extension_modules"],
  ...["conf_file", "default_include", "include", "user", "daemon"],
]);

export interface ImportedSettings {
  readonly text: string;
  /** With the operator's own files. */
  readonly options: Dict;
  readonly notes: readonly string[];
}

/** A key that the operator's own files or flags give is left to those. */
export function importSettings(salt: SaltConfig, configDir: string, flags: Dict, force: boolean): ImportedSettings {
  const own = ownOptions(configDir);
  const imported = translated(salt);
  const overruled = [...imported.keys()].filter((key) => own.has(key) && !flags.has(key));
  const differing = overruled.filter((key) => !equals(own.get(key) ?? null, imported.get(key) ?? null));
  for (const key of overruled) imported.delete(key);
  for (const [key, value] of flags) imported.set(key, value);

  const idle: string[] = [];
  for (const [key, value] of imported) {
    try {
      if (checkOption(masterKeys, str(key), value, salt.placeOf(str(key)))) idle.push(str(key));
    } catch (error) {
      throw new Failure(`${messageOf(error)}\nGive '${key}' in ${join(configDir, "master")}, and Salt's is left out.`);
    }
  }
  const breaches = breachesIn(imported).map(([key, why]) => `${salt.placeOf(key)}: ${key}: ${why}`);
  if (breaches.length > 0 && !force) throw new Failure(`${breaches.join("\n")}\nAdd --force to import all the same.`);

  const header =
    `# Made by 'saltbox migrate master' from ${JSON.stringify(salt.folder)}. The next import replaces it.\n` +
    "# To change a setting, give it in another file, and import again.\n";
  return {
    text: header + readableYaml(imported),
    options: new Map([...own, ...imported, ["config_dir", configDir]]),
    notes: [
      ...breaches,
      ...(differing.length > 0 ? [`Your files in ${configDir} overrule Salt's: ${differing.join(", ")}.`] : []),
      ...(idle.length > 0 ? [`Carried over for templates to read, but not acted on: ${idle.join(", ")}.`] : []),
    ],
  };
}

function ownOptions(configDir: string): Dict {
  const check = (key: string, value: Value, place: string) => void checkOption(masterKeys, key, value, place);
  const [main, ...included] = readOptionFiles(join(configDir, "master"), check, [importedFile(configDir)]);
  if ((main.get("default_include") ?? "master.d/*.conf") !== "master.d/*.conf")
    throw new Failure(`${join(configDir, "master")} changes default_include, so the import would not be read.`);
  return included.reduce((all, layer) => updateDeep(all, layer), main);
}

export function translated(salt: SaltConfig): Dict {
  const options: Dict = new Map([...salt.options].filter(([key]) => !SALTS_OWN.has(str(key))));
  for (const key of ["autosign_file", "autoreject_file"]) {
    const path = salt.text(key);
    if (path) options.set(key, salt.underRoot(path));
  }
  const keyring = join(salt.folder, "gpgkeys");
  if (!options.has("gpg_keydir") && entryAt(keyring)) options.set("gpg_keydir", keyring);
  const hours = options.get("keep_jobs");
  if (typeof hours === "number" && options.delete("keep_jobs") && !options.has("keep_jobs_seconds"))
    options.set("keep_jobs_seconds", hours * 3600);
  const groups = itemsOf(options.get("nodegroups"));
  if (groups?.every(isDict)) options.set("nodegroups", new Map(groups.flatMap((group) => [...group])));
  // In Salt, any other value is false.
  if (options.has("auto_accept")) options.set("auto_accept", options.get("auto_accept") === true);
  return options.set("salt_minions", true);
}

/** The settings without which minions would be cut off, or be given only a part of their states. */
export function breachesIn(options: Dict): [key: string, why: string][] {
  const backends = (itemsOf(options.get("fileserver_backend")) ?? []).filter((name) => name !== "roots");
  const isOn = (key: string) => {
    const value = options.get(key);
    return isDict(value) ? value.size > 0 : Boolean(value);
  };
  const breaches: Record<string, string | false> = {
    transport: (options.get("transport") ?? "zeromq") !== "zeromq" && "saltbox serves Salt minions only over zeromq.",
    fileserver_backend: backends.length > 0 && `saltbox serves file_roots alone, not ${backends.map(str).join(", ")}.`,
    master_tops: isOn("master_tops") && "saltbox takes a host's states from the top file alone.",
    order_masters: isOn("order_masters") && "saltbox does not serve syndics.",
    syndic_master: isOn("syndic_master") && "saltbox cannot be a syndic.",
    open_mode: isOn("open_mode") && "saltbox always checks keys, so a minion whose key has changed is denied.",
  };
  return Object.entries(breaches).flatMap(([key, why]) => (why ? [[key, why] as [string, string]] : []));
}
