// Holds a call, and all that its arguments lead to, against somebody's grants. Users and peers both pass here.
import type { Blacklist, Rights } from "../../config/access.ts";
import { limits } from "../../config/limits.ts";
import { covers, type Grant, grantsFor } from "../../config/permissions.ts";
import { exactArgList, fromArgList, functionsOf } from "../../formats/call.ts";
import { itemsOf, type Value } from "../../value/value.ts";
import { Denied } from "../../wire/local.ts";
import type { Call, Place } from "./wrappers.ts";

export interface Holder {
  readonly name: string;
  readonly rights: Pick<Rights, "onHosts" | "onMaster">;
  readonly blacklist: Blacklist | undefined;
  /** Whether the gate checks what their runners ask for in turn. A peer's runners have the owner's rights. */
  readonly isFollowed: boolean;
  /** No id stands for all hosts. */
  sees(id: string | undefined): boolean;
}

/** For each function that runs on a job's hosts, the grants that allow it. */
export type Needed = Grant[][];

export const isEverywhere = ({ hosts }: Grant): boolean => hosts === undefined || hosts === "*";

export class Permit {
  constructor(private readonly holder: Holder) {}

  /** `fun` is `runner.NAME` or `wheel.NAME`. What its arguments lead to is not looked at. */
  mayRun(fun: string, argList: Value): boolean {
    const { onMaster } = this.holder.rights;
    return /^(?:runner|wheel)(?:\.\w+){2}$/.test(fun) && onMaster.some(({ allows }) => allows(fun, argList));
  }

  requireRunner(fun: string, argList: Value): void {
    this.walk([{ fun, place: "master", ...fromArgList(argList) }]);
  }

  /** It throws if some function is allowed on no host. A returner's settings can name any file to write. */
  neededFor(fun: string, argList: Value, hasReturnerSettings = false): Needed {
    const names = functionsOf(fun);
    const argLists = names.length > 1 ? (itemsOf(argList) ?? []) : [argList];
    const calls = names.map((fun, at): Call => ({ fun, place: "same", ...fromArgList(argLists[at]) }));
    return this.walk(hasReturnerSettings ? [...calls, wrappers().shell()] : calls);
  }

  /** `select` gives the hosts that a grant's target matches. */
  async requireHosts(
    fun: string,
    needed: Needed,
    ids: readonly string[],
    select: (target: string) => Promise<readonly string[]>,
  ): Promise<void> {
    const limited = needed.filter((grants) => !grants.some(isEverywhere));
    const members = new Map<string, Set<string>>();
    for (const target of targetsOf(limited.flat())) members.set(target, new Set(await select(target)));
    // The hosts are not named: the caller may not know of them.
    if (!covers(limited, ids, members)) throw this.denial(`run ${fun} on all the hosts of that target`);
  }

  denial(what: string): Denied {
    return new Denied("forbidden", `${this.holder.name} may not ${what}.`);
  }

  private walk(calls: readonly Call[]): Needed {
    const needed: Needed = [];
    let count = 0;
    const visit = (call: Call, place: Place, first: Call): void => {
      if (++count > limits.checkedCallsMax) throw this.denial(`make more than ${limits.checkedCallsMax} calls in one`);
      if (!this.allows(call, place, needed)) throw this.denial(refusalText(first, call, place));
      for (const implied of wrappers().impliedBy(call)) {
        if ("host" in implied) {
          if (!this.holder.sees(implied.host)) throw this.denial(`run ${first.fun} for hosts other than their own`);
        } else {
          visit(implied, placeWithin(place, implied.place), first);
        }
      }
    };
    for (const call of calls) visit(call, call.place, call);
    return needed;
  }

  private allows(call: Call, place: Place, needed: Needed): boolean {
    const { name, rights, blacklist, isFollowed } = this.holder;
    const argList = exactArgList(call);
    if (place === "master") return this.mayRun(call.fun, argList);
    if (blacklist?.bars(name, call.fun)) return false;
    const [grants = [], ...others] = grantsFor(rights.onHosts, call.fun, argList);
    if (others.length > 0) return false;
    if (place === "same") needed.push(grants);
    return place === "same" || (place === "job" && isFollowed) ? grants.length > 0 : grants.some(isEverywhere);
  }
}

/** It loads the tables of functions, which a caller who only looks has no need of. */
const wrappers = (): typeof import("./wrappers.ts") => require("./wrappers.ts");

/** What a runner does on the master itself needs as much as it would on every host. */
const placeWithin = (outer: Place, own: Place): Place =>
  own !== "same" ? own : outer === "master" ? "anywhere" : outer;

/** Only a well-formed name is repeated, since the text goes to the audit log and the name came from an argument. */
function refusalText(first: Call, call: Call, place: Place): string {
  if (call === first) return `run ${first.fun}`;
  const name = /^[\w-]{1,64}(?:\.\w{1,64}){1,2}$/.test(call.fun) ? call.fun : "the function that they name";
  const where = place === "anywhere" ? " on every host" : "";
  return `run ${first.fun} with these arguments, which need the right to ${name}${where}`;
}

export const targetsOf = (grants: readonly Grant[]): string[] => [
  ...new Set(grants.flatMap(({ hosts }) => hosts ?? [])),
];
