// Turns raw options into typed settings.
import { join, resolve } from "node:path";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import { type Dict, deepCopy } from "../value/value.ts";

export interface Configured {
  /** The folder given with `-c`. */
  readonly config_dir: string;
  /** Salt's `opts`: every default and every key given, known or not, since trees keep their own data here. */
  readonly options: Dict;
}

const OWN_PATHS = ["pki_dir", "data_dir", "cachedir", "sock_dir", "log_file", "audit_log"];
/** Left out of `options`, which jobs are given, templates read and `config.items` prints. */
const SECRETS = ["join_token", "sharedsecret", "store"];

/** Applying it to its own `options` gives the same result but for the secrets, which is how a job process gets its settings. */
export function configure<Table extends ArgTable>(keys: Table, given: Dict): ArgValues<Table> & Configured {
  const settings: Record<string, unknown> = {};
  const options: Dict = new Map(given);
  for (const [name, field] of Object.entries(keys)) {
    settings[name] = field.read(name, given.get(name));
    if ((given.get(name) ?? null) === null) options.set(name, deepCopy(field.parts.fallback?.shown ?? null));
  }
  // On a minion, `store` is a tree's own data, such as an sdb profile.
  for (const name of SECRETS) if (name !== "store" || name in keys) options.delete(name);
  const root = resolve(String(settings.root_dir));
  const place = (name: string, path: string) => {
    settings[name] = path;
    options.set(name, path);
  };
  place("root_dir", root);
  for (const name of OWN_PATHS) {
    const path = settings[name];
    if (typeof path === "string" && path !== "")
      place(name, path === root || path.startsWith(join(root, "/")) ? path : join(root, path));
  }
  return { ...(settings as ArgValues<Table>), config_dir: String(given.get("config_dir") ?? "/etc/saltbox"), options };
}
