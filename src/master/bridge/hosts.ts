// The subscriptions that have proved one id. One has the link. Any other is a clone's, and waits for the place.
// While another master of the cluster has the link, they all wait.
import { limits } from "../../config/limits.ts";
import type { Timer } from "../../host/clock.ts";
import { encode } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import type { JobOrder } from "../../wire/messages.ts";
import type { Core } from "../core.ts";
import { SALT_RELEASE } from "../hosts/kinds.ts";
import { hostFields, type Whereabouts } from "../link/clones.ts";
import { field, textField } from "./fields.ts";
import type { Probes } from "./probes.ts";
import { SaltLink } from "./salt-link.ts";
import type { Subscriber } from "./subscriber.ts";

interface Claimant {
  readonly subscriber: Subscriber;
  /** Undefined if it refused to tell, as in a blackout. */
  grains: Uint8Array | undefined;
  /** It has waited for another master, which may have stored newer grains. */
  hasStoodBy?: boolean;
}

const NO_GRAINS = encode(dict());
const REPLACED = "a newer link replaced it";
const REMEDY = "On the copy, stop salt-minion, delete its minion.pem and minion.pub, and give it an id of its own.";

const plainText = (grains: Uint8Array | undefined, name: string): string | undefined =>
  textField(grains ?? NO_GRAINS, name)
    ?.replace(/[\p{C}\p{Z}]/gu, "?")
    .slice(0, 59);

const whereaboutsOf = ({ subscriber, grains }: Claimant): Whereabouts => ({
  address: subscriber.connection.address,
  name: plainText(grains, "nodename"),
  mark: undefined,
});

export class SaltHost {
  holder: (Claimant & { readonly link: SaltLink }) | undefined;
  private waiting: Claimant[] = [];
  private readonly unsent = new Map<string, JobOrder>();
  /** While the holder has yet to show that it is alive. */
  private contest: Timer[] | undefined;
  private isClosed = false;

  constructor(
    private readonly id: string,
    private readonly core: Core,
    private readonly probes: Probes,
  ) {}

  /** False if the id has as many subscriptions as it may. */
  onProbe(subscriber: Subscriber, grains: Uint8Array | undefined): boolean {
    if (this.holder?.subscriber === subscriber) {
      this.onHolderHeard(grains);
      return true;
    }
    if (this.waiting.some((other) => other.subscriber === subscriber)) return true;
    if (this.waiting.length >= limits.clonesNamedMax) return false;
    subscriber.connection.signal.addEventListener("abort", () => this.onClosed(subscriber));
    this.waiting.push({ subscriber, grains });
    if (this.holder) this.challenge();
    else this.promote();
    // The other master's subscription may be what a restart has left behind.
    if (!this.holder) this.core.words?.say("salt.standby", { id: this.id });
    return true;
  }

  get isSubscribed(): boolean {
    return this.holder !== undefined || this.waiting.length > 0;
  }

  /** Another master has the link now. The subscription stays, since the minion would only dial again. */
  standBy(): void {
    const { holder } = this;
    if (!holder) return;
    this.holder = undefined;
    this.endContest();
    holder.link.close();
    this.waiting.push({ subscriber: holder.subscriber, grains: holder.grains, hasStoodBy: true });
  }

  /** Asks for its grains. Any probe that is under way may have been answered before they changed. */
  rereadGrains(): void {
    if (!this.holder) return;
    this.probes.stop(this.holder.subscriber);
    this.probes.start(this.holder.subscriber);
  }

  /** Keeps clones in `saltbox status` for as long as they are connected. */
  noteClones(): void {
    const { id, holder, core } = this;
    if (!holder || this.contest) return;
    for (const clone of this.waiting.map(whereaboutsOf)) {
      const held = whereaboutsOf(holder);
      if (!core.roster.clones.note(id, clone, held)) continue;
      const text = `The one at ${held.address} keeps the link, and its clone at ${clone.address} gets no jobs.`;
      core.log.warning(`Two Salt minions have the same id and key. ${text} ${REMEDY}`, { minion: id });
      const fields = { id, holder: hostFields(held), refused: hostFields(clone) };
      core.events.publish(`saltbox/clone/${id}`, () => fields, id);
    }
  }

  drop(reason: string): void {
    for (const { subscriber } of this.waiting.splice(0)) subscriber.connection.close(reason);
    this.holder?.subscriber.connection.close(reason);
  }

  /** Leaves the roster as it is, so that the next master expects the minion back. */
  close(): void {
    this.isClosed = true;
  }

  private onHolderHeard(grains: Uint8Array | undefined): void {
    const { id, holder, core } = this;
    if (!holder) return;
    this.endContest();
    this.noteClones();
    holder.grains = grains ?? holder.grains;
    if (grains && core.roster.linkTo(id) === holder.link) {
      void core.roster.setGrains(id, grains);
      core.targeting.setPillar(id, undefined);
    }
    holder.link.resume();
  }

  /** The connection of a minion that has restarted can look open for a long time, since its jobs inherit it. */
  challenge(): void {
    const holder = this.holder?.subscriber;
    if (this.contest || !holder) return;
    const { clock } = this.core;
    const { framesHeard } = holder;
    holder.ping();
    this.rereadGrains();
    this.contest = [
      clock.after(limits.saltContestPingMs, () => {
        if (holder.framesHeard === framesHeard) holder.connection.close(REPLACED);
      }),
      clock.after(limits.saltContestMs, () => holder.connection.close(REPLACED)),
    ];
  }

  private endContest(): void {
    for (const timer of this.contest ?? []) timer.cancel();
    this.contest = undefined;
  }

  private onClosed(subscriber: Subscriber): void {
    const { id, holder, core } = this;
    this.waiting = this.waiting.filter((other) => other.subscriber !== subscriber);
    const isHolder = holder?.subscriber === subscriber;
    if (isHolder || this.waiting.length === 0) this.endContest();
    if (!isHolder) return;
    this.holder = undefined;
    holder.link.close();
    if (this.isClosed) return;
    const reason = messageOf(subscriber.connection.signal.reason);
    core.log.info(`Link closed: ${reason}.`, { minion: id });
    // The successor comes first, so that no job finds the host offline in between.
    this.promote();
    const lastSeenAt = reason.includes("silent") ? subscriber.heardAt : core.clock.wallMs();
    core.roster.disconnect(id, holder.link, reason, lastSeenAt);
  }

  /** Gives the link to the newest subscription, if no master has it. */
  promote(): void {
    const { id, probes, unsent } = this;
    const { board, clock, roster, log, cluster } = this.core;
    if (this.holder || this.isClosed || cluster?.trouble) return;
    if (roster.linkElsewhere(id)) {
      for (const claimant of this.waiting) claimant.hasStoodBy = true;
      return;
    }
    const next = this.waiting.pop();
    if (!next) return;
    const { subscriber } = next;
    const link = new SaltLink({
      id,
      board,
      clock,
      unsent,
      publish: (fields) => subscriber.publish(fields),
      daemonPid: () => field(this.holder?.grains ?? NO_GRAINS, "pid"),
      isReady: () => {
        if (!subscriber.hasSharedKey) probes.start(subscriber);
        return subscriber.hasSharedKey && !this.contest;
      },
    });
    this.holder = { ...next, link };
    const grains = next.grains ?? roster.record(id)?.grains ?? NO_GRAINS;
    roster.clones.forget(id);
    const release = `${SALT_RELEASE} ${plainText(grains, "saltversion") ?? ""}`.trim();
    void roster.connect(id, link, release, (next.hasStoodBy && roster.record(id)?.grains) || grains);
    if (next.hasStoodBy) this.rereadGrains();
    log.info("Minion connected.", { minion: id, address: subscriber.connection.address, kind: "salt" });
    link.resume();
  }
}
