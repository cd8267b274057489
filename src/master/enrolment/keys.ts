// Minion keys and their states. Memory changes first, so a revoked key is out at once; a failed write puts it back.
import { limits } from "../../config/limits.ts";
import { isSaltKey, type KeyRecord, type KeyState } from "../../store/records.ts";
import { retryingStale } from "../../store/stale.ts";
import type { Change, Store } from "../../store/store.ts";
import { Failure } from "../../value/failure.ts";
import type { JoinAnswer } from "../../wire/join.ts";
import { KEY_DELETED } from "../jobs/decide.ts";

export type KeyAction = "accept" | "reject" | "delete";

export interface KeyListener {
  /** The id's accepted key is gone: close its links. Called before the write. */
  revoked(id: string): void;
  /** The rest are called after it. `forgotten` is the moment to drop all that is held for the id. */
  forgotten(id: string): void;
  offered(key: KeyRecord): void;
  changed(action: KeyAction, key: KeyRecord): void;
}

type Verdict = Exclude<KeyState, "denied">;

interface Edit {
  readonly removed: readonly KeyRecord[];
  readonly added?: KeyRecord | undefined;
}

const slotOf = ({ id, publicKey }: KeyRecord): string => (isSaltKey(publicKey) ? `Salt ${id}` : publicKey);

export class KeyRing {
  private readonly held = new Map<string, KeyRecord>();
  private readonly denied = new Map<string, KeyRecord>();
  private readonly acceptedIds = new Map<string, string>();
  private sortedIds: readonly string[] | undefined;
  /** Ids whose former key's jobs and data are still being removed, or whose token is still being spent. */
  private readonly vacating = new Set<string>();
  private undecided = 0;
  /** Changes run one after another, since each may have to be undone. */
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly listener: KeyListener | undefined,
  ) {}

  /** A master that has been out of its cluster loads them again, and may find some withdrawn. */
  async load(source: Pick<Store, "keys"> = this.store): Promise<void> {
    const stored = await source.keys();
    const before = this.list();
    for (const key of before) this.remove(key);
    for (const key of stored) this.add(key);
    for (const key of before)
      if (key.state === "accepted" && !Bun.deepEquals(key, this.held.get(key.id))) this.listener?.revoked(key.id);
  }

  /** For what another master has stored. */
  adopt(change: Extract<Change, { op: "putKey" | "deleteKey" | "forgetMinion" }>): void {
    if (change.op === "forgetMinion") this.listener?.forgotten(change.id);
    else if (change.op === "putKey") this.add(change.key);
    else {
      const key = (change.key.state === "denied" ? this.denied : this.held).get(change.key.id);
      if (key) this.remove(key);
      if (key?.state === "accepted") this.listener?.revoked(key.id);
    }
  }

  list(): KeyRecord[] {
    return [...this.held.values(), ...this.denied.values()];
  }

  has(id: string): boolean {
    return this.held.has(id);
  }

  isAccepted(id: string): boolean {
    return this.held.get(id)?.state === "accepted";
  }

  accepted(): readonly string[] {
    this.sortedIds ??= [...this.acceptedIds.values()].sort();
    return this.sortedIds;
  }

  saltKeyOf(id: string): string | undefined {
    const held = this.held.get(id);
    if (held?.state !== "accepted") return undefined;
    return isSaltKey(held.publicKey) ? held.publicKey : held.saltKey;
  }

  saltboxKeyOf(id: string): string | undefined {
    const held = this.held.get(id);
    return held?.state === "accepted" && !isSaltKey(held.publicKey) ? held.publicKey : undefined;
  }

  /**
   * Gives an accepted id a saltbox key, a Salt key or both, in the place of what it had. It is the same host, so
   * nothing of it is forgotten. Call it in turn.
   */
  async rekey(id: string, publicKey: string, saltKey?: string): Promise<void> {
    const owner = this.ownerOf(publicKey) ?? id;
    if (owner !== id) throw new Failure(`The saltbox key on ${id} is already accepted for ${owner}.`);
    const key: KeyRecord = { id, state: "accepted", publicKey, ...(saltKey && { saltKey }) };
    // A daemon that was started too soon has offered this very key.
    const early = [this.denied.get(id)].filter((old): old is KeyRecord => old?.publicKey === publicKey);
    await this.store.write([...early.map((key): Change => ({ op: "deleteKey", key })), { op: "putKey", key }]);
    for (const old of early) this.remove(old);
    this.add(key);
  }

  /** The id that this key is accepted for. A Salt key has none, since Salt lets several ids share one. */
  ownerOf(publicKey: string): string | undefined {
    return this.acceptedIds.get(publicKey);
  }

  /** The same, but only once nothing of the id's former owner is left for a link to inherit. */
  linkOwnerOf(publicKey: string): string | undefined {
    const id = this.ownerOf(publicKey);
    return id !== undefined && this.vacating.has(id) ? undefined : id;
  }

  /** `verdict` is what the configuration says of the id: a pending key is decided as soon as it says so. */
  offer(id: string, publicKey: string, verdict: Verdict): Promise<JoinAnswer["state"]> {
    return retryingStale(() => this.offerNow(id, publicKey, verdict));
  }

  private async offerNow(id: string, publicKey: string, verdict: Verdict): Promise<JoinAnswer["state"]> {
    const held = this.held.get(id);
    if (held?.saltKey === publicKey) return held.state;
    if (held?.publicKey === publicKey && (held.state !== "pending" || verdict === "pending")) return held.state;
    if (this.ownerOf(publicKey) !== undefined) return "shared";
    const state = held && held.publicKey !== publicKey ? "denied" : verdict;
    const previous = state === "denied" ? this.denied.get(id) : held;
    if (state === "denied" && previous?.publicKey === publicKey) return state;
    const isUndecided = state === "pending" || state === "denied";
    if (!previous && (this.held.size >= limits.keysMax || (isUndecided && this.undecided >= limits.pendingKeysMax))) {
      return "full";
    }
    const key: KeyRecord = { id, state, publicKey };
    await this.apply([{ removed: previous ? [previous] : [], added: key }]);
    this.listener?.offered(key);
    return state;
  }

  /** What an offer of this key has led to. Undefined if it has not been offered, and nothing stands in its way. */
  stateOf(id: string, publicKey: string): JoinAnswer["state"] | undefined {
    const held = this.held.get(id);
    if (held?.publicKey === publicKey) return held.state;
    if (this.ownerOf(publicKey) !== undefined) return "shared";
    return held && "denied";
  }

  /** Why a token cannot admit this key. A pending key is only a claim, and gives way. */
  obstacleTo(id: string, publicKey: string): "rejected" | "denied" | "shared" | "full" | undefined {
    const held = this.held.get(id);
    if (held?.state === "rejected") return "rejected";
    if (held?.state === "accepted") return "denied";
    if (this.ownerOf(publicKey) !== undefined) return "shared";
    return !held && this.held.size >= limits.keysMax ? "full" : undefined;
  }

  /** Accepts a key that has no obstacle, in one transaction with a change before it and one after. */
  async admit(id: string, publicKey: string, first: Change, last: Change): Promise<void> {
    const key: KeyRecord = { id, state: "accepted", publicKey };
    const denied = this.denied.get(id);
    const removed = [this.held.get(id), denied?.publicKey === publicKey ? denied : undefined].filter((old) => !!old);
    // No link until the transaction has held.
    this.vacating.add(id);
    await this.apply([{ removed, added: key }], [first], [last]).finally(() => this.vacating.delete(id));
    this.listener?.offered(key);
  }

  /** Runs `work` when the changes before it have been written or undone. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const working = this.lastChange.then(() => retryingStale(work));
    this.lastChange = working.catch(() => {});
    return working;
  }

  /** Resolves to the keys that were changed, as they were before. */
  change(action: KeyAction, named: readonly KeyRecord[]): Promise<KeyRecord[]> {
    return this.inTurn(() => this.changeNow(action, named));
  }

  private async changeNow(action: KeyAction, named: readonly KeyRecord[]): Promise<KeyRecord[]> {
    const changed: KeyRecord[] = [];
    const edits = named.values().flatMap((key) => {
      const edit = this.editFor(action, key);
      if (edit) changed.push(key);
      return edit ? [edit] : [];
    });
    await this.apply(edits);
    for (const key of changed) this.listener?.changed(action, key);
    return changed;
  }

  private editFor(action: KeyAction, { id, state, publicKey }: KeyRecord): Edit | undefined {
    const key = (state === "denied" ? this.denied : this.held).get(id);
    if (key?.state !== state || key.publicKey !== publicKey) return undefined;
    if (action === "delete") return { removed: [key] };
    const next = action === "accept" ? "accepted" : "rejected";
    if (next === state || (action === "accept" && this.ownerOf(publicKey) !== undefined)) return undefined;
    // Deciding on a denied key puts it in the place of the one that it clashed with.
    const displaced = state === "denied" ? this.held.get(id) : undefined;
    return { removed: displaced ? [key, displaced] : [key], added: { id, state: next, publicKey } };
  }

  /** Each edit takes effect before the next is read, so `edits` may be lazy and depend on those before. */
  private async apply(
    edits: Iterable<Edit>,
    first: readonly Change[] = [],
    last: readonly Change[] = [],
  ): Promise<void> {
    const applied: Edit[] = [];
    const changes = [...first];
    const forgotten: string[] = [];
    for (const edit of edits) {
      applied.push(edit);
      for (const key of edit.removed) {
        this.remove(key);
        changes.push({ op: "deleteKey", key });
        const isGone = key.state !== "denied" && edit.added?.publicKey !== key.publicKey;
        if (key.state === "accepted") this.listener?.revoked(key.id);
        if (key.state !== "accepted" && !isGone) continue;
        forgotten.push(key.id);
        this.vacating.add(key.id);
        changes.push({ op: "forgetMinion", id: key.id, cause: KEY_DELETED, at: Date.now() });
      }
      if (!edit.added) continue;
      this.add(edit.added);
      changes.push({ op: "putKey", key: edit.added });
    }
    changes.push(...last);
    try {
      if (changes.length > 0) await this.store.write(changes);
    } catch (error) {
      for (const { removed, added } of applied.reverse()) {
        if (added) this.remove(added);
        if (added?.state === "accepted") this.listener?.revoked(added.id);
        for (const key of removed) this.add(key);
      }
      throw error;
    } finally {
      for (const id of forgotten) this.vacating.delete(id);
    }
    for (const id of forgotten) this.listener?.forgotten(id);
  }

  private add(key: KeyRecord): void {
    const table = key.state === "denied" ? this.denied : this.held;
    const present = table.get(key.id);
    if (present) this.remove(present);
    table.set(key.id, key);
    this.sortedIds = undefined;
    if (key.state === "accepted") this.acceptedIds.set(slotOf(key), key.id);
    else if (key.state !== "rejected") this.undecided++;
  }

  private remove(key: KeyRecord): void {
    const table = key.state === "denied" ? this.denied : this.held;
    if (table.get(key.id) !== key) return;
    table.delete(key.id);
    this.sortedIds = undefined;
    if (key.state === "accepted") this.acceptedIds.delete(slotOf(key));
    else if (key.state !== "rejected") this.undecided--;
  }
}
