// The operations that give an overview of the fleet and its jobs.
import * as v from "valibot";
import {
  type HostRecord,
  type JobRecord,
  type LastRun,
  ORIGIN_KINDS,
  type Standing,
  type Standings,
  type StateCounts,
} from "../store/records.ts";
import { count, jid, text } from "./messages.ts";

const JOBS_MAX = 200;

export const fleetParams = {
  "fleet.rights": v.undefined(),
  /** A number that changes when the hosts are worth listing again. */
  "fleet.revision": v.undefined(),
  /** Every accepted minion, or only that one. */
  "fleet.hosts": v.object({ id: v.optional(text(255)) }),
  "fleet.grains": v.object({ id: text(255) }),
  "fleet.jobs": v.object({
    before: v.optional(jid),
    limit: v.pipe(count, v.minValue(1), v.maxValue(JOBS_MAX)),
    jids: v.optional(v.pipe(v.array(jid), v.maxLength(JOBS_MAX))),
    search: v.optional(text(255)),
    host: v.optional(text(255)),
    status: v.optional(v.picklist(["open", "failed", "ok"])),
    origin: v.optional(v.picklist([...ORIGIN_KINDS, "user"])),
  }),
  "fleet.job": v.object({ jid }),
  "fleet.return": v.object({ jid, host: text(255) }),
};

export interface FleetRights {
  readonly run: boolean;
  readonly runRunners: boolean;
  readonly seeAllHosts: boolean;
  readonly readJobs: boolean;
  readonly listKeys: boolean;
  readonly acceptKeys: boolean;
  readonly rejectKeys: boolean;
  readonly deleteKeys: boolean;
  readonly readMasterSchedules: boolean;
}

export interface HostOverview {
  readonly id: string;
  readonly kind: "salt" | "saltbox";
  readonly presence: "connected" | "expected" | "disconnected" | "never";
  readonly lastSeenAt?: number | undefined;
  readonly closeReason?: string | undefined;
  readonly version?: string | undefined;
  readonly address?: string | undefined;
  readonly clockSkewMs?: number | undefined;
  readonly labels: Record<string, string>;
  readonly grains: Record<string, string>;
  readonly lastRun?: Omit<LastRun, "minion"> | undefined;
}

export interface JobOverview
  extends Pick<JobRecord, "jid" | "fun" | "user" | "targetType" | "createdAt" | "origin" | "retryOf"> {
  /** A long list is cut short. */
  readonly target: string;
  /** Encoded. Left out when it is large. */
  readonly argList?: Uint8Array | undefined;
  readonly isCancelled: boolean;
  readonly parent?: string | undefined;
  readonly counts: Standings;
  readonly changedAt: number;
}

export interface HostStanding {
  readonly id: string;
  readonly status: Standing;
  readonly cause?: string | undefined;
  readonly durationMs?: number | undefined;
  readonly states?: StateCounts | undefined;
}

/** Long lists are JSON in the body, which the master can write a piece at a time. */
export interface FleetResults {
  "fleet.rights": FleetRights;
  "fleet.revision": number;
  /** Body: a list of `HostOverview`, by id. */
  "fleet.hosts": undefined;
  /** Body: the stored grains, if there are any and the caller may run `grains.items` there. */
  "fleet.grains": undefined;
  "fleet.jobs": { readonly jobs: readonly JobOverview[]; readonly next?: string | undefined };
  /** Undefined for a job that the caller does not see. Body: a list of `HostStanding`. */
  "fleet.job":
    | undefined
    | {
        readonly job: JobOverview;
        readonly haltCause?: string | undefined;
        readonly batchSizes?: readonly number[] | undefined;
        readonly descendants: readonly JobOverview[];
        readonly isTreeCut: boolean;
        /** The tag of the state that a runner is at. */
        readonly step?: string | undefined;
      };
  /** Body: the return or the remains, unless `bytes` is over the limit. */
  "fleet.return":
    | undefined
    | {
        readonly job: JobOverview;
        readonly standing: HostStanding;
        readonly host: HostRecord;
        readonly bytes: number;
      };
}
