// The arguments that pip's functions and states share. Each reads as a value that can be passed on to a function.
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import { textOrOff } from "../file/arguments.ts";
import { splitPackages } from "./requirement.ts";

export const commaList = (doc: string) =>
  arg
    .custom(doc, "a list, or text with commas", (value) =>
      typeof value === "string" ? value.split(/\s*,\s*/).filter(Boolean) : value ? itemsOf(value)?.map(str) : [],
    )
    .default([]);

/** An item may be a mapping, as in `- django: ">=4"` or `- --retries: 3`. */
const wordsOf = (item: Value): string[] => (isDict(item) ? [...item].flat().map(str) : [str(item)]);

const packageList = (doc: string) =>
  arg
    .custom(doc, "a list, or text with commas", (value) =>
      (value ? (itemsOf(value) ?? [value]) : []).flatMap((item) => splitPackages(wordsOf(item).join(""))),
    )
    .default([]);

const flag = (doc: string) => arg.boolean(doc).default(false);
export const retired = arg.unsupported("pip no longer has this option.");
export const use_vt = arg.unsupported("pip gets no terminal.");

export const placeArgs = {
  bin_env: textOrOff("A virtual environment, or the pip or Python to run. By default, `python3 -m pip`."),
  user: textOrOff("The user to run pip as."),
  cwd: textOrOff("The folder to run pip in."),
};

export const env_vars = arg.dict("Environment variables for pip and the builds that it starts.").optional();

export const sessionArgs = {
  log: textOrOff("A file to which pip adds its full log."),
  proxy: arg
    .custom(
      "The proxy's address; by default, the minion's `proxy_host`. False means none.",
      "text or False",
      (value) => (typeof value === "string" || value === false ? value : undefined),
    )
    .optional(),
  timeout: arg.integer("Seconds that pip waits for a server.", 0).optional(),
};

export const installArgs = {
  pkgs: packageList("Requirements such as `django>=4,<5`, paths of wheels, or addresses."),
  requirements: commaList("Requirements files: paths, or `salt://` or web addresses."),
  bin_env: placeArgs.bin_env,
  use_wheel: retired,
  no_use_wheel: retired,
  ...sessionArgs,
  editable: commaList("Folders or version-control addresses to install in editable mode."),
  find_links: commaList("Folders or pages in which to look for packages."),
  index_url: textOrOff("The package index to use in place of PyPI."),
  extra_index_url: commaList("Further package indexes."),
  no_index: flag("Use no index, only `find_links`."),
  mirrors: retired,
  build: retired,
  target: textOrOff("A folder to install into."),
  download: retired,
  download_cache: textOrOff("An older name for `cache_dir`."),
  source: textOrOff("The folder into which editable packages are checked out."),
  upgrade: flag("Install the newest version that is allowed."),
  force_reinstall: flag("Install again what is already there."),
  ignore_installed: flag("Install over what is already there, without removing it."),
  exists_action: arg.oneOf("If a checkout exists: switch, ignore, wipe or back up.", ["s", "i", "w", "b"]).optional(),
  no_deps: flag("Leave out dependencies."),
  no_install: retired,
  no_download: retired,
  global_options: commaList("Options for setup.py, before its command."),
  install_options: commaList("Options for `setup.py install`. They need a pip older than 23.1."),
  user: placeArgs.user,
  cwd: placeArgs.cwd,
  pre_releases: flag("Allow development versions."),
  cert: textOrOff("A file of certificate authorities to trust."),
  allow_all_external: retired,
  allow_external: retired,
  allow_unverified: retired,
  process_dependency_links: retired,
  saltenv: arg.string("The file environment for `salt://` addresses.").optional(),
  env_vars,
  use_vt,
  trusted_host: commaList("Hosts to trust without valid HTTPS."),
  no_cache_dir: flag("Use no cache."),
  extra_args: arg
    .custom("Further words for `pip install`.", "a list", (value) =>
      (value ? (itemsOf(value) ?? [value]) : []).flatMap(wordsOf),
    )
    .default([]),
  cache_dir: textOrOff("The folder for pip's cache."),
  no_binary: commaList("Packages to build from source, or `:all:`."),
};

export type InstallArgs = ArgValues<typeof installArgs>;
