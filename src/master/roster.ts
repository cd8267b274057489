// Which minions are connected, and what is known of each: when it was last seen, its grains and its labels.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { MASTER_HOST, type MinionRecord } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../value/failure.ts";
import type { MinionKind } from "../wire/move-operations.ts";
import { type Arrival, type HostLink, HostLinks, journalKind } from "./host-links.ts";
import { CloneRegister } from "./link/clones.ts";

export type { HostLink };

export class Roster {
  /** The link to the master's own jobs. It is no minion, and is neither listed nor counted. */
  ownLink: HostLink | undefined;
  readonly clones: CloneRegister;
  /** Grows with each change to a minion's presence, grains or labels. */
  revision = 0;
  private readonly records = new Map<string, MinionRecord>();
  private readonly links = new HostLinks();
  private readonly expected = new Set<string>();
  /** Connected minions whose grains were cleared. Targets would pass them over in silence, so those still see them. */
  private readonly cleared = new Set<string>();
  private readonly listeners: ((minion: string) => void)[] = [];
  /** When the link closed, for ids that have clones. */
  private readonly leftAt = new Map<string, number>();
  /** The hosts that have no link in the midst of an upgrade. */
  private readonly returning = new Map<string, Timer>();
  private graceTimer: Timer | undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {
    this.clones = new CloneRegister(clock);
  }

  /** Hosts that were connected when the master stopped get `graceMs` to come back. */
  async load(graceMs: number): Promise<void> {
    for (const record of await this.store.minions()) {
      this.records.set(record.id, record);
      if (record.presence.isConnected) this.expected.add(record.id);
      this.awaitReturn(record.id);
    }
    const startedAt = this.clock.wallMs();
    this.graceTimer = this.clock.after(graceMs, () => {
      for (const id of this.expected) {
        // An imported minion is expected, and has never been seen.
        const seenAt = this.records.get(id)?.presence.lastSeenAt && startedAt;
        this.markAbsent(id, "it did not come back after the master restarted", seenAt);
      }
    });
  }

  close(): void {
    this.graceTimer?.cancel();
    for (const timer of this.returning.values()) timer.cancel();
  }

  onChange(listener: (minion: string) => void): void {
    this.listeners.push(listener);
  }

  get connectedCount(): number {
    return this.links.serving.size;
  }

  connectedIds(): Set<string> {
    return new Set(this.links.serving.keys());
  }

  record(id: string): MinionRecord | undefined {
    return this.records.get(id);
  }

  storedGrains(id: string): Uint8Array | undefined {
    return this.cleared.has(id) ? undefined : this.records.get(id)?.grains;
  }

  linkTo(id: string): HostLink | undefined {
    return id === MASTER_HOST ? this.ownLink : this.links.serving.get(id);
  }

  linkOfKind(id: string, kind: MinionKind): HostLink | undefined {
    return this.links.ofKind(id, kind);
  }

  /** Only the daemon that was sent a job can say what has become of it. */
  linkFor(id: string, journalId: string | undefined): HostLink | undefined {
    return journalId === undefined || id === MASTER_HOST
      ? this.linkTo(id)
      : this.linkOfKind(id, journalKind(journalId));
  }

  /** New jobs go to that daemon, if it is connected, until either one's link changes. */
  favour(id: string, kind: MinionKind): void {
    const spare = this.links.spareOf(id);
    if (spare && journalKind(spare.link.journalId) === kind) void this.serve(id, spare);
  }

  /** For a host that has shown a sign of life, and whose link is about to come. */
  expect(id: string, graceMs: number): void {
    if (this.links.serving.has(id) || this.expected.has(id)) return;
    const heardAt = this.clock.wallMs();
    this.expected.add(id);
    this.clock.after(graceMs, () => {
      if (this.expected.has(id)) this.markAbsent(id, "it made a request, but did not subscribe to jobs", heardAt);
    });
  }

  isExpected(id: string): boolean {
    return this.expected.has(id) || this.returning.has(id);
  }

  /** For a host whose link is about to close. */
  expectBack(id: string, withinMs: number): void {
    const backBy = this.clock.wallMs() + Math.min(withinMs, limits.upgradeAbsenceMsMax);
    void this.remember(id, { presence: { isConnected: true, ...this.records.get(id)?.presence, backBy } });
  }

  absence(id: string): string {
    if (this.links.serving.has(id))
      return "The daemon that got the job is not connected, though the host's other one is.";
    const { lastSeenAt, closeReason } = this.records.get(id)?.presence ?? {};
    if (lastSeenAt === undefined) return "It has never connected.";
    return `Last seen ${new Date(lastSeenAt).toISOString().replace(/\.\d+/, "")}: ${closeReason}.`;
  }

  isClone(id: string, mark: string | undefined): boolean {
    return mark !== undefined && this.records.get(id)?.presence.cloneMarks?.includes(mark) === true;
  }

  /** Whether the id's place is being kept from this clone, for the host that had it. */
  isKeptFrom(id: string, mark: string | undefined): boolean {
    const awayMs = this.clock.steadyMs() - (this.leftAt.get(id) ?? -Infinity);
    return this.isClone(id, mark) && (this.isExpected(id) || awayMs < limits.cloneTakeoverMs);
  }

  /** It is stored, so that a restart of the master is no race between the two. */
  noteClone(id: string, mark: string): void {
    if (this.isClone(id, mark)) return;
    const presence = this.records.get(id)?.presence ?? { isConnected: false };
    const cloneMarks = [...(presence.cloneMarks ?? []), mark].slice(-limits.clonesNamedMax);
    void this.remember(id, { presence: { ...presence, cloneMarks } });
  }

  noteVersion3(id: string): void {
    const presence = this.records.get(id)?.presence ?? { isConnected: false };
    if (!presence.isVersion3) void this.remember(id, { presence: { ...presence, isVersion3: true } });
  }

  /** Replaces any earlier link of its kind at once. Resolves when the store has had its turn. */
  connect(id: string, link: HostLink, release: string, grains: Uint8Array): Promise<void> {
    const arrival = { link, release, grains };
    if (!this.links.setAside(id, arrival)) return this.serve(id, arrival);
    this.announce(id);
    return Promise.resolve();
  }

  private serve(id: string, { link, release, grains }: Arrival): Promise<void> {
    const record = this.records.get(id);
    this.links.serve(id, link, { release: record?.presence.release, grains: record?.grains });
    this.expected.delete(id);
    this.endWait(id);
    this.leftAt.delete(id);
    if (this.isClone(id, link.mark)) this.clones.forget(id);
    const cloneMarks = this.records.get(id)?.presence.cloneMarks?.filter((mark) => mark !== link.mark);
    const { clockSkewMs } = link;
    const backBy = link.isOnProbation ? this.records.get(id)?.presence.backBy : undefined;
    const kept = { cloneMarks, backBy, isVersion3: record?.presence.isVersion3 };
    const presence = { isConnected: true, lastSeenAt: this.clock.wallMs(), release, clockSkewMs, ...kept };
    const known = this.storedGrains(id);
    // Ten thousand minions coming back at once should not rewrite ten thousand unchanged sets of grains.
    const written = this.remember(
      id,
      !grains || (known && Buffer.compare(known, grains) === 0) ? { presence } : { presence, grains },
    );
    this.announce(id);
    return written;
  }

  disconnect(id: string, link: HostLink, reason: string, lastSeenAt: number): void {
    const spare = this.links.spareOf(id);
    const isServing = this.links.serving.get(id) === link;
    if (spare && isServing) {
      // The closed link goes first, so that no job is sent down it.
      this.links.forget(id);
      void this.serve(id, spare);
      return;
    }
    if (spare?.link === link) {
      this.links.dropSpare(id);
      this.announce(id);
      return;
    }
    if (!isServing) return;
    this.links.forget(id);
    const record = this.records.get(id);
    if (record?.presence.cloneMarks?.length) this.leftAt.set(id, this.clock.steadyMs());
    if (this.cleared.delete(id) && record) this.records.set(id, { ...record, grains: undefined });
    this.awaitReturn(id);
    this.markAbsent(id, reason, lastSeenAt);
  }

  setGrains(id: string, grains: Uint8Array): Promise<void> {
    return this.remember(id, { grains });
  }

  async clearGrains(ids: readonly string[]): Promise<void> {
    await this.store.write(ids.map((id) => ({ op: "deleteGrains", id })));
    for (const id of ids) {
      const record = this.records.get(id);
      if (this.links.serving.has(id)) this.cleared.add(id);
      else if (record) this.records.set(id, { ...record, grains: undefined });
    }
  }

  async setLabels(id: string, labels: Uint8Array): Promise<void> {
    await this.store.write([{ op: "putMinion", id, labels }]);
    this.noteLabels(id, labels);
  }

  /** For labels that the store has already. */
  noteLabels(id: string, labels: Uint8Array): void {
    this.revision++;
    this.records.set(id, { id, presence: { isConnected: false }, ...this.records.get(id), labels });
  }

  /** The store does the same in the transaction that deletes the key. */
  forget(id: string): void {
    this.links.forget(id);
    this.expected.delete(id);
    this.endWait(id);
    this.cleared.delete(id);
    this.records.delete(id);
    this.leftAt.delete(id);
    this.clones.forget(id);
  }

  private awaitReturn(id: string): void {
    const leftMs = (this.records.get(id)?.presence.backBy ?? 0) - this.clock.wallMs();
    if (leftMs <= 0) return;
    const giveUp = () => {
      this.returning.delete(id);
      this.revision++;
      this.announce(id);
    };
    this.returning.set(id, this.clock.after(leftMs, giveUp));
  }

  private endWait(id: string): void {
    this.returning.get(id)?.cancel();
    this.returning.delete(id);
  }

  private markAbsent(id: string, closeReason: string, lastSeenAt: number | undefined): void {
    this.expected.delete(id);
    void this.remember(id, {
      presence: { ...this.records.get(id)?.presence, isConnected: false, lastSeenAt, closeReason },
    });
    this.announce(id);
  }

  /** The minion tells all this again when it next connects, so a write that fails is only logged. */
  private remember(id: string, fields: { presence?: MinionRecord["presence"]; grains?: Uint8Array }): Promise<void> {
    this.revision++;
    if (fields.grains) this.cleared.delete(id);
    this.records.set(id, { id, presence: { isConnected: false }, ...this.records.get(id), ...fields });
    return this.store
      .write([{ op: "putMinion", id, ...fields }])
      .catch((error) => this.log.error(messageOf(error), { minion: id }));
  }

  private announce(id: string): void {
    for (const listener of this.listeners) listener(id);
  }
}
