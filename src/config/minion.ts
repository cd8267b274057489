// The minion's settings, which `saltbox call` and job processes use too.
import { type ArgValues, arg } from "../value/arg.ts";
import type { Dict, Value } from "../value/value.ts";
import { beaconKeys } from "./beacons.ts";
import { type Configured, configure } from "./configure.ts";
import { minionReturnerKeys } from "./returners.ts";
import { minionScheduleKeys } from "./schedules.ts";
import { sharedKeys } from "./shared.ts";

/** Salt takes `host:4506` and `[::1]:4506`. Such a port is a Salt master's, so it is dropped. */
export const PORT_AFTER_HOST = /(?<=^[^:]+|\]):\d+$/;

function toHosts(value: Value): string[] | undefined {
  const hosts = arg
    .strings("")
    .parts.convert(value)
    ?.map((host) => host.trim().replace(PORT_AFTER_HOST, ""));
  return hosts?.length && !hosts.includes("") ? hosts : undefined;
}

export const MINE_MINUTES_MIN = 0.01;

/** As in Salt, True means a highstate. */
const toStartup = (value: Value) =>
  value === false
    ? ""
    : value === true
      ? "highstate"
      : (["", "highstate", "sls", "top"] as const).find((kind) => kind === value);

export const minionKeys = {
  ...sharedKeys("minion"),
  id: arg.string("The minion's name; by default, the one it last ran with, or the host's full name.").default(""),
  minion_id_caching: arg
    .boolean("With no `id`, take it from `minion_id` in the -c folder or in pki_dir.")
    .default(true),
  master: arg
    .custom(
      "The master's name or address, or those of a cluster's masters. The minion has a link to one at a time.",
      "a host or a list of hosts",
      toHosts,
    )
    .default("salt"),
  random_master: arg
    .boolean("Try the masters in random order, not as listed. On by default, unless `master_type` is `failover`.")
    .optional(),
  master_shuffle: arg.boolean("Another name for `random_master`.").optional(),
  master_finger: arg.string("The fingerprint that the master's key must have on first contact.").optional(),
  join_token: arg.string("A token from `saltbox token create`, with which the minion enrols itself.").optional(),
  file_client: arg.oneOf("With `local`, `saltbox call` needs no master.", ["remote", "local"]).default("remote"),
  grains: arg.dict("Static grains.").default(new Map()),
  saltenv: arg.string("The one file environment to use.").optional(),
  test: arg.boolean("Make every state run a dry run, unless it is given test=False.").default(false),
  verify_ssl: arg.boolean("Check the certificates of HTTPS servers.").default(true),
  ca_bundle: arg.string("A file of the authorities to trust for HTTPS; by default, the system's.").optional(),
  http_request_timeout: arg.number("Seconds that one HTTP request may take in all.", 0.001).default(3600),
  http_max_body: arg.integer("The largest download, in bytes.", 1).default(100 * 2 ** 30),
  proxy_host: arg.string("The proxy for HTTP requests.").optional(),
  proxy_port: arg.integer("The port of that proxy.", 0, 65535).default(0),
  proxy_username: arg.string("The user name for that proxy.").optional(),
  proxy_password: arg.string("The password for that proxy.").optional(),
  no_proxy: arg.strings("Host names that are reached without the proxy.").default([]),
  autoload_dynamic_modules: arg.boolean("A highstate delivers extensions before it compiles.").default(true),
  state_queue: arg.value("The default for the `queue` argument of state runs.").default(false),
  backup_mode: arg.string("With `minion`, file.managed keeps a copy of each file that it replaces.").default(""),
  auth_timeout: arg.number("Seconds that `saltbox call` waits for a master that it has not reached yet.").default(5),
  multifunc_ordered: arg.boolean("A job of several functions returns a list, not a mapping by name.").default(false),
  no_return_event: arg.boolean("Do not report the returns of `saltbox call` to the master.").default(false),
  process_count_max: arg.integer("How many jobs run at once; the rest wait. -1 means the default.", -1).default(32),
  spool_bytes_max: arg.integer("New jobs are refused while unsent returns take more than this.", 1).default(2 ** 30),
  master_type: arg
    .oneOf(
      "With `disable`, the minion has no master, and only its own jobs. `failover` turns `random_master` off by default.",
      ["str", "failover", "disable"],
    )
    .default("str"),
  mine_enabled: arg.boolean("Update the mine without being asked.").default(true),
  mine_functions: arg.dict("The functions whose returns go to the mine, over those of the pillar.").default(new Map()),
  mine_interval: arg
    .number("Minutes between updates of the mine, unless the pillar says.", MINE_MINUTES_MIN)
    .default(60),
  startup_states: arg
    .custom(
      "The states to apply when the minion starts: `highstate`, `sls` or `top`.",
      "highstate, sls or top",
      toStartup,
    )
    .default(""),
  sls_list: arg.strings("The SLS files for `startup_states: sls`.").default([]),
  top_file: arg.string("The top file for `startup_states: top`.").default(""),
  salt_minion_pidfile: arg
    .string("While this file names a running salt-minion, schedules, beacons and start-up states are left to that.")
    .optional(),
  ...minionScheduleKeys,
  ...beaconKeys,
  ...minionReturnerKeys,
};

export type MinionConfig = ArgValues<typeof minionKeys> & Configured;

export const minionConfig = (given: Dict): MinionConfig => configure(minionKeys, given);

/** The same configuration with some keys changed. */
export const withOptions = (config: MinionConfig, changes: Dict): MinionConfig =>
  minionConfig(new Map([...config.options, ...changes]));
