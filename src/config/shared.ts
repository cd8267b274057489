// Settings that the master and the minion both have.
import { LOG_LEVELS, type LogLevel } from "../host/log.ts";
import { arg } from "../value/arg.ts";
import { MERGE_STRATEGIES } from "../value/merge.ts";
import { str } from "../value/repr.ts";
import { dict, isDict, itemsOf, type Value } from "../value/value.ts";
import { outputKeys } from "./output.ts";

/** Folders by environment. */
export type Roots = ReadonlyMap<string, readonly string[]>;

function toRoots(value: Value): Roots | undefined {
  if (!isDict(value)) return undefined;
  const roots = new Map<string, string[]>();
  for (const [environment, given] of value) {
    const folders = given === null ? [] : (itemsOf(given) ?? [given]);
    if (!folders.every((folder) => typeof folder === "string")) return undefined;
    roots.set(str(environment), [...folders]);
  }
  return roots;
}

const roots = (doc: string, fallback: string) =>
  arg.custom(doc, "a mapping from environments to lists of folders", toRoots).default(dict({ base: [fallback] }));

/** Salt's further level names. */
const LEVEL_ALIASES: Readonly<Record<string, LogLevel>> = {
  all: "trace",
  garbage: "trace",
  profile: "debug",
  warn: "warning",
};

const toLogLevel = (value: Value): LogLevel | undefined => {
  const name = str(value).toLowerCase();
  return LOG_LEVELS.find((level) => level === name || level === LEVEL_ALIASES[name]);
};

export const sharedKeys = (role: "master" | "minion") => ({
  root_dir: arg.string("Prefixes each of saltbox's own paths that is not already under it.").default("/"),
  pki_dir: arg.string("Holds this side's key pair.").default(`/etc/saltbox/pki/${role}`),
  data_dir: arg
    .string(role === "master" ? "Holds the store of keys and jobs." : "Holds the journal and the spool.")
    .default(`/var/lib/saltbox/${role}`),
  cachedir: arg.string("Holds what can be fetched or computed again.").default(`/var/cache/saltbox/${role}`),
  sock_dir: arg.string("Holds the local socket.").default(`/var/run/saltbox/${role}`),
  default_include: arg.string("Further configuration files, read after the main one.").default(`${role}.d/*.conf`),
  include: arg.strings("More files or globs to read, relative to the including file.").default([]),
  link_port: arg.integer("The master's port for the encrypted link.", 1, 65535).default(4507),
  join_port: arg.integer("The master's port for key offers.", 1, 65535).default(4508),
  log_level: arg
    .custom(
      "The least severe level that is logged: trace, debug, info, warning, error, critical or quiet.",
      `one of ${LOG_LEVELS.join(", ")}`,
      toLogLevel,
    )
    .optional(),
  log_level_logfile: arg
    .custom("The level for the log file; by default, as for stderr.", `one of ${LOG_LEVELS.join(", ")}`, toLogLevel)
    .optional(),
  log_format: arg.oneOf("One line of text, or one JSON object, for each entry.", ["text", "json"]).default("text"),
  log_file: arg
    .custom("A file that gets the log as well as stderr.", "a file's path (for syslog, forward stderr)", (value) =>
      typeof value === "string" && !/^\w+:\/\//.test(value) ? value : undefined,
    )
    .optional(),
  watchdog_timeout: arg.number("Seconds that the daemon may stay stuck before it ends itself.", 2).default(120),

  ...outputKeys,

  file_roots: roots("The folders of the state tree, by environment.", "/srv/salt"),
  file_ignore_glob: arg.strings("Globs of paths that the file server hides.").default([]),
  file_ignore_regex: arg.strings("Regular expressions of paths that the file server hides.").default([]),
  fileserver_followsymlinks: arg.boolean("Follow links between file roots, and list linked folders.").default(true),
  fileserver_ignoresymlinks: arg.boolean("Neither list nor serve symbolic links.").default(false),
  fileserver_link_folders: arg.strings("Folders outside file_roots that symbolic links may lead into.").default([]),
  pillar_roots: roots("The folders of the pillar tree, by environment.", "/srv/pillar"),
  ext_pillar: arg.list("External pillar sources.").default([]),
  ext_pillar_first: arg.boolean("Read external pillar sources first, so that files see and beat them.").default(false),
  ext_pillar_timeout: arg.number("Seconds that the command of an external pillar source may take.", 0.1).default(20),
  pillar_source_merging_strategy: arg.oneOf("How pillar files are merged.", MERGE_STRATEGIES).default("smart"),
  pillar_includes_override_sls: arg.boolean("An included pillar file beats the one that includes it.").default(false),
  pillar_raise_on_missing: arg.boolean("`pillar.get` fails for a missing key that has no default.").default(false),
  decrypt_pillar: arg.list("Paths in the pillar below which PGP messages are decrypted.").default([]),
  decrypt_pillar_delimiter: arg.string("What separates the keys of those paths.").default(":"),
  pillarenv_from_saltenv: arg.boolean("The pillar environment is the file environment, unless named.").default(false),
  pillar_merge_lists: arg.boolean("Join lists when pillar files are merged, instead of replacing them.").default(false),
  pillarenv: arg.string("The one pillar environment to use; by default, all.").optional(),
  nodegroups: arg.dict("Named compound targets.").default(new Map()),

  renderer: arg.string("The pipeline for files with no #! line.").default("jinja|yaml"),
  render_timeout: arg.number("Seconds that a template may take, with the functions that it calls.", 0.1).default(900),
  jinja_env: arg.dict("Jinja options for file templates.").default(new Map()),
  jinja_sls_env: arg.dict("Jinja options for SLS files.").default(new Map()),
  jinja_trim_blocks: arg.boolean("The older way to set `trim_blocks` in both of those.").default(false),
  jinja_lstrip_blocks: arg.boolean("The older way to set `lstrip_blocks` in both of those.").default(false),
  gpg_keydir: arg.string("The keyring of the gpg renderer; by default, `gpgkeys` in the -c folder.").optional(),
  gpg_decrypt: arg.boolean("With False, the gpg renderer leaves PGP messages as they are.").default(true),
  allow_undefined: arg.boolean("Print an undefined template variable as nothing, instead of failing.").default(false),
  state_top: arg.string("The top file.").default("top.sls"),
  state_top_saltenv: arg.string("The one environment whose top file is read.").optional(),
  top_file_merging_strategy: arg
    .oneOf("How the top files of several environments combine.", ["merge", "merge_all", "same"])
    .default("merge"),
  env_order: arg.strings("The environments whose top files are read, in order; by default, all.").default([]),
  default_top: arg.string("With `same`, the environment whose top file serves those that have none.").default("base"),
  state_auto_order: arg.boolean("Run states in the order written, instead of by name.").default(true),
  state_events: arg.boolean("Send an event to the master as each state finishes.").default(false),
  failhard: arg.boolean("Stop a state run at its first failure.").default(false),
});
