// Somebody other than the master's owner, and what the configuration lets them do and see just now.
import type { Rights } from "../../config/access.ts";
import { type Identity, isMasterJob, type JobRecord, MASTER_HOST } from "../../store/records.ts";
import type { Value } from "../../value/value.ts";
import type { Denied } from "../../wire/local.ts";
import type { Core } from "../core.ts";
import { isEverywhere, type Needed, Permit, targetsOf } from "./permit.ts";

export class Caller {
  readonly permit: Permit;
  readonly seesAllHosts: boolean;
  private matchers: ((id: string) => boolean)[] | undefined;
  private hasJobsGrant: boolean | undefined;

  /** `isInRunner`: the master's own code asks for them, within a runner that they were allowed to start. */
  constructor(
    readonly identity: Identity,
    readonly rights: Rights,
    readonly isInRunner: boolean,
    private readonly core: Pick<Core, "config" | "keys" | "targeting">,
  ) {
    this.seesAllHosts = rights.onHosts.some(isEverywhere);
    this.permit = new Permit({
      name: identity.user,
      rights,
      blacklist: core.config.publisher_acl_blacklist,
      isFollowed: true,
      sees: (id) => this.seesAllHosts || (id !== undefined && core.keys.isAccepted(id) && this.sees(id)),
    });
  }

  /** Whether they may run anything at all on the host. */
  sees(id: string): boolean {
    if (id === MASTER_HOST) return false;
    if (this.seesAllHosts) return true;
    this.matchers ??= targetsOf(this.rights.onHosts).map((target) => this.core.targeting.matcher(target));
    return this.matchers.some((matches) => matches(id));
  }

  owns({ caller }: JobRecord): boolean {
    return caller?.eauth === this.identity.eauth && caller.user === this.identity.user;
  }

  get mayReadJobs(): boolean {
    this.hasJobsGrant ??= ["list_job", "lookup_jid"].some((name) => this.mayRun(`runner.jobs.${name}`, []));
    return this.isInRunner || this.hasJobsGrant;
  }

  /** A runner's return may tell of any host. */
  seesOn(job: JobRecord, id: string): boolean {
    if (this.owns(job)) return isMasterJob(job) || this.sees(id);
    return this.mayReadJobs && (isMasterJob(job) ? this.seesAllHosts : this.sees(id));
  }

  /** `fun` is `runner.NAME` or `wheel.NAME`. */
  mayRun(fun: string, argList: Value): boolean {
    return this.permit.mayRun(fun, argList);
  }

  neededFor(fun: string, argList: Value, hasReturnerSettings = false): Needed {
    return this.permit.neededFor(fun, argList, hasReturnerSettings);
  }

  requireHosts(fun: string, needed: Needed, ids: readonly string[]): Promise<void> {
    const select = async (target: string) =>
      (await this.core.targeting.resolve({ target, targetType: "compound" })).minions;
    return this.permit.requireHosts(fun, needed, ids, select);
  }

  denial(what: string): Denied {
    return this.permit.denial(what);
  }
}
