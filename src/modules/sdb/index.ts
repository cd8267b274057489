// Values that are kept outside the tree, and named by `sdb://PROFILE/KEY`.
import { existsSync } from "node:fs";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { loadYaml } from "../../formats/yaml/load.ts";
import { readText } from "../../host/text-file.ts";
import { Decrypter } from "../../render/gpg.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { MERGE_STRATEGIES, mergeValues } from "../../value/merge.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, isTruthy, type Value } from "../../value/value.ts";

type Driver = (key: string, profile: Dict, context: Context) => Value;

const fromYamlFiles: Driver = (key, profile, { config, log }) => {
  const paths = arg.strings("The files, of which later ones win.").default([]).read("files", profile.get("files"));
  const strategy = arg
    .oneOf("How they merge.", MERGE_STRATEGIES)
    .optional()
    .read("strategy", lookupPath(profile, "merge:strategy"));
  const mergeLists = isTruthy(lookupPath(profile, "merge:merge_lists"));
  let data: Dict = new Map();
  for (const path of paths) {
    if (!existsSync(path)) {
      log.error(`The sdb file ${path} does not exist.`);
      continue;
    }
    const own = loadYaml(readText(path), path) ?? new Map();
    if (!isDict(own)) throw new Failure(`The sdb file ${path} must hold a mapping.`);
    data = mergeValues(data, own, { strategy, mergeLists });
  }
  const found = lookupPath(data, key) ?? null;
  return isTruthy(profile.get("gpg")) ? new Decrypter(config).value(found, { file: paths.join(", ") }) : found;
};

const DRIVERS = new Map<string, Driver>([
  ["env", (key) => (Object.hasOwn(process.env, key) ? (process.env[key] ?? null) : null)],
  ["yaml", fromYamlFiles],
]);

const get = defineFunction({
  doc: "Fetch a value through a profile, which is a key of the configuration or pillar with the `driver` env or yaml.",
  example: "sdb://osenv/HOME",
  args: {
    uri: arg.value("The address. Anything else is returned as it is."),
    strict: arg.boolean("Fail on an address that is malformed or has no profile.").default(false),
  },
  run({ uri, strict }, context) {
    const [, name, key] = (typeof uri === "string" && /^sdb:\/\/([^/]*)\/(.+)$/s.exec(uri)) || [];
    const profile = name === undefined ? undefined : (context.config.options.get(name) ?? context.pillar().get(name));
    if (key === undefined || !isDict(profile) || !profile.has("driver")) {
      if (!strict) return uri;
      throw new Failure(
        key === undefined ? "An address reads sdb://PROFILE/KEY." : `There is no sdb profile '${name}' with a driver.`,
      );
    }
    const driverName = str(profile.get("driver") ?? null);
    const driver = DRIVERS.get(driverName);
    if (!driver)
      throw new Failure(`The sdb profile '${name}' uses the driver '${driverName}'; saltbox has env and yaml.`);
    return driver(key, profile, context);
  },
});

export default { functions: { get } } satisfies Module;
