// The events that the master publishes about jobs, keys and presence, with Salt's tags and shapes.
import { type Clock, every, type Timer } from "../../host/clock.ts";
import { isMasterJob, type JobRecord, type KeyRecord } from "../../store/records.ts";
import { decodeDict, Encoded } from "../../value/codec.ts";
import { itemsOf, type Value } from "../../value/value.ts";
import { encodedField } from "../../wire/checked.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { KeyListener } from "../enrolment/keys.ts";
import type { Roster } from "../hosts/roster.ts";
import type { BoardListener } from "../jobs/board.ts";
import type { BusEvent, EventBus } from "./bus.ts";

const targetOf = ({ target }: JobRecord): Value => (typeof target === "string" ? target : [...target]);

/** Salt's runner and wheel jobs have tags of their own. */
const masterTag = ({ fun, jid }: JobRecord): string => `salt/${fun.startsWith("wheel.") ? "wheel" : "run"}/${jid}`;

/** Arguments and returns are spliced into events as the bytes that were stored. */
export function jobAnnouncer(events: Pick<EventBus, "prepare">, bytesMax: () => number): BoardListener {
  const trimmed = (value: Encoded | undefined) => (value && value.bytes.length > bytesMax() ? "VALUE_TRIMMED" : value);
  return {
    jobAdded({ job, call }, minions, keyless) {
      const { jid, fun, user, chainMark } = job;
      const arg = () => trimmed(encodedField(call, "arg"));
      if (isMasterJob(job))
        return events.prepare({
          tag: `${masterTag(job)}/new`,
          job,
          chainMark,
          fields: () => ({ fun, jid, user, fun_args: arg() }),
        });
      const targeted = () => ({ tgt_type: job.targetType, tgt: targetOf(job) });
      return events.prepare(
        { tag: jid, job, chainMark, fields: () => ({ minions: [...minions] }) },
        {
          tag: `salt/job/${jid}/new`,
          job,
          chainMark,
          fields: () => ({ jid, ...targeted(), user, fun, arg: arg(), minions: [...minions], missing: [...keyless] }),
        },
      );
    },
    hostFinished({ job, call }, host, body) {
      const { jid, fun, user, chainMark, origin } = job;
      const { minion: id, status, cause } = host;
      const onMaster = isMasterJob(job);
      const event = (tag: string, fields: BusEvent["fields"]) =>
        events.prepare({ tag, fields, job, chainMark, minion: id });
      const schedule = origin?.kind === "schedule" ? origin.name : undefined;
      if (status !== "returned") {
        const tag = onMaster ? `saltbox/run/${jid}/${status}` : `saltbox/job/${jid}/${status}/${id}`;
        return event(tag, () => ({ id: onMaster ? undefined : id, jid, fun, status, cause, schedule }));
      }
      return event(onMaster ? `${masterTag(job)}/ret` : `salt/job/${jid}/ret/${id}`, () => ({
        ...(onMaster ? {} : { cmd: "_return", id }),
        success: host.success,
        return: trimmed(body && new Encoded(body)) ?? null,
        retcode: host.retcode,
        jid,
        fun,
        fun_args: trimmed(encodedField(call, "arg")),
        user,
        metadata: trimmed(encodedField(call, "metadata")),
        out: host.outputter,
        schedule,
      }));
    },
  };
}

const AUTH_ACTS = { accepted: "accept", pending: "pend", rejected: "reject", denied: "denied" } as const;

function announceAuth(events: EventBus, { id, state, publicKey: pub }: KeyRecord): void {
  const result = state === "accepted" || state === "pending";
  events.publish("salt/auth", () => ({ result, act: AUTH_ACTS[state], id, pub }), id);
}

export function keyAnnouncer(events: EventBus): Pick<KeyListener, "offered" | "changed"> {
  return {
    offered(key) {
      if (key.state !== "accepted") announceAuth(events, key);
    },
    changed: (act, { id }) => events.publish("salt/key", () => ({ result: true, act, id }), id),
  };
}

/** As in Salt, every sign-in is an accepted `salt/auth`, and the first since the minion started is also a start. */
export function announceLink(events: EventBus, { id, publicKey }: Omit<KeyRecord, "state">, isFirst: boolean): void {
  announceAuth(events, { id, publicKey, state: "accepted" });
  for (const tag of isFirst ? ["minion_start", `salt/minion/${id}/start`] : []) {
    events.publish(tag, () => ({ id, tag, data: `Minion ${id} started`, cmd: "_minion_event", pretag: null }), id);
  }
}

/** A fleet that reconnects all at once makes one event in this time, not one for each minion. */
const PRESENCE_GATHER_MS = 1000;
const PRESENT = "salt/presence/present";

export function presenceAnnouncer(events: EventBus, roster: Roster, clock: Clock, cluster: Cluster | undefined) {
  /** As it was last announced, by whichever master, so that a new leader reports the changes during the hand-over. */
  let before = cluster?.isLeader === false ? roster.connectedIds() : new Set<string>();
  let gathering: Timer | undefined;
  let repeating: Timer | undefined;
  const sorted = (ids: Set<string>) => [...ids].sort();
  function announce(): void {
    gathering?.cancel();
    gathering = undefined;
    if (cluster?.isLeader === false) return;
    const present = roster.connectedIds();
    const change = { new: sorted(present.difference(before)), lost: sorted(before.difference(present)) };
    before = present;
    if (change.new.length + change.lost.length > 0) events.publish("salt/presence/change", () => change);
    events.publish(PRESENT, () => ({ present: sorted(present) }));
  }
  function gather(): void {
    if (repeating) gathering ??= clock.after(PRESENCE_GATHER_MS, announce);
  }
  roster.onChange(gather);
  cluster?.onChange(gather);
  cluster?.onNews((change) => {
    if (change.op === "event" && change.tag === PRESENT)
      before = new Set(itemsOf(decodeDict(change.body).get("present"))?.map(String));
  });
  return {
    /** Undefined ends the announcements. */
    announceEvery(intervalMs: number | undefined): void {
      for (const timer of [gathering, repeating]) timer?.cancel();
      gathering = undefined;
      repeating = intervalMs === undefined ? undefined : every(clock, intervalMs, announce);
    },
  };
}
