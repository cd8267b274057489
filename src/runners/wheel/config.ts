// The master's settings as a whole.
import { masterKeys } from "../../config/master.ts";
import { isSaltGuiKey } from "../../config/saltgui-keys.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { defineDirectRunner } from "../declare.ts";

const MASK = "<redacted>";
const SECRET_NAME = /pass|secret|token|credential|authoriz|header|url$|(?:^|[._-])key$/i;

function masked(name: string, value: Value): Value {
  if (value === null || typeof value === "boolean") return value;
  if (SECRET_NAME.test(name)) return MASK;
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [key, masked(str(key), item)]));
  if (typeof value === "string") return value.replace(/(?<=:\/\/)[^/\s]*@/g, `${MASK}@`);
  return itemsOf(value)?.map((item) => masked("", item)) ?? value;
}

const isOurs = (name: string): boolean =>
  Object.hasOwn(masterKeys, name) || ["config_dir", "conf_file", "__role"].includes(name);

/** SaltGUI's keys are written for every user's browser. Any other that saltbox does not know may hold anything. */
function shown(name: string, value: Value): Value {
  if (isSaltGuiKey(name)) return value;
  return isOurs(name) ? masked(name, value) : MASK;
}

const withoutSecrets = (options: Dict): Dict =>
  new Map(Array.from(options, ([key, value]) => [key, shown(str(key), value)]));

export const values = defineDirectRunner({
  doc: "Show the master's settings. In a job, whose return is stored, unknown keys and likely secrets are masked.",
  args: {},
  run: async (_, { config, isStored }) => (isStored ? withoutSecrets(config.options) : config.options),
});
