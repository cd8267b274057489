// Reads a configuration folder: the main file, its `.d` folder and its includes.
import { type Stats, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { YamlLines } from "../formats/yaml/load.ts";
import { readText } from "../host/text-file.ts";
import type { ArgTable } from "../value/arg.ts";
import { errorCode, Failure, messageOf, placeText } from "../value/failure.ts";
import { updateDeep } from "../value/merge.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, itemsOf, typeName, type Value } from "../value/value.ts";
import { foreignKeyWarning } from "./foreign-keys.ts";
import { isReturnerKey } from "./returners.ts";
import { isSaltGuiKey } from "./saltgui-keys.ts";

export const DEFAULT_CONFIG_DIR = "/etc/saltbox";

/** Loaded only if there is a folder to read. */
const yaml = (): typeof import("../formats/yaml/load.ts") => require("../formats/yaml/load.ts");

export interface LoadedOptions {
  readonly options: Dict;
  /** One for each key that saltbox does not act on. */
  readonly warnings: readonly string[];
}

/** `flags` override the files. A folder that was named must exist; the default one need not. */
export function loadOptions(
  role: "master" | "minion",
  keys: ArgTable,
  folder: string | undefined,
  flags: Dict,
): LoadedOptions {
  const configDir = resolve(folder ?? DEFAULT_CONFIG_DIR);
  if (folder !== undefined && !statOf(configDir)?.isDirectory()) {
    const fault = statOf(configDir) ? "is a file" : "does not exist";
    throw new Failure(`The configuration folder ${configDir} ${fault}. Give -c the folder that holds '${role}'.`);
  }
  const warnings = new Map<string, string>();
  const mainFile = resolve(configDir, role);
  const [options, ...included] = readOptionFiles(mainFile, (key, value, place) => {
    const warning = checkOption(keys, key, value, place);
    if (warning) warnings.set(key, warning);
  });
  // Key by key, so that the main file and another can each add an environment.
  for (const layer of included) updateDeep(options, layer);
  for (const [key, value] of flags) options.set(key, value);
  options.set("config_dir", configDir).set("conf_file", mainFile).set("__role", role);
  return { options, warnings: [...warnings.values()] };
}

/** Lets a caller note a path that cannot be read, and go on without it. */
export type Attempt = <T>(path: string, read: () => T) => T | undefined;

/** The main file, its `.d` folder, and its includes. As in Salt, the files of either group add to one another's lists. */
export function readOptionFiles(
  mainFile: string,
  visit: OptionVisitor,
  passedOver: readonly string[] = [],
  attempt: Attempt = (_, read) => read(),
): [main: Dict, folder: Dict, includes: Dict] {
  const seen = new Set([mainFile, ...passedOver]);
  const read = (path: string) => attempt(path, () => readOptionsFile(path, visit)) ?? new Map();
  function readAll(patterns: Value, from: string): Dict {
    const merged: Dict = new Map();
    for (const pattern of itemsOf(patterns) ?? [patterns]) {
      const glob = resolve(dirname(from), str(pattern));
      for (const path of attempt(glob, () => expand(glob)) ?? []) {
        if (seen.has(path)) continue;
        seen.add(path);
        const own = read(path);
        updateDeep(merged, updateDeep(own, readAll(own.get("include") ?? [], path)), { mergeLists: true });
      }
    }
    return merged;
  }
  const main = read(mainFile);
  const folder = readAll(main.get("default_include") ?? `${basename(mainFile)}.d/*.conf`, mainFile);
  return [main, folder, readAll(main.get("include") ?? [], mainFile)];
}

function expand(pattern: string): string[] {
  const fixedPart = dirname(pattern.replace(/[*?[].*$/s, "x"));
  if (!statOf(fixedPart)?.isDirectory()) return [];
  const relative = pattern.slice(fixedPart.length).replace(/^\//, "");
  try {
    const matches = new Bun.Glob(relative).scanSync({ cwd: fixedPart, absolute: true, onlyFiles: false });
    return [...matches].filter((path) => !statOf(path)?.isDirectory()).sort();
  } catch (error) {
    throw unreadable(fixedPart, error);
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw unreadable(path, error);
  }
}

const unreadable = (path: string, error: unknown): Failure =>
  error instanceof Failure
    ? error
    : new Failure(`Cannot read ${path} (${errorCode(error)}). Run as a user who can, or name another folder with -c.`);

/** Modules look these up for themselves, some in grains and pillar too, so they are not among the declared keys. */
const MODULE_KEY = /^(?:postgres\.\w+|mysql\.\w+|docker\.url|hosts\.file|aliases\.file)$/;

/** Throws for a value that the key cannot take. Gives a warning for a key that saltbox does not act on. */
export function checkOption(keys: ArgTable, key: string, value: Value, place: string): string | undefined {
  if (!Object.hasOwn(keys, key)) {
    const isUsed = MODULE_KEY.test(key) || isReturnerKey(key) || isSaltGuiKey(key);
    return isUsed ? undefined : `${place}: ${foreignKeyWarning(key, Object.keys(keys))}`;
  }
  try {
    keys[key]?.read(key, value);
  } catch (error) {
    throw new Failure(`${place}: ${messageOf(error)}`);
  }
}

/** Is told of each key of each file. `place` is the file and line. */
type OptionVisitor = (key: string, value: Value, place: string) => void;

function readOptionsFile(path: string, visit: OptionVisitor): Dict {
  if (!statOf(dirname(path))) return new Map();
  const lines = new (yaml().YamlLines)();
  const own = readMappingFile(path, lines);
  for (const [key, value] of own) visit(str(key), value, placeText({ file: path, line: lines.lineOf(own, key) }));
  return own;
}

function refuseIfOpenToAll(path: string): void {
  const { mode, uid } = statSync(path);
  if (mode & 0o002) throw new Failure(`Any user can write to ${path}. Run: chmod o-w ${path}`);
  const folder = dirname(path);
  if (uid === 0 || uid === process.geteuid?.() || !(statSync(folder).mode & 0o002)) return;
  throw new Failure(
    `${path} belongs to user ${uid}, and any user can add files there. Check it, then run: chmod o-w ${folder}`,
  );
}

function parsed(text: string, path: string, lines: YamlLines | undefined): Value {
  try {
    return yaml().loadYaml(text, path, lines);
  } catch (error) {
    // The lines that the message quotes could hold the database's password.
    if (error instanceof Failure && /postgres(?:ql)?:\//.test(text)) throw new Failure(error.message.split("\n")[0]);
    throw error;
  }
}

/** A YAML mapping that decides what runs as root. A missing or empty file is an empty mapping. */
export function readMappingFile(path: string, lines?: YamlLines): Dict {
  let text: string;
  try {
    refuseIfOpenToAll(path);
    text = readText(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return new Map();
    throw unreadable(path, error);
  }
  const value = parsed(text, path, lines);
  if (value === null) return new Map();
  if (!isDict(value))
    throw new Failure(`${path}:1: expected lines of 'key: value', but the file holds a ${typeName(value)}.`);
  return value;
}
