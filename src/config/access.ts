// Who besides the master's owner may use it, and for what: `external_auth` and `publisher_acl`, in Salt's syntax.
import { functionsOf } from "../formats/call.ts";
import { compileFnmatch } from "../formats/fnmatch.ts";
import { compileRegex } from "../formats/regex/index.ts";
import type { Identity } from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, type Value } from "../value/value.ts";
import { functionGrants, type Grant, listOf, readGrants } from "./permissions.ts";

export interface Rights {
  /** As they were written, since Salt's tools read them. */
  readonly entries: readonly Value[];
  readonly onHosts: readonly Grant[];
  /** For `runner.NAME` and `wheel.NAME`. */
  readonly onMaster: readonly Grant[];
}

export interface AccessList {
  /** The keys that start with `^`, which configure the way of logging in. They are given without it. */
  readonly settings: Dict;
  /** Undefined for a user whom it grants nothing. */
  rightsOf(identity: Identity, isPermissive: boolean): Rights | undefined;
}

const isMasterScope = (name: Value): boolean => str(name).startsWith("@");

/** `@runner` and `@wheel` stand for all of a kind, and any other name for that module of either kind. */
function masterGrants(scope: string, functions: Value): Grant[] {
  const kind = /^@(runner|wheel)s?$/.exec(scope)?.[1];
  function nameWithin(fun: string): string | undefined {
    const [ownKind, module, member] = fun.split(".");
    if (kind) return ownKind === kind ? `${module}.${member}` : undefined;
    return `@${module}` === scope ? member : undefined;
  }
  return listOf(functions)
    .flatMap((entry) => functionGrants(undefined, entry))
    .map(({ allows }) => ({
      hosts: undefined,
      allows(fun, argList) {
        const name = nameWithin(fun);
        return name !== undefined && allows(name, argList);
      },
    }));
}

export function readRights(given: Value): Rights {
  const entries = listOf(given);
  const onHosts: Grant[] = [];
  const onMaster: Grant[] = [];
  for (const entry of entries) {
    for (const [name, functions] of isDict(entry) ? entry : [[entry, ".*"] as const]) {
      if (isMasterScope(name)) onMaster.push(...masterGrants(str(name), functions));
      else onHosts.push(...readGrants([isDict(entry) ? new Map([[name, functions]]) : name], true));
    }
  }
  return { entries, onHosts, onMaster };
}

/** A name, a glob or a regular expression. In a plain name, a dot is only a dot. */
function nameTest(pattern: string): (user: string) => boolean {
  const fitsGlob = compileFnmatch(pattern);
  if (!/[\\^$+(){}|]|\.[*?]/.test(pattern)) return (user) => user === pattern || fitsGlob(user);
  const regex = compileRegex(pattern);
  return (user) => user === pattern || regex.fullmatch(user) !== null;
}

export interface Blacklist {
  bars(user: string, fun: string): boolean;
}

/** As in Salt, an entry bars what it matches either as a glob or as a regular expression. */
function barTest(pattern: string): (name: string) => boolean {
  const fitsGlob = compileFnmatch(pattern);
  const regex = /^[*?]/.test(pattern) ? undefined : compileRegex(pattern);
  return (name) => fitsGlob(name) || Boolean(regex?.fullmatch(name));
}

export function readBlacklist(given: Dict): Blacklist {
  try {
    if (given.keys().some((key) => key !== "users" && key !== "modules"))
      throw new Failure("Its keys are 'users' and 'modules'.");
    const testsOf = (key: string) => arg.strings("").default([]).read(key, given.get(key)).map(barTest);
    const [users, modules] = [testsOf("users"), testsOf("modules")];
    return {
      bars: (user, fun) =>
        users.some((fits) => fits(user)) || functionsOf(fun).some((name) => modules.some((fits) => fits(name))),
    };
  } catch (error) {
    throw new Failure(`In 'publisher_acl_blacklist': ${messageOf(error)}`, { cause: error });
  }
}

export function readAccessList(setting: string, byName: Dict): AccessList {
  const named = Array.from(byName, ([name, entries]) => ({ name: str(name), entries }));
  const settings = named.filter(({ name }) => name.startsWith("^"));
  const rules = named
    .filter((rule) => !settings.includes(rule))
    .map(({ name, entries }) => {
      try {
        const group = name.endsWith("%") ? name.slice(0, -1) : undefined;
        return { name, group, fits: group === undefined ? nameTest(name) : () => false, rights: readRights(entries) };
      } catch (error) {
        throw new Failure(`In '${setting}', under '${name}': ${messageOf(error)}`, { cause: error });
      }
    });
  return {
    settings: new Map(settings.map(({ name, entries }) => [name.slice(1), entries])),
    rightsOf({ user, groups }, isPermissive) {
      // As in Salt, `*` is for those who have no entry under their name.
      const isNamed = !isPermissive && rules.some(({ name, fits }) => name !== "*" && fits(user));
      const all = rules
        .filter(({ name, group, fits }) =>
          group === undefined ? fits(user) && !(name === "*" && isNamed) : groups.includes(group),
        )
        .map(({ rights }) => rights);
      const entries = all.flatMap((rights) => rights.entries);
      if (entries.length === 0) return undefined;
      return {
        entries,
        onHosts: all.flatMap(({ onHosts }) => onHosts),
        onMaster: all.flatMap(({ onMaster }) => onMaster),
      };
    },
  };
}
