// The settings of a Salt master or minion that saltbox refuses, or does not act on.

import { checkOption } from "../../../config/load.ts";
import { WAYS } from "../../../config/logins.ts";
import { masterKeys } from "../../../config/master.ts";
import { minionKeys } from "../../../config/minion.ts";
import { EXTERNAL_SOURCES } from "../../../pillar/external.ts";
import type { ArgTable } from "../../../value/arg.ts";
import { refusalOf } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { asDict, type Dict, isDict, isTruthy, itemsOf, type Value } from "../../../value/value.ts";
import { breachesIn, translated } from "../import/settings.ts";
import type { SaltConfig } from "../salt-config.ts";
import { type Finding, lack, note } from "./findings.ts";

const NO_PYTHON = "saltbox loads no Python modules.";

/** Keys that turn on something that saltbox does not have, and what it has in its place. */
const FEATURES: readonly (readonly [keys: string, why: string])[] = [
  ["engines", "saltbox has no engines."],
  ["event_return ext_job_cache master_job_cache", "saltbox keeps jobs and events in its own store only."],
  ["rest_tornado rest_wsgi", "saltbox's HTTP API is set up by rest_cherrypy."],
  ["gitfs_remotes hgfs_remotes svnfs_remotes s3.buckets azurefs", "saltbox serves file_roots alone."],
  ["module_dirs states_dirs grains_dirs render_dirs returner_dirs runner_dirs", NO_PYTHON],
  ["utils_dirs beacons_dirs engines_dirs outputter_dirs providers module_executors", NO_PYTHON],
  ["disable_modules whitelist_modules disable_returners", "saltbox cannot switch modules off."],
  ["sudo_user", "Jobs run as the minion's user."],
  ["require_minion_sign_messages", "saltbox does not check such signatures."],
  ["autosign_grains_dir", "saltbox accepts no key by its grains; see join tokens."],
  ["cluster_id cluster_peers", "saltbox's masters are a cluster when they share a PostgreSQL 'store'."],
  ["state_aggregate", "saltbox runs each state on its own."],
  ["pillar_opts", "The pillar does not get the master's settings."],
  ["pass_to_ext_pillars", "External pillars get only the minion's id."],
  ["snapper_states", "saltbox takes no snapshots."],
  ["thorium_roots", "saltbox has no Thorium."],
];

const MINION_FEATURES: typeof FEATURES = [["reactor", "Only the master has a reactor."]];

/** Values of those keys that ask for nothing. */
const isDefault = (key: string, value: Value): boolean =>
  !isTruthy(value) ||
  (key === "master_job_cache" && value === "local_cache") ||
  (key === "module_executors" && str(value) === "['direct_call']");

/** What `migrate master` and `migrate.minion` hand to saltbox. */
export function optionsFor(salt: SaltConfig): Dict {
  if (salt.role === "master") return translated(salt);
  const left = ([key]: [Value, Value]) => ["pki_dir", "cachedir", "sock_dir", "log_file"].includes(str(key));
  return new Map([...salt.options].filter((entry) => !left(entry)));
}

/** Those that saltbox can start with. */
export const acceptedOptions = (options: Dict, keys: ArgTable): Dict =>
  new Map([...options].filter(([key, value]) => !refusalOf(() => checkOption(keys, str(key), value, ""))));

export interface SettingsReport {
  readonly findings: Finding[];
  /** Those of them with which the daemon would not start, or minions would be cut off or be given other states. */
  readonly vital: Finding[];
}

export function checkSettings(salt: SaltConfig): SettingsReport {
  const options = optionsFor(salt);
  const keys: ArgTable = salt.role === "master" ? masterKeys : minionKeys;
  const about = (key: string, why: string, name = key) => lack("setting", name, `${key}: ${why}`, salt.placeOf(key));
  const vital = breachesIn(options).map(([key, why]) => about(key, why));
  const others: Finding[] = [];
  const features = [...FEATURES, ...(salt.role === "minion" ? MINION_FEATURES : [])];
  for (const [given, value] of options) {
    const key = str(given);
    const refusal = Object.hasOwn(keys, key) && refusalOf(() => keys[key]?.read(key, value));
    const [, why] = features.find(([names]) => names.split(" ").includes(key)) ?? [];
    if (refusal) {
      vital.push(about(key, `saltbox would not start with it. ${refusal}`));
    } else if (why && !Object.hasOwn(keys, key) && !isDefault(key, value)) {
      const names = key === "engines" ? ` In use: ${entryNames(value).join(", ")}.` : "";
      others.push(about(key, `${why}${names}`));
    } else if (!vital.some(({ name }) => name === key) && checkOption(keys, key, value, "")) {
      others.push(note("setting", key, `${key}: saltbox does not act on it.`, salt.placeOf(key)));
    }
  }
  for (const name of entryNames(options.get("ext_pillar")).filter((name) => !EXTERNAL_SOURCES.includes(name)))
    vital.push(
      about(
        "ext_pillar",
        `There is no source '${name}'. There are ${EXTERNAL_SOURCES.join(", ")}.`,
        `ext_pillar:${name}`,
      ),
    );
  for (const name of entryNames(options.get("external_auth")).filter((name) => !WAYS.includes(name)))
    others.push(
      about("external_auth", `There is no way '${name}'. There are ${WAYS.join(", ")}.`, `external_auth:${name}`),
    );
  if (salt.role === "minion" && (itemsOf(options.get("master"))?.length ?? 0) > 1 && !salt.options.has("master_type"))
    others.push(
      about("master", "saltbox is connected to one master at a time, which it picks from the list at random."),
    );
  return { findings: [...vital, ...others], vital };
}

/** Of a mapping, or of a list of names and mappings. */
const entryNames = (value: Value | undefined): string[] =>
  (itemsOf(value) ?? [asDict(value)])
    .flatMap((item) => (isDict(item) ? [...item.keys()] : [item]))
    .map((name) => str(name));
