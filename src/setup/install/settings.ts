// The configuration of the daemon that is being installed: what is there, and how the typed settings join it.
import { loadOptions, readMappingFile } from "../../config/load.ts";
import { masterKeys } from "../../config/master.ts";
import { minionKeys } from "../../config/minion.ts";
import { readableYaml } from "../../formats/yaml/dump.ts";
import { loadYaml } from "../../formats/yaml/load.ts";
import { entryBehind, followLinks } from "../../host/entry.ts";
import { readText } from "../../host/text-file.ts";
import type { ArgTable } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { repr, str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import type { Layout, Role } from "./layout.ts";
import { keepCopy, type Plan } from "./plan.ts";

const KEYS: Readonly<Record<Role, ArgTable>> = { master: masterKeys, minion: minionKeys };

/** What the daemon would read now. */
export const presentOptions = ({ role, configDir }: Layout): Dict =>
  entryBehind(configDir) ? loadOptions(role, KEYS[role], configDir, new Map()).options : new Map();

/** Under a scratch root, the daemon's own paths go there too. */
export const withRoot = ({ root }: Layout, settings: Dict): Dict =>
  root === "/" ? settings : new Map([...settings, ["root_dir", root]]);

const isSame = (a: Value | undefined, b: Value | undefined): boolean => {
  const shown = (value: Value = null) => repr((itemsOf(value) ?? [value]).map((item) => str(item)));
  return shown(a) === shown(b);
};

const yamlLines = (settings: Dict): string => (settings.size > 0 ? readableYaml(settings) : "");

/** A setting that the files lack is added. One that they give another value is changed only with `force`. */
export function planSettings(layout: Layout, present: Dict, wanted: Dict, force: boolean): Partial<Plan> {
  const { configFile, role } = layout;
  const changes: Dict = new Map([...wanted].filter(([key, value]) => !isSame(present.get(key), value)));
  const own = readMappingFile(configFile);
  const clashes = [...changes.keys()].filter((key) => (present.get(key) ?? "") !== "");
  for (const key of clashes) {
    const clash = `'${str(key)}' is ${repr(present.get(key) ?? null)}, not ${repr(changes.get(key) ?? null)}`;
    if (!isSame(own.get(key), present.get(key)))
      throw new Failure(`In a file that ${configFile} includes, ${clash}. Change it there.`);
    if (!force) throw new Failure(`In ${configFile}, ${clash}. Add --force to change it and keep a copy of the file.`);
  }
  const path = followLinks(configFile);
  if (!entryBehind(path)) {
    const content = `# The settings of the saltbox ${role}. Files in ${role}.d/*.conf are read too.\n${yamlLines(changes)}`;
    return { steps: [{ op: "write", path, content, mode: 0o644, says: `Write the configuration ${configFile}` }] };
  }
  if (changes.size === 0) return {};
  const content = edited(configFile, own, changes);
  const says = `Set ${[...changes.keys()].map((key) => str(key)).join(", ")} in ${configFile}`;
  return { steps: [...(clashes.length > 0 ? [keepCopy(configFile)] : []), { op: "write", path, content, says }] };
}

/** Edits the text, which keeps its comments, and reads the result back to be sure of it. */
function edited(path: string, own: Dict, changes: Dict): string {
  let text = readText(path).replace(/(?<=[^\n])$/, "\n");
  for (const key of changes.keys()) text = text.replace(new RegExp(`^${str(key)} *:.*\r?\n(?:[ -] .*\r?\n)*`, "m"), "");
  text += yamlLines(changes);
  const expected = [...own, ...changes].filter(([key], at) => at >= own.size || !changes.has(key));
  try {
    const result = loadYaml(text, path);
    if (isDict(result) && repr(result) === repr(new Map(expected))) return text;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
  throw new Failure(
    `${path} is in a form that cannot be edited safely. Set this in it yourself:\n${yamlLines(changes)}`,
  );
}
