// Where edits go: to the running minion, or without one to the file that `beacons.save` writes.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DELETED, ENABLED, type Tables } from "../../beacons/table.ts";
import { limits } from "../../config/limits.ts";
import { loadOptions, readMappingFile } from "../../config/load.ts";
import type { MinionConfig } from "../../config/minion.ts";
import type { Context } from "../../declare/context.ts";
import { dumpYaml } from "../../formats/yaml/dump.ts";
import { defaultFileMode, writeAtomically } from "../../host/atomic-file.ts";
import { entryAt, followLinks } from "../../host/entry.ts";
import { withFolderLocked } from "../../host/lock.ts";
import { decode, encode } from "../../value/codec.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, equals, type Value } from "../../value/value.ts";
import { BlockingClient, connectBlocking } from "../../wire/blocking-client.ts";
import { Unavailable } from "../../wire/local.ts";

export const savedFile = ({ config_dir, default_include }: MinionConfig): string =>
  resolve(config_dir, dirname(default_include), "beacons.conf");

/** Undefined if no minion is running. A job has one, and waits for it; `call --local` reaches one too. */
function askMinion({ config, site }: Context, operation: string, argument: Dict): Value | undefined {
  if (site.master && config.options.get("__cli") !== "salt-call") return site.master.request(operation, argument);
  try {
    const socket = connectBlocking("minion", config.sock_dir);
    const client = new BlockingClient("minion", () => socket);
    const { body } = client.ask(operation, undefined, encode(argument), limits.requestMsMax);
    socket.close();
    return decode(body);
  } catch (error) {
    if (error instanceof Unavailable) return undefined;
    throw error;
  }
}

/** What a minion that started now would have. */
export const configured = ({ config_dir }: MinionConfig): Dict =>
  existsSync(config_dir) ? asDict(loadOptions("minion", {}, config_dir, new Map()).options.get("beacons")) : new Map();

export function readTables(context: Context): Tables {
  const held = askMinion(context, "minion.beacons.list", new Map());
  if (held) return { own: asDict(asDict(held).get("own")), pillar: asDict(asDict(held).get("pillar")) };
  return { own: configured(context.config), pillar: asDict(context.pillar().get("beacons")) };
}

export function applyEdit(context: Context, changes: Dict): void {
  if (askMinion(context, "minion.beacons.edit", changes) === undefined) save(context.config, changes);
}

const isSame = (name: Value, a: Dict, b: Dict): boolean => {
  const absent = name === ENABLED ? true : DELETED;
  return equals(a.get(name) ?? absent, b.get(name) ?? absent);
};

export function save(config: MinionConfig, changes: Dict): void {
  try {
    mkdirSync(dirname(savedFile(config)), { recursive: true, mode: 0o755 });
    withFolderLocked(dirname(savedFile(config)), savedFile(config), () => rewrite(config, changes));
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new Failure(`Cannot write ${savedFile(config)} (${errorCode(error)}).`, { cause: error });
  }
}

function rewrite(config: MinionConfig, changes: Dict): void {
  const path = followLinks(savedFile(config));
  const file = readMappingFile(path);
  const beacons = asDict(file.get("beacons"));
  /** Gives the names for which the whole configuration then says something else. */
  const write = () => {
    // A file that anyone can write to would be refused, whatever the umask.
    const mode = entryAt(path) ? undefined : defaultFileMode() & 0o644;
    writeAtomically(path, dumpYaml(file.set("beacons", beacons), { flowStyle: false }), { mode });
    const now = configured(config);
    return [...changes.keys()].filter((name) => !isSame(name, now, changes));
  };
  for (const [name, definition] of changes) {
    if (definition === DELETED && name !== ENABLED) beacons.delete(name);
    else beacons.set(name, definition);
  }
  const definedElsewhere = write();
  if (definedElsewhere.length === 0) return;
  for (const name of definedElsewhere) beacons.set(name, changes.get(name) ?? DELETED);
  const [name] = write();
  if (name === undefined) return;
  throw new Failure(
    `${path} was written, but a minion would not take '${str(name)}' from it. ` +
      "A file that is read later defines it too, or default_include does not cover this one.",
  );
}
