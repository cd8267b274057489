// The variables and functions that Salt gives every template.
import { posix } from "node:path";
import { Failure } from "../../value/failure.ts";
import { OrderedDict } from "../../value/order.ts";
import { repr } from "../../value/repr.ts";
import { type Dict, deepCopy, dict, isDict, itemsOf, Opaque, type Value } from "../../value/value.ts";
import type { RenderHost, RenderSource } from "../host.ts";
import { type Callable, define, dictFrom, JinjaFunction, type Table } from "../jinja/index.ts";
import { functionCaller, SaltFunctions } from "./functions.ts";

const named = (name: string, make: (host: RenderHost) => Callable) =>
  [name, (host: RenderHost) => new JinjaFunction(name, make(host))] as const;

/** Each is made when a template first reads it. */
const STANDARD = new Map<string, (host: RenderHost) => Value>([
  ["salt", (host) => new SaltFunctions(host)],
  ["grains", (host) => host.grains],
  ["pillar", (host) => host.pillar()],
  ["opts", (host) => deepCopy(host.config.options).set("grains", host.grains)],
  ["proxy", () => new Map()],
  named("odict", () => (positional, keywords) => new OrderedDict(dictFrom(positional, keywords))),
  named("raise", () => define("msg: text", raise)),
  named("show_full_context", () => define("", (context) => simplified(context.variables()))),
  named("ifelse", (host) => functionCaller(host, "match.ifelse")),
]);

/** `variables` come first, so a state's `context` can replace any of the others. */
export function templateGlobals(host: RenderHost, source: RenderSource, variables: Dict): Table<Value> {
  const known: Dict = new Map([...locationVariables(source, variables.get("sls")), ...variables]);
  return {
    get(name) {
      const make = known.has(name) ? undefined : STANDARD.get(name);
      if (make) known.set(name, make(host));
      return known.get(name);
    },
    keys: () => new Set([...STANDARD.keys(), ...known.keys()]),
  };
}

/** A managed file's template has none of these but `saltenv`, unless its `context` passes `sls` on. */
function locationVariables({ saltenv, sls, path, localPath }: RenderSource, passedSls: Value | undefined): Dict {
  if (sls === undefined) {
    return dict({ saltenv, ...(typeof passedSls === "string" && folderNames(passedSls.replaceAll(".", "/"))) });
  }
  const tplfile = sls === "" ? posix.basename(path) : path;
  const tpldir = posix.dirname(tplfile);
  const names = folderNames(tpldir === "." ? "" : tpldir);
  return dict({ saltenv, sls, tplpath: localPath ?? path, tplfile, tpldir, tpldot: names.slsdotpath, ...names });
}

const folderNames = (folder: string) => ({
  slspath: folder,
  slsdotpath: folder.replaceAll("/", "."),
  slscolonpath: folder.replaceAll("/", ":"),
  sls_path: folder.replaceAll("/", "_"),
});

function raise(message: string): never {
  throw new Failure(message);
}

/** Plain data, with macros and other objects as their descriptions. */
function simplified(value: Value): Value {
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [key, simplified(item)]));
  return itemsOf(value)?.map(simplified) ?? (value instanceof Opaque ? repr(value) : value);
}
