// Salt's publish port. A subscription names no minion, so each gets a probe with a secret jid: whoever returns that
// holds the connection, and from then on gets their own jobs down it, and no others.

import { limits } from "../../config/limits.ts";
import { functionsOf } from "../../formats/call.ts";
import { isStateRun } from "../../formats/state-runs.ts";
import { every, type Timer } from "../../host/clock.ts";
import { Encoded, encode } from "../../value/codec.ts";
import { dict } from "../../value/value.ts";
import { TICKS_PER_HEARTBEAT } from "../../wire/heartbeat.ts";
import type { Outcome } from "../../wire/messages.ts";
import type { Core } from "../core.ts";
import { countSaltStates } from "../jobs/salt-counts.ts";
import { grainsIn } from "../operations/minion.ts";
import type { Connection } from "./connection.ts";
import { Refused } from "./fields.ts";
import { SaltHost } from "./hosts.ts";
import { Listener } from "./listener.ts";
import { patiently } from "./patiently.ts";
import { Probes } from "./probes.ts";
import type { MasterRsa } from "./rsa.ts";
import type { Session, Sessions } from "./sessions.ts";
import { Subscriber } from "./subscriber.ts";

const CHANGES_GRAINS = /^(?:grains\.(?:set|del|append|remove)|saltutil\.(?:refresh_|sync_(?:all|grains)))/;

export class Deliveries {
  private readonly listener: Listener;
  private readonly probes: Probes;
  /** With the id that each has proved. */
  private readonly subscribers = new Map<Subscriber, string | undefined>();
  private readonly hosts = new Map<string, SaltHost>();
  private readonly timers: Timer[];

  constructor(
    private readonly core: Core,
    private readonly rsa: MasterRsa,
    private readonly sessions: Sessions,
    address: string,
  ) {
    const { config, clock, log } = core;
    const serve = (connection: Connection) => this.serve(connection);
    this.probes = new Probes(clock);
    this.listener = new Listener({ address, port: config.publish_port, socketType: "PUB", log, serve });
    core.words?.hear("salt.standby", ({ id }) => this.hosts.get(id)?.challenge());
    // Not while the roster is still telling of the change.
    if (core.cluster)
      core.roster.onChange((id) => this.hosts.has(id) && queueMicrotask(() => this.hosts.get(id)?.promote()));
    this.timers = [
      every(clock, (config.heartbeat_interval * 1000) / TICKS_PER_HEARTBEAT, () => {
        for (const subscriber of this.subscribers.keys()) subscriber.tick();
      }),
      every(clock, limits.cloneShownMs / 2, () => {
        for (const host of this.hosts.values()) host.noteClones();
      }),
    ];
  }

  addressOf(id: string): string | undefined {
    return this.hosts.get(id)?.holder?.subscriber.connection.address;
  }

  isSubscribed(id: string): boolean {
    return this.hosts.get(id)?.isSubscribed ?? false;
  }

  /** A minion that is starting asks for its pillar and announces itself before its probe is back. */
  onRequest({ id }: Session): void {
    if (!this.hosts.get(id)?.holder) this.core.roster.expect(id, limits.saltSubscribeMs);
  }

  /** Resolves once the return is stored, or is known not to be wanted. */
  async onReturn(session: Session, jid: string, given: Outcome, returned: Uint8Array): Promise<void> {
    const { id } = session;
    const { board, workers } = this.core;
    if (this.takeProbe(id, jid, returned) || this.hosts.get(id)?.holder?.link.takeAnswer(jid, returned)) return;
    const open = board.jobOf(id, jid) && board.jobs.get(jid);
    if (!open) return;
    // In a job of several functions, one that throws has no retcode.
    const retcode = given.retcode || Number(!given.success);
    const outcome = { ...given, retcode, states: await countSaltStates(workers.files, id, open, returned, retcode) };
    const body = Uint8Array.from(returned);
    await patiently(async () => {
      if (!(await board.onOutcome(id, jid, outcome, body)))
        throw new Refused(`the return of job ${jid} could not be stored`);
    });
    this.hosts.get(id)?.holder?.link.forget(jid);
    this.keepGrainsCurrent(session, functionsOf(open.job.fun));
  }

  drop(id: string, reason: string): void {
    this.hosts.get(id)?.drop(reason);
    this.hosts.delete(id);
  }

  displace(id: string, reason: string): void {
    if (this.core.roster.linkElsewhere(id)) this.hosts.get(id)?.standBy();
    else this.drop(id, reason);
  }

  dropEvery(reason: string): void {
    for (const id of this.hosts.keys()) this.drop(id, reason);
    for (const { connection } of this.subscribers.keys()) connection.close(reason);
  }

  close(): void {
    for (const timer of this.timers) timer.cancel();
    for (const host of this.hosts.values()) host.close();
    this.listener.close();
  }

  private async serve(connection: Connection): Promise<void> {
    if (this.core.cluster?.trouble) return;
    const subscriber = new Subscriber(connection, this.rsa, this.sessions, this.core.clock);
    try {
      await subscriber.listen(() => {
        this.subscribers.set(subscriber, undefined);
        this.probes.start(subscriber);
      });
    } finally {
      this.subscribers.delete(subscriber);
      this.probes.stop(subscriber);
    }
  }

  /** False if the return is not a probe's. */
  private takeProbe(id: string, jid: string, returned: Uint8Array): boolean {
    const { subscriber, key } = this.probes.find(jid) ?? {};
    if (!subscriber || subscriber.connection.signal.aborted || (this.subscribers.get(subscriber) ?? id) !== id)
      return false;
    this.probes.stop(subscriber);
    this.subscribers.set(subscriber, id);
    subscriber.provedKey = key;
    const host = this.hosts.getOrInsertComputed(id, () => new SaltHost(id, this.core, this.probes));
    const grains = grainsIn(encode(dict({ grains: new Encoded(returned) })));
    if (host.onProbe(subscriber, grains)) this.listener.trust(subscriber.connection);
    return true;
  }

  /** Grains also come with each request for pillar, but a refresh may make none, and in version 2 they prove nothing. */
  private keepGrainsCurrent({ id, hasProvedVersion3 }: Session, names: readonly string[]): void {
    if (!names.some((name) => CHANGES_GRAINS.test(name) || (!hasProvedVersion3 && isStateRun(name)))) return;
    this.hosts.get(id)?.rereadGrains();
  }
}
