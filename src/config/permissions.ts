// Who may call what on which hosts, in Salt's syntax for `peer`. Each regular expression must match the whole text.
import { fromArgList, functionsOf } from "../formats/call.ts";
import { compileRegex } from "../formats/regex/index.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../value/value.ts";
import { limits } from "./limits.ts";

type Pattern = (text: string) => boolean;
/** Undefined stands for an argument that was not given. */
type ArgumentTest = (value: Value | undefined) => boolean;

export interface Grant {
  /** A compound target. Without one, the grant is for every host. */
  readonly hosts: string | undefined;
  allows(fun: string, argList: Value | undefined): boolean;
}

export interface Permissions {
  grantsOf(name: string): Grant[];
}

export const listOf = (value: Value | undefined): readonly Value[] =>
  itemsOf(value) ?? ((value ?? null) === null ? [] : [value ?? null]);

function patternOf(source: Value): Pattern {
  if (source === null || isDict(source) || itemsOf(source)) throw new Failure("A regular expression must be text.");
  const regex = compileRegex(str(source));
  return (text) => regex.fullmatch(text) !== null;
}

/** None takes any value. */
function argumentTest(source: Value): ArgumentTest {
  if (source === null) return (value) => value !== undefined;
  const fits = patternOf(source);
  return (value) => value !== undefined && str(value).length <= limits.permittedArgumentLengthMax && fits(str(value));
}

/** As in Salt, arguments beyond those that the condition names are free. */
function conditionOf(condition: Value): (argList: Value | undefined) => boolean {
  const keywords = (isDict(condition) && condition.get("kwargs")) || new Map<Value, Value>();
  if (!isDict(condition) || !isDict(keywords) || condition.keys().some((key) => key !== "args" && key !== "kwargs"))
    throw new Failure("A function's arguments are limited by a mapping with 'args', a list, and 'kwargs', a mapping.");
  const byPlace = listOf(condition.get("args")).map(argumentTest);
  const byName = Array.from(keywords, ([name, source]) => ({ name, fits: argumentTest(source) }));
  return (argList) => {
    const { positional, keywords } = fromArgList(argList);
    return (
      byPlace.every((fits, at) => fits(positional[at])) && byName.every(({ name, fits }) => fits(keywords.get(name)))
    );
  };
}

export function functionGrants(hosts: string | undefined, entry: Value): Grant[] {
  if (!isDict(entry)) return [{ hosts, allows: patternOf(entry) }];
  return Array.from(entry, ([source, conditions]) => {
    const fits = patternOf(source);
    const choices = listOf(conditions).map(conditionOf);
    return { hosts, allows: (fun, argList) => fits(fun) && choices.some((holds) => holds(argList)) };
  });
}

/** Each entry is a function, or a mapping from a target to functions. Where there are no hosts, it is their arguments. */
export const readGrants = (entries: Value, hasHosts: boolean): Grant[] =>
  listOf(entries).flatMap((entry) =>
    isDict(entry) && hasHosts
      ? [...entry].flatMap(([hosts, funs]) => listOf(funs).flatMap((fun) => functionGrants(str(hosts), fun)))
      : functionGrants(undefined, entry),
  );

export function readPermissions(setting: string, byName: Dict): Permissions {
  const rules = Array.from(byName, ([name, entries]) => {
    try {
      return { fits: patternOf(name), grants: readGrants(entries, setting === "peer") };
    } catch (error) {
      throw new Failure(`In '${setting}', under '${str(name)}': ${messageOf(error)}`, { cause: error });
    }
  });
  return { grantsOf: (name) => rules.flatMap(({ fits, grants }) => (fits(name) ? grants : [])) };
}

/** For each function of a call, which may be compound, the grants that allow it. */
export function grantsFor(grants: readonly Grant[], fun: string, argList: Value): Grant[][] {
  const names = functionsOf(fun);
  const argLists = names.length > 1 ? (itemsOf(argList) ?? []) : [argList];
  return names.map((name, at) =>
    /^[\w-]+\.\w+$/.test(name) ? grants.filter(({ allows }) => allows(name, argLists[at])) : [],
  );
}

/** Whether every function is allowed on every one of the hosts. `members` has the ids that each grant's target matches. */
export const covers = (
  needed: readonly (readonly Grant[])[],
  ids: readonly string[],
  members: ReadonlyMap<string, ReadonlySet<string>>,
): boolean =>
  needed.every((grants) =>
    ids.every((id) => grants.some(({ hosts }) => hosts === undefined || members.get(hosts)?.has(id))),
  );
