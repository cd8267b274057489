// Which minions are connected, and what is known of each: when it was last seen, its grains and its labels.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { type HeldLink, MASTER_HOST, type MinionRecord } from "../../store/records.ts";
import { Stale } from "../../store/stale.ts";
import type { Change, Store } from "../../store/store.ts";
import { messageOf } from "../../value/failure.ts";
import type { MinionKind } from "../../wire/move-operations.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { CloneRegister } from "../link/clones.ts";
import { ExpectedHosts } from "./expected-hosts.ts";
import { type Arrival, type HostLink, HostLinks, journalKind } from "./host-links.ts";

export type { HostLink };

type Fields = { readonly presence?: MinionRecord["presence"]; readonly grains?: Uint8Array };

/** For a master that has others beside it. */
interface Sharing {
  readonly cluster: Cluster;
  /** Closes the id's links here. The roster has forgotten them. */
  displace(id: string, reason: string): void;
}

export class Roster {
  /** The link to the master's own jobs. It is no minion, and is neither listed nor counted. */
  ownLink: HostLink | undefined;
  readonly clones: CloneRegister;
  /** Grows with each change to a minion's presence, grains or labels. */
  revision = 0;
  private readonly records = new Map<string, MinionRecord>();
  private readonly links = new HostLinks();
  /** Links that the store does not have yet. Another master may think that it has the host, so they get no jobs. */
  private readonly unclaimed = new Set<HostLink>();
  private readonly expected: ExpectedHosts;
  /** Connected minions whose grains were cleared. Targets would pass them over in silence, so those still see them. */
  private readonly cleared = new Set<string>();
  private readonly listeners: ((minion: string) => void)[] = [];
  /** When the link closed, for ids that have clones. */
  private readonly leftAt = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Logger,
    private readonly sharing?: Sharing,
  ) {
    this.clones = new CloneRegister(clock);
    this.expected = new ExpectedHosts(clock);
  }

  /** Hosts that were connected when the master stopped get `graceMs` to come back. */
  async load(graceMs: number, source: Pick<Store, "minions"> = this.store): Promise<void> {
    for (const record of await source.minions()) {
      this.records.set(record.id, record);
      this.awaitReturn(record.id);
    }
    this.expectOrphans(graceMs, "it did not come back after the master restarted");
  }

  /** So do those of a master that has left the cluster. */
  onMembers(graceMs: number): void {
    for (const id of this.expectOrphans(graceMs, "it did not come back after its master had left")) this.announce(id);
  }

  /** Forgets all, and stores nothing. */
  drop(): void {
    this.close();
    for (const id of this.records.keys()) this.forget(id);
    this.revision++;
  }

  close(): void {
    this.expected.close();
  }

  onChange(listener: (minion: string) => void): void {
    this.listeners.push(listener);
  }

  /** These three count the links of all masters. */
  isConnected(id: string): boolean {
    return this.links.serving.has(id) || this.linkElsewhere(id) !== undefined;
  }

  get connectedCount(): number {
    return this.sharing ? this.connectedIds().size : this.links.serving.size;
  }

  connectedIds(): Set<string> {
    return new Set(this.records.keys().filter((id) => this.isConnected(id)));
  }

  countsByMaster(): Map<number, number> {
    const counts = new Map<number, number>();
    for (const { presence } of this.records.values())
      if (presence.isConnected && presence.link)
        counts.set(presence.link.master, (counts.get(presence.link.master) ?? 0) + 1);
    return counts;
  }

  /** The host's link, if another member of the cluster has it. */
  linkElsewhere(id: string): HeldLink | undefined {
    const cluster = this.sharing?.cluster;
    const { isConnected, link } = (cluster && this.records.get(id)?.presence) || {};
    return isConnected && link && link.master !== cluster?.id && cluster?.member(link.master) ? link : undefined;
  }

  isClaimed(link: HostLink): boolean {
    return !this.unclaimed.has(link);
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
    const heardAt = this.clock.wallMs();
    const giveUp = () => this.markAbsent(id, "it made a request, but did not subscribe to jobs", heardAt);
    if (!this.isConnected(id)) this.expected.grant([id], graceMs, giveUp);
  }

  isExpected(id: string): boolean {
    return this.expected.has(id);
  }

  /** For a host whose link is about to close. */
  expectBack(id: string, withinMs: number): void {
    const backBy = this.clock.wallMs() + Math.min(withinMs, limits.upgradeAbsenceMsMax);
    void this.remember(id, { presence: { isConnected: true, ...this.records.get(id)?.presence, backBy } });
  }

  absence(id: string): string {
    if (id === MASTER_HOST) return "The master that runs it has left the cluster.";
    if (this.isConnected(id)) return "The daemon that got the job is not connected, though the host's other one is.";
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
    this.leftAt.delete(id);
    if (this.isClone(id, link.mark)) this.clones.forget(id);
    const cloneMarks = this.records.get(id)?.presence.cloneMarks?.filter((mark) => mark !== link.mark);
    const { clockSkewMs } = link;
    const backBy = link.isOnProbation ? this.records.get(id)?.presence.backBy : undefined;
    const kept = { cloneMarks, backBy, isVersion3: record?.presence.isVersion3 };
    const { journalId, name, address } = link;
    const held = this.sharing && { link: { master: this.sharing.cluster.id, journalId, name, address } };
    const presence = { isConnected: true, lastSeenAt: this.clock.wallMs(), release, clockSkewMs, ...kept, ...held };
    const known = this.storedGrains(id);
    // Ten thousand minions coming back at once should not rewrite ten thousand unchanged sets of grains.
    const fields = !grains || (known && Buffer.compare(known, grains) === 0) ? { presence } : { presence, grains };
    const written = this.sharing ? this.claim(id, link, fields) : this.remember(id, fields);
    this.announce(id);
    return written;
  }

  /** Of two masters that claim a host at once, the second finds its write stale, and then hears of the first. */
  private async claim(id: string, link: HostLink, fields: Fields): Promise<void> {
    const isServing = () => this.links.serving.get(id) === link;
    this.unclaimed.add(link);
    try {
      await this.write(id, fields);
    } catch (error) {
      if (error instanceof Stale) await error.applied;
      if (!isServing()) return;
      if (error instanceof Stale) return await this.claim(id, link, fields);
      this.log.error(messageOf(error), { minion: id });
      this.sharing?.displace(id, "the master could not store its link");
    } finally {
      this.unclaimed.delete(link);
    }
    this.announce(id);
  }

  /** For what another master has stored. Bytes are copied, since a view would keep the feed's whole entry in memory. */
  adopt({ id, presence, grains, labels }: Extract<Change, { op: "putMinion" }>): void {
    if (labels) this.noteLabels(id, new Uint8Array(labels));
    this.note(id, { ...(presence && { presence }), ...(grains && { grains: new Uint8Array(grains) }) });
    if (!presence) return;
    const own = this.links.serving.get(id);
    this.expected.delete(id);
    if (this.linkElsewhere(id)) {
      this.links.forget(id);
      this.sharing?.displace(id, "another master has its link now");
    } else if (!own) {
      this.noteDeparture(id);
      // The other master wrote only to add something, and this one's word of the close was lost to that.
      if (presence.isConnected && presence.link?.master === this.sharing?.cluster.id)
        this.markAbsent(id, "its connection closed", this.clock.wallMs());
      else if (presence.isConnected) this.expectOrphans(limits.deliverMs, "it did not come back to any master", [id]);
    }
    this.announce(id);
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
    this.noteDeparture(id);
    this.markAbsent(id, reason, lastSeenAt);
  }

  setGrains(id: string, grains: Uint8Array): Promise<void> {
    return this.remember(id, { grains });
  }

  async clearGrains(ids: readonly string[]): Promise<void> {
    await this.store.write(ids.map((id) => ({ op: "deleteGrains", id })));
    for (const id of ids) this.noteCleared(id);
  }

  noteCleared(id: string): void {
    const record = this.records.get(id);
    if (this.isConnected(id)) this.cleared.add(id);
    else if (record) this.records.set(id, { ...record, grains: undefined });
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
    this.cleared.delete(id);
    this.records.delete(id);
    this.leftAt.delete(id);
    this.clones.forget(id);
  }

  private noteDeparture(id: string): void {
    const record = this.records.get(id);
    if (record?.presence.cloneMarks?.length) this.leftAt.set(id, this.clock.steadyMs());
    if (this.cleared.delete(id) && record) this.records.set(id, { ...record, grains: undefined });
    this.awaitReturn(id);
  }

  /** Gives those of the hosts that the store has as connected, and whose link no master has. */
  private expectOrphans(graceMs: number, reason: string, among: Iterable<string> = this.records.keys()): string[] {
    const presenceOf = (id: string) => this.records.get(id)?.presence;
    const orphans = [...among].filter((id) => presenceOf(id)?.isConnected && !this.isConnected(id));
    const since = this.clock.wallMs();
    this.revision++;
    // An imported minion is expected, and has never been seen.
    return this.expected.grant(orphans, graceMs, (id) =>
      this.markAbsent(id, reason, presenceOf(id)?.lastSeenAt && since),
    );
  }

  private awaitReturn(id: string): void {
    this.expected.awaitReturn(id, this.records.get(id)?.presence.backBy ?? 0, () => {
      this.revision++;
      this.announce(id);
    });
  }

  private markAbsent(id: string, closeReason: string, lastSeenAt: number | undefined): void {
    void this.remember(id, {
      presence: { ...this.records.get(id)?.presence, isConnected: false, link: undefined, lastSeenAt, closeReason },
    });
    this.announce(id);
  }

  /** The minion tells all this again when it next connects, so a write that fails is only logged. */
  private remember(id: string, fields: Fields): Promise<void> {
    return this.write(id, fields).catch((error) => {
      // What another master stored first takes its place, and a loss of the database is logged once.
      if (!(error instanceof Stale) && !this.sharing?.cluster.trouble) this.log.error(messageOf(error), { minion: id });
    });
  }

  private write(id: string, fields: Fields): Promise<void> {
    this.note(id, fields);
    return this.store.write([{ op: "putMinion", id, ...fields }]);
  }

  private note(id: string, fields: Fields): void {
    this.revision++;
    if (fields.grains) this.cleared.delete(id);
    this.records.set(id, { id, presence: { isConnected: false }, ...this.records.get(id), ...fields });
  }

  private announce(id: string): void {
    for (const listener of this.listeners) listener(id);
  }
}
