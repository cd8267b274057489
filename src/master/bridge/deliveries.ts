// Salt's publish port. A subscription names no minion, so each gets a probe with a secret jid: whoever returns that
// holds the connection, and from then on gets their own jobs down it, and no others.
import { limits } from "../../config/limits.ts";
import { every, type Timer } from "../../host/clock.ts";
import { Encoded, encode } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { TICKS_PER_HEARTBEAT } from "../../wire/heartbeat.ts";
import type { Outcome } from "../../wire/messages.ts";
import type { Core } from "../core.ts";
import { grainsIn } from "../operations/minion.ts";
import type { Connection } from "./connection.ts";
import { Refused, textField } from "./fields.ts";
import { Listener } from "./listener.ts";
import type { MasterRsa } from "./rsa.ts";
import { SaltLink, secretJid } from "./salt-link.ts";
import type { Session, Sessions } from "./sessions.ts";
import { Subscriber } from "./subscriber.ts";

/** A minion that has to sign in first may drop a probe, so it gets another after this time, then after twice that. */
const PROBE_MS = 2000;

export class Deliveries {
  private readonly listener: Listener;
  private readonly subscribers = new Set<Subscriber>();
  private readonly probes = new Map<string, Subscriber>();
  private readonly links = new Map<string, SaltLink>();
  private readonly ticker: Timer;
  private isClosed = false;

  constructor(
    private readonly core: Core,
    private readonly rsa: MasterRsa,
    private readonly sessions: Sessions,
    address: string,
  ) {
    const { config, clock, log } = core;
    const serve = (connection: Connection) => this.serve(connection);
    this.listener = new Listener({ address, port: config.publish_port, socketType: "PUB", log, serve });
    this.ticker = every(clock, (config.heartbeat_interval * 1000) / TICKS_PER_HEARTBEAT, () => {
      for (const subscriber of this.subscribers) subscriber.tick();
    });
  }

  addressOf(id: string): string | undefined {
    return this.links.get(id)?.subscriber.connection.address;
  }

  /** A minion that is starting asks for its pillar and announces itself before its probe is back. */
  onRequest({ id }: Session): void {
    if (!this.links.has(id)) this.core.roster.expect(id, limits.saltSubscribeMs);
  }

  /** Resolves once the return is stored, or is known not to be wanted. */
  async onReturn(session: Session, jid: string, outcome: Outcome, body: Uint8Array): Promise<void> {
    const { id } = session;
    const probed = this.probes.get(jid);
    if (probed) return this.tie(session, probed, body);
    if (this.links.get(id)?.takeAnswer(jid, body)) return;
    // The minion soon gives up, and has no spool. So the return is held here for as long as a job would wait.
    for (const giveUpAt = performance.now() + limits.requestMsMax; ; await Bun.sleep(limits.storeRetryMs)) {
      if (await this.core.board.onOutcome(id, jid, outcome, Uint8Array.from(body))) break;
      if (performance.now() > giveUpAt) throw new Refused(`the return of job ${jid} could not be stored`);
    }
    this.links.get(id)?.forget(jid);
  }

  drop(id: string, reason: string): void {
    this.links.get(id)?.subscriber.connection.close(reason);
  }

  /** Leaves the roster as it is, so that the next master expects these minions back. */
  close(): void {
    this.isClosed = true;
    this.ticker.cancel();
    this.listener.close();
  }

  private async serve(connection: Connection): Promise<void> {
    const subscriber = new Subscriber(connection, this.rsa, this.sessions);
    const jids: string[] = [];
    let timer: Timer | undefined;
    const probe = () => {
      if (jids.some((jid) => !this.probes.has(jid))) return;
      const jid = secretJid();
      this.probes.set(jid, subscriber);
      timer = this.core.clock.after(PROBE_MS * 2 ** jids.length, probe);
      jids.push(jid);
      subscriber.publish({ jid, fun: "grains.items", arg: [], tgt: "*", tgt_type: "glob" });
    };
    try {
      await subscriber.listen(() => {
        this.subscribers.add(subscriber);
        probe();
      });
    } finally {
      timer?.cancel();
      this.subscribers.delete(subscriber);
      for (const jid of jids) this.probes.delete(jid);
    }
  }

  private async tie({ id }: Session, subscriber: Subscriber, returned: Uint8Array): Promise<void> {
    const { roster, clock, log } = this.core;
    const { connection } = subscriber;
    const grains = grainsIn(encode(dict({ grains: new Encoded(returned) }))) ?? encode(dict());
    for (const [jid, probed] of this.probes) if (probed === subscriber) this.probes.delete(jid);
    this.listener.trust(connection);
    const earlier = this.links.get(id);
    const link = new SaltLink(id, subscriber, this.core);
    this.links.set(id, link);
    connection.signal.addEventListener("abort", () => {
      const reason = messageOf(connection.signal.reason);
      link.close();
      if (this.links.get(id) !== link || this.isClosed) return;
      this.links.delete(id);
      log.info(`Link closed: ${reason}.`, { minion: id });
      roster.disconnect(id, link, reason, clock.wallMs());
    });
    const written = roster.connect(
      id,
      link,
      `Salt ${textField(grains, "saltversion") ?? ""}`.trim().slice(0, 64),
      grains,
    );
    earlier?.subscriber.connection.close("a newer link replaced it");
    log.info("Minion connected.", { minion: id, address: connection.address, kind: "salt" });
    await written;
  }
}
