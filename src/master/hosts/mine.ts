// The mine: what minions have told the master for other minions to read. The data is never decoded here.
import { limits } from "../../config/limits.ts";
import type { Permissions } from "../../config/permissions.ts";
import type { MineEntry, MineHead } from "../../store/records.ts";
import type { Change, Store } from "../../store/store.ts";
import { Encoded, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import type { Budget } from "../../wire/budget.ts";
import { Unavailable } from "../../wire/local.ts";
import type { AskedTarget, AskedTargets, Asker } from "../asked-targets/index.ts";
import type { KeyRing } from "../enrolment/keys.ts";

interface MineParts {
  readonly store: Store;
  readonly keys: KeyRing;
  readonly askedTargets: AskedTargets;
  readonly replies: Budget;
  readonly permissions: Permissions | undefined;
}

/** It holds its share of the memory for replies until it is disposed of. */
export interface MineAnswer extends Disposable {
  readonly body: Uint8Array;
}

export class Mine {
  constructor(private readonly parts: MineParts) {}

  /** Stores the entries that fit, and gives the functions of the others. One minion's calls must not overlap. */
  async put({ id, signal }: Asker, entries: readonly MineEntry[], isWhole: boolean): Promise<string[]> {
    const { store, keys } = this.parts;
    const before = await store.mineEntries(await store.mineHeads([id]));
    const after = new Map(isWhole ? [] : before.map((entry) => [entry.fun, entry]));
    const refused: string[] = [];
    for (const entry of entries) {
      const others = [...after.values()].filter(({ fun }) => fun !== entry.fun);
      const bytes = [...others, entry].reduce((sum, { data, readers }) => sum + data.length + readers.length, 0);
      if (others.length < limits.mineFunctionsMax && bytes <= limits.mineBytesMax) after.set(entry.fun, entry);
      else refused.push(entry.fun);
    }
    const isStored = ({ fun, readers, data }: MineEntry) =>
      before.some((old) => old.fun === fun && old.readers === readers && Buffer.compare(old.data, data) === 0);
    const changes: Change[] = [
      ...before.filter(({ fun }) => !after.has(fun)).map(({ fun }) => ({ op: "deleteMine", minion: id, fun }) as const),
      ...[...after.values()].filter((entry) => !isStored(entry)).map((entry) => ({ op: "putMine", entry }) as const),
    ];
    // A key that was deleted meanwhile must leave nothing behind.
    signal.throwIfAborted();
    if (!keys.isAccepted(id)) throw new Failure("The minion's key has been withdrawn.");
    if (changes.length > 0) await store.write(changes);
    return refused;
  }

  /** Without `fun`, all of their entries. */
  async remove(minions: readonly string[], fun?: string): Promise<void> {
    const { store } = this.parts;
    const owners = new Set(
      (await store.mineHeads(minions, fun === undefined ? fun : [fun])).map(({ minion }) => minion),
    );
    if (owners.size > 0) await store.write(Array.from(owners, (minion) => ({ op: "deleteMine", minion, fun })));
  }

  /** What the reader may see of the targeted minions, by function and id. */
  async get(reader: Asker, target: AskedTarget, funs: readonly string[]): Promise<MineAnswer> {
    const { store, keys, askedTargets, permissions } = this.parts;
    const grants = keys.isAccepted(reader.id) || !reader.isOnMaster ? permissions?.grantsOf(reader.id) : undefined;
    const allowed = grants ? funs.filter((fun) => grants.some(({ allows }) => allows(fun, []))) : funs;
    const heads = await store.mineHeads(await askedTargets.select(target, reader), allowed);
    const admitting = new Set([""]);
    for (const readers of new Set(heads.map((head) => head.readers)))
      if (readers !== "" && (await this.admits(readers, reader))) admitting.add(readers);
    const readable = ({ readers }: Pick<MineEntry, "readers">) => admitting.has(readers);
    // An entry may have been restricted since its head was read.
    return this.answer(heads.filter(readable), reader.signal, (entries) =>
      nested(entries.filter(readable), "fun", "minion"),
    );
  }

  /** All that these minions have, by id and function. */
  async dump(minions: readonly string[], signal: AbortSignal): Promise<MineAnswer> {
    const heads = await this.parts.store.mineHeads(minions);
    return this.answer(heads, signal, (entries) => nested(entries, "minion", "fun"), limits.bodyBytesMax);
  }

  /** One minion's bad `allow_tgt` costs the reader that entry, and no other. */
  private async admits(readers: string, reader: Asker): Promise<boolean> {
    const [target, targetType]: [AskedTarget["target"], AskedTarget["targetType"]] = JSON.parse(readers);
    try {
      const matched = await this.parts.askedTargets.select({ target, targetType, isPillarExact: false }, reader, [
        reader.id,
      ]);
      return matched.length > 0;
    } catch (error) {
      if (error instanceof Failure && !(error instanceof Unavailable)) return false;
      throw error;
    }
  }

  private async answer(
    heads: readonly MineHead[],
    signal: AbortSignal,
    shape: (entries: MineEntry[]) => Uint8Array,
    bytesMax = limits.askedAnswerBytesMax,
  ): Promise<MineAnswer> {
    const { store, replies } = this.parts;
    const bytes = heads.reduce((sum, head) => sum + head.bytes + head.minion.length + head.fun.length, 0);
    if (bytes > bytesMax)
      throw new Failure(`The mine's answer would take ${bytes} bytes; the limit is ${bytesMax}. Narrow the target.`);
    const memory = await replies.take(bytes, signal);
    try {
      return { body: shape(await store.mineEntries(heads)), [Symbol.dispose]: () => memory[Symbol.dispose]() };
    } catch (error) {
      memory[Symbol.dispose]();
      throw error;
    }
  }
}

function nested(entries: readonly MineEntry[], outer: "fun" | "minion", inner: "fun" | "minion"): Uint8Array {
  const groups = Map.groupBy(entries, (entry) => entry[outer]);
  const byInner = (group: MineEntry[]) => new Map(group.map((entry) => [entry[inner], new Encoded(entry.data)]));
  return encode(new Map(Array.from(groups, ([name, group]) => [name, byInner(group)])));
}
