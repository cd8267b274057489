// Jobs that the minion starts by itself. They go through the same journal and spool as those that it is sent.
import { limits } from "../config/limits.ts";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { jidSource } from "../jobs/jids.ts";
import type { Order } from "../jobs/order.ts";
import type { JobLink, JobTable } from "../jobs/table.ts";
import type { Origin } from "../store/records.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { operatorName } from "../wire/follow-job.ts";
import { Unavailable } from "../wire/local.ts";
import type { LinkSession } from "./link/session.ts";

/** What fits among the small fields of a request, in any script. */
const CAUSE_LENGTH_MAX = 300;

export interface OwnRequest {
  readonly origin: Origin;
  readonly fun: string;
  /** `arg`, and any of `metadata`, `ret`, `ret_config`, `ret_kwargs` and `schedule`. */
  readonly call: Dict;
  /** Whether the master is to have it in its record. */
  readonly isReturned: boolean;
}

interface OwnParts {
  readonly table: JobTable;
  readonly journalId: string;
  readonly hasMaster: boolean;
  readonly clock: Clock;
  readonly log: Logger;
}

export class OwnJobs {
  private readonly nextJid: () => string;
  /** By schedule, the latest start among the jobs that the minion process before this one left in the journal. */
  readonly earlierStarts = new Map<string, number>();

  constructor(private readonly parts: OwnParts) {
    this.nextJid = jidSource(parts.clock, "minion");
    for (const { order } of parts.table.jobs.values()) {
      if (order?.own?.origin.kind !== "schedule") continue;
      const { origin, startedAt } = order.own;
      this.earlierStarts.set(origin.name, Math.max(startedAt, this.earlierStarts.get(origin.name) ?? 0));
    }
  }

  /** Gives the jid that the job has on this host. It throws a Failure if the minion can hold no further job. */
  start(request: OwnRequest): string {
    const [order, call] = this.prepare(request);
    this.parts.table.onOrder(order, call);
    return order.jid;
  }

  /** Records that the job was due, and why it did not start. It throws as `start` does. */
  skip(request: OwnRequest, cause: string): void {
    this.parts.table.skip(...this.prepare(request), cause);
  }

  /** Jobs of this origin that wait for a slot or run, those of an earlier minion process included. */
  unfinished({ kind, name }: Origin): number {
    return [...this.parts.table.jobs.values()].filter(({ order, stage }) => {
      const origin = order?.own?.origin;
      return origin?.kind === kind && origin.name === name && stage !== "finished" && stage !== "declining";
    }).length;
  }

  linkOver(session: LinkSession): JobLink {
    const { journalId, clock, log } = this.parts;
    return {
      send: (message, body) => session.send(message, body),
      async announce({ jid, fun, user, own }, call, pid, unspooled) {
        const ageMs = Math.max(0, clock.wallMs() - (own?.startedAt ?? 0));
        const ending = unspooled && { status: unspooled.status, cause: unspooled.cause.slice(0, CAUSE_LENGTH_MAX) };
        const head = dict({ jid, fun, user, journalId, ageMs, pid, ...own?.origin, ...ending });
        try {
          await session.request("jobs.begin", encode(new Map([...decodeDict(call), ...head])));
          return true;
        } catch (error) {
          if (!(error instanceof Unavailable))
            log.warning(`The master did not take a job. ${messageOf(error)}`, { jid });
          return false;
        }
      },
    };
  }

  private prepare({ origin, fun, call, isReturned }: OwnRequest): [Order, Uint8Array] {
    const { table, hasMaster, clock } = this.parts;
    const bytes = encode(call);
    if (bytes.length > limits.ownCallBytesMax)
      throw new Failure(`The job's arguments take ${bytes.length} bytes; the limit is ${limits.ownCallBytesMax}.`);
    if (table.jobs.size >= limits.ownJobsHeldMax)
      throw new Failure(`The minion holds ${limits.ownJobsHeldMax} jobs whose returns the master has not taken.`);
    const startByMs = clock.steadyMs() + limits.startMs;
    const own = { origin, startedAt: clock.wallMs(), isReturned: isReturned && hasMaster };
    const order = { type: "job", jid: this.nextJid(), fun, user: operatorName(), follow: false } as const;
    return [{ ...order, deliverByMs: startByMs, startByMs, own }, bytes];
  }
}
