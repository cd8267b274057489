// One minion's link, from its hello to its close. All that it sends is credited to the id of its key.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import { freeNow } from "../../host/garbage.ts";
import type { Logger } from "../../host/log.ts";
import { tally } from "../../host/tally.ts";
import type { Watchdog } from "../../host/watchdog.ts";
import { explain, Failure, messageOf } from "../../value/failure.ts";
import { type Dict, isDict } from "../../value/value.ts";
import type { Budget, Shares } from "../../wire/budget.ts";
import { Channel, type Intake } from "../../wire/channel.ts";
import { bodyFault, smallField } from "../../wire/checked.ts";
import { NO_BODY, pack } from "../../wire/frame.ts";
import { Pulse } from "../../wire/heartbeat.ts";
import { Unavailable } from "../../wire/local.ts";
import {
  type Hello,
  jid as jidSchema,
  LINK_VERSIONS,
  type Origin,
  type Outcome,
  type Phase,
  type ToMaster,
  type ToMinion,
  toMasterSchema,
  unfinished,
} from "../../wire/messages.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Words } from "../cluster/words.ts";
import { announceLink } from "../events/announce.ts";
import type { EventBus } from "../events/bus.ts";
import type { HostLink, Roster } from "../hosts/roster.ts";
import type { JobBoard } from "../jobs/board.ts";
import { type Gate, isLargeRequest } from "../operations/gate.ts";
import { grainsIn } from "../operations/minion.ts";
import { type Connection, keyOf, type Ticket } from "./connections.ts";
import { contest } from "./contest.ts";
import { PeerClock } from "./peer-clock.ts";
import { Probe, type Sign } from "./probe.ts";

export interface SessionParts {
  readonly board: JobBoard;
  readonly roster: Roster;
  readonly cluster: Cluster | undefined;
  readonly words: Words | undefined;
  readonly events: EventBus;
  readonly gate: Gate;
  readonly intake: Intake;
  /** Places at the intake, by minion, so that more links get a minion no more of it. */
  readonly transfers: Shares;
  /** Large returns wait here and not in the store's queue, where they would hold up every small write. */
  readonly storing: Budget;
  readonly clock: Clock;
  readonly log: Logger;
  readonly watchdog: Watchdog;
  readonly heartbeatMs: number;
  /** Closes the minion's earlier link, now that this one takes its jobs. */
  replaceOthers(session: Session): void;
  linksOf(id: string): Session[];
}

interface Transport {
  transmit(parts: Uint8Array[]): "sent" | "full" | "unroutable";
  onClosed(): void;
}

type Message<Type> = Extract<ToMaster, { type: Type }>;

export const linkActivity = (type: string): string => `link message ${type}`;

const HEARTBEAT = pack({ type: "heartbeat" } satisfies ToMinion);

/** Some nine thousand jobs, which is several times what a host can have open. */
const INVENTORY_BYTES_MAX = 256 * 1024;

function inventoryOf(jobs: Dict): Map<string, Phase> {
  const inventory = new Map<string, Phase>();
  for (const [jid, phase] of jobs)
    if (v.is(jidSchema, jid)) inventory.set(jid, phase === "running" ? phase : "waiting");
  return inventory;
}

const originOf = (cluster: Cluster): Origin => ({
  name: (cluster.member(cluster.id)?.name ?? "").slice(0, 255),
  pillarTree: String(cluster.details.pillar_roots ?? ""),
});

export class Session {
  /** Once it has been welcomed. */
  hello: Hello | undefined;
  private readonly channel: Channel<typeof toMasterSchema, ToMinion>;
  private readonly pulse = new Pulse();
  private readonly peerClock: PeerClock;
  private isContesting = false;
  private probing: Probe | undefined;
  private clockSkewMs: number | undefined;
  private link: HostLink | undefined;
  private lastHeardAt = 0;
  private requests = 0;
  private outcomes = 0;

  constructor(
    readonly id: string,
    readonly ticket: Ticket,
    readonly connection: Connection,
    private readonly parts: SessionParts,
    private readonly transport: Transport,
  ) {
    const { clock, intake, transfers, log, watchdog } = parts;
    this.peerClock = new PeerClock(clock);
    this.channel = new Channel({
      schema: toMasterSchema,
      peer: id,
      clock,
      async intake(bytes, pull, use, signal) {
        using _place = await transfers.take(id, signal);
        await intake(bytes, pull, use, signal);
      },
      creditMsMax: limits.transferStallMs,
      transmit: (frame) => this.transmit(frame),
      onMessage: (message, body) => watchdog.during(linkActivity(message.type), () => this.handle(message, body)),
      onFault: (reason) => this.fault(reason),
      onError: (error) => log.error(`Cannot take a message from a minion: ${explain(error)}`, { minion: id }),
    });
  }

  get isReady(): boolean {
    return this.link !== undefined;
  }

  get isClosed(): boolean {
    return this.channel.isClosed;
  }

  probe(waitMs: number): Promise<Sign> {
    if (!this.probing || this.probing.isOver) {
      this.probing = new Probe(this.parts.clock, waitMs);
      this.channel.post({ type: "heartbeat", isProbe: true });
    }
    return this.probing.sign;
  }

  receive(bytes: Uint8Array): void {
    if (this.probing) this.probing.wasHeard = true;
    this.pulse.heard();
    this.lastHeardAt = this.parts.clock.wallMs();
    // Left to the collector, a stream of chunks would cost more than all else that is done with a return.
    if (this.channel.receive(bytes)) freeNow(bytes);
  }

  tick(): void {
    // It is waiting for us, and has nothing to say.
    if (this.isContesting) return;
    const state = this.pulse.tick();
    if (state === "dead") this.fault("its link went silent for three heartbeats", "silent");
    else if (state === "beat" && this.hello) this.transmit(HEARTBEAT);
  }

  fault(reason: string, kind: "silent" | "not-reading" | "other" = "other"): void {
    if (!this.isClosed) tally("link_faults", kind);
    this.close(reason, "warning");
  }

  close(reason: string, level: "info" | "warning" = "info"): void {
    if (this.channel.isClosed) return;
    const { id, link } = this;
    const { log, roster } = this.parts;
    this.channel.close();
    this.probing?.end("silent");
    this.transport.onClosed();
    log.log(link || level === "warning" ? level : "debug", `Link closed: ${reason}.`, { minion: id });
    if (link) roster.disconnect(id, link, reason, this.lastHeardAt);
  }

  private transmit(frame: Uint8Array[]): void {
    // Not at once: whoever is sending is in the middle of something that closing would change.
    if (this.transport.transmit(frame) === "full")
      queueMicrotask(() => this.fault("it stopped reading", "not-reading"));
  }

  private handle(message: ToMaster, body: Uint8Array): void | Promise<void> {
    const { board } = this.parts;
    if (message.type === "hello")
      return this.hello || this.isContesting ? this.fault("it said hello twice") : this.greet(message);
    if (!this.hello) return this.fault("it spoke before it was welcomed");
    if (message.type === "heartbeat") {
      // An older minion knows no probes, so any heartbeat of its must do.
      if (message.isEcho || !this.hello.host) this.probing?.end("answered");
      return this.peerClock.observe(message.clockMs);
    }
    if (message.type === "request") {
      // A large body is on the intake's account until the reply begins, whose pace is the peer's to set.
      // A small one must not hold up returns while its worker runs.
      const used = new Promise<void>((resolve) => void this.answer(message, body, resolve).finally(resolve));
      return isLargeRequest(body) ? used : undefined;
    }
    if (message.type === "goodbye") {
      if (!this.link || message.backWithinMs === undefined) return this.close("the minion shut down");
      this.parts.roster.expectBack(this.id, message.backWithinMs);
      return this.close("the minion stopped for an upgrade or a restart");
    }
    if (this.hello.purpose !== "daemon") return this.fault("it spoke of jobs on a link that takes none");
    if (message.type === "receipt") return board.onReceipt(this.id, message.jid, message.phase, message.pid);
    if (message.type === "output")
      return board.onOutput(this.id, message.jid, body.subarray(0, limits.inlineBodyBytesMax));
    return message.type === "outcome" ? this.store(message, body) : this.becomeReady(message, body, this.hello);
  }

  /** A peer that is refused is left to close the connection, so that it gets to read why. */
  private greet(hello: Hello): void {
    const { oldest, newest } = LINK_VERSIONS;
    const version = Math.min(newest, hello.newestVersion);
    let reason: string | undefined;
    if (version < oldest || version < hello.oldestVersion) {
      reason = `The minion speaks link protocol ${hello.oldestVersion} to ${hello.newestVersion}, and the master ${oldest} to ${newest}. Upgrade the older one.`;
    } else if (hello.expectedId !== this.id) {
      reason = `This key is accepted for '${this.id}'. Give this minion that id, or a key of its own.`;
    }
    const { clock, log, heartbeatMs } = this.parts;
    this.clockSkewMs = hello.host && Math.round(hello.host.wallMs - clock.wallMs());
    const settle = (refusal?: string) => {
      this.isContesting = false;
      if (refusal === undefined) this.hello = hello;
      this.channel.post(refusal ? { type: "refused", reason: refusal } : { type: "welcome", version, heartbeatMs });
    };
    if (reason) log.warning(`Refused a link. ${reason}`, { minion: this.id, address: this.connection.address });
    this.isContesting = true;
    const judge = () => (hello.purpose === "call" ? settle() : contest(this, hello, this.parts, settle));
    const { cluster } = this.parts;
    if (reason) settle(reason);
    // Its last link has closed, so after this, memory has every job that the minion can have been sent.
    else if (cluster) cluster.catchUp().then(judge, (error) => settle(messageOf(error)));
    else void judge();
  }

  private async becomeReady(ready: Message<"ready">, body: Uint8Array, hello: Hello) {
    const { clockMs, journalId, isFirstLink, isOnProbation } = ready;
    const { roster, events, log, replaceOthers } = this.parts;
    const isSound = !this.link && bodyFault(body) === undefined;
    const grains = isSound ? grainsIn(body) : undefined;
    const jobs = grains && smallField(body, "jobs", INVENTORY_BYTES_MAX);
    if (!grains || !isDict(jobs)) {
      this.fault(`its grains are malformed or over ${limits.grainsBytesMax} bytes`);
      return;
    }
    this.peerClock.observe(clockMs);
    const mark = hello.host?.mark;
    this.link = {
      journalId,
      name: hello.host?.link,
      address: this.connection.address,
      tookOverAt: roster.isClone(this.id, mark) ? this.parts.clock.wallMs() : undefined,
      mark,
      isOnProbation,
      clockSkewMs: this.clockSkewMs,
      inventory: inventoryOf(jobs),
      clockAt: (wallMs) => this.peerClock.at(wallMs),
      // A job that did not leave is sent again on the next link.
      send: (message, call = NO_BODY) =>
        void this.channel
          .send(message, call)
          .then((hasLeft) => hasLeft || this.fault("it could not take a job", "not-reading")),
    };
    const written = roster.connect(this.id, this.link, hello.release, grains);
    replaceOthers(this);
    // Until it is stored, the other masters take the host for absent.
    if (this.parts.cluster) await written;
    if (this.isClosed) return;
    log.info("Minion connected.", { minion: this.id, address: this.connection.address });
    announceLink(events, { id: this.id, publicKey: keyOf(this.ticket) }, isFirstLink);
    // Large grains stay on the intake's account, or reconnecting over and over would fill a slow store's queue.
    await written;
  }

  private async store({ type: _, jid, ...claimed }: Message<"outcome">, given: Uint8Array): Promise<void> {
    if (this.outcomes >= 2 * limits.unacknowledgedMax) return this.fault("it sent too many returns at once");
    const fault = given.length > 0 || claimed.status === "returned" ? bodyFault(given) : undefined;
    // A return that nobody could read would otherwise be sent again for ever.
    const outcome: Outcome = fault === undefined ? claimed : unfinished("died", `Its return is damaged: ${fault}.`);
    const isLarge = given.length > limits.inlineBodyBytesMax;
    using _turn = isLarge ? await this.parts.storing.take(given.length, this.channel.signal) : undefined;
    this.outcomes++;
    const isStored = await this.parts.board.onOutcome(this.id, jid, outcome, fault === undefined ? given : NO_BODY);
    this.outcomes--;
    if (isLarge && isStored) freeNow(given);
    this.channel.post({ type: isStored ? "ack" : "defer", jid });
  }

  private async answer({ id, operation }: Message<"request">, body: Uint8Array, onReply: () => void): Promise<void> {
    const { gate, log, cluster } = this.parts;
    this.requests++;
    try {
      if (this.requests > limits.requestsAtOnce)
        throw new Unavailable("The minion has too many requests at the master.");
      const reply = (answer: Uint8Array) => {
        onReply();
        return this.channel.send({ type: "reply", id, ...(cluster && { origin: originOf(cluster) }) }, answer);
      };
      await gate.forMinion(operation, { minion: this.id, body, signal: this.channel.signal, reply });
    } catch (error) {
      if (this.channel.isClosed) return;
      if (!(error instanceof Failure)) log.error(explain(error), { minion: this.id, operation });
      const text =
        error instanceof Failure ? error.message : "The master met an internal error. Its log has the details.";
      const message = Buffer.from(text).subarray(0, limits.inlineBodyBytesMax);
      this.channel.post({ type: "reply", id, isFailure: true, isBusy: error instanceof Unavailable }, message);
    } finally {
      this.requests--;
    }
  }
}
