// Somebody other than the master's owner, and what the configuration lets them do and see just now.
import type { Rights } from "../../config/access.ts";
import { covers, type Grant, grantsFor } from "../../config/permissions.ts";
import { type Identity, isMasterJob, type JobRecord, MASTER_HOST } from "../../store/records.ts";
import type { Value } from "../../value/value.ts";
import { Denied } from "../../wire/local.ts";
import type { Targeting } from "../targeting.ts";
import { impliedCalls } from "./wrappers.ts";

export class Caller {
  private matchers: ((id: string) => boolean)[] | undefined;

  /** `isInRunner`: the master's own code asks for them, within a runner that they were allowed to start. */
  constructor(
    readonly identity: Identity,
    readonly rights: Rights,
    readonly isInRunner: boolean,
    private readonly targeting: Targeting,
  ) {}

  get seesAllHosts(): boolean {
    return this.rights.onHosts.some(({ hosts }) => hosts === undefined || hosts === "*");
  }

  /** Whether they may run anything at all on the host. */
  sees(id: string): boolean {
    if (id === MASTER_HOST) return false;
    if (this.seesAllHosts) return true;
    this.matchers ??= targetsOf(this.rights.onHosts).map((target) => this.targeting.matcher(target));
    return this.matchers.some((matches) => matches(id));
  }

  owns({ caller }: JobRecord): boolean {
    return caller?.eauth === this.identity.eauth && caller.user === this.identity.user;
  }

  get mayReadJobs(): boolean {
    return this.isInRunner || ["list_job", "lookup_jid"].some((name) => this.mayRun(`runner.jobs.${name}`, []));
  }

  /** A runner's return may tell of any host. */
  seesOn(job: JobRecord, id: string): boolean {
    if (this.owns(job)) return isMasterJob(job) || this.sees(id);
    return this.mayReadJobs && (isMasterJob(job) ? this.seesAllHosts : this.sees(id));
  }

  /** `fun` is `runner.NAME` or `wheel.NAME`. */
  mayRun(fun: string, argList: Value): boolean {
    return (
      /^(?:runner|wheel)(?:\.\w+){2}$/.test(fun) && this.rights.onMaster.some(({ allows }) => allows(fun, argList))
    );
  }

  /** What a runner does on the master needs as much as it would on every host. */
  requireRunner(fun: string, argList: Value): void {
    if (!this.mayRun(fun, argList)) throw this.denial(`run ${fun}`);
    for (const grants of this.grantsForImplied(fun, argList))
      if (!grants.some(({ hosts }) => hosts === undefined || hosts === "*"))
        throw this.denial(`run ${fun} with these arguments`);
  }

  /** For each function that the call leads to, the grants that allow it. It throws if one has none. */
  neededFor(fun: string, argList: Value): Grant[][] {
    const needed = grantsFor(this.rights.onHosts, fun, argList);
    if (needed.some((grants) => grants.length === 0)) throw this.denial(`run ${fun}`);
    const further = this.grantsForImplied(fun, argList);
    if (further.some((grants) => grants.length === 0)) throw this.denial(`run ${fun} with these arguments`);
    return [...needed, ...further];
  }

  async requireHosts(fun: string, needed: readonly Grant[][], ids: readonly string[]): Promise<void> {
    const members = new Map<string, Set<string>>();
    for (const target of targetsOf(needed.flat()))
      members.set(target, new Set((await this.targeting.resolve({ target, targetType: "compound" })).minions));
    // The hosts are not named: the caller may not know of them.
    if (!covers(needed, ids, members)) throw this.denial(`run ${fun} on all the hosts of that target`);
  }

  denial(what: string): Denied {
    return new Denied("forbidden", `${this.identity.user} may not ${what}.`);
  }

  private grantsForImplied(fun: string, argList: Value): Grant[][] {
    return impliedCalls(fun, argList).flatMap((call) => {
      if (!call.isOnMaster) return grantsFor(this.rights.onHosts, call.fun, call.argList);
      if (this.mayRun(call.fun, call.argList)) return [];
      throw this.denial(`run ${call.fun}`);
    });
  }
}

const targetsOf = (grants: readonly Grant[]): string[] => [...new Set(grants.flatMap(({ hosts }) => hosts ?? []))];
