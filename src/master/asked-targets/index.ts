// Matches the targets that minions give. One can choose both a pattern and the grains that it meets, so all but the
// plainest are matched in a worker that can be killed, which gets only the fields that the target reads.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import {
  compileTarget,
  type DataKind,
  type Expression,
  literalIds,
  subjectOf,
  type TargetType,
} from "../../target/index.ts";
import { decode, Encoded, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";
import { Budget } from "../../wire/budget.ts";
import { encodedField } from "../../wire/checked.ts";
import { Unavailable } from "../../wire/local.ts";
import type { KeyRing } from "../enrolment/keys.ts";
import type { Roster } from "../hosts/roster.ts";
import type { Targeting } from "../hosts/targeting.ts";
import { WorkerPool } from "../workers/pool.ts";
import type { Read } from "./process.ts";

export interface AskedTarget {
  readonly target: Expression;
  readonly targetType: TargetType;
  readonly isPillarExact: boolean;
}

export interface Asker {
  readonly id: string;
  readonly signal: AbortSignal;
  /** Its request may come from a pillar's template, which must not wait for the compile that it is part of. */
  readonly isOnMaster?: boolean;
}

interface AskedParts {
  readonly keys: KeyRing;
  readonly roster: Roster;
  readonly targeting: Targeting;
  readonly nodegroups: Dict;
  readonly clock: Clock;
  readonly log: Logger;
}

const PAGE_CANDIDATES = 1000;
const PAGE_BYTES = 1024 * 1024;
/** Past this, a target gets a minion's data whole, which costs less than looking for each key. */
const KEYS_MAX = 8;

/** A glob that costs no more than the square of an id's length. */
const isPlainGlob = ({ target, targetType }: AskedTarget): boolean =>
  targetType === "glob" && typeof target === "string" && target.length <= 255 && !target.includes("[");

function fieldsRead(data: Uint8Array | undefined, reads: readonly Read[], kind: DataKind): Value {
  const keys = reads.filter((read) => read[0] === kind).map(([, key]) => key);
  if (!data) return new Map();
  // The addon finds text keys only, and YAML may have made a number of one.
  if (keys.length > KEYS_MAX || keys.some((key) => /^(?:\*|\d+)$/.test(key))) return new Encoded(data);
  const fields = keys.map((key) => [key, encodedField(data, key)] as const);
  return new Map(fields.flatMap(([key, field]) => (field ? [[key, field] as const] : [])));
}

export class AskedTargets {
  private readonly worker: WorkerPool;
  private readonly turn = new Budget(1);
  private readonly banned = new Set<string>();

  constructor(private readonly parts: AskedParts) {
    this.worker = new WorkerPool("targets", encode(parts.nodegroups), parts.log);
  }

  /** Those of the ids that match, in their order. By default, of all that are accepted. */
  async select(asked: AskedTarget, asker: Asker, ids = this.parts.keys.accepted().toSorted()): Promise<string[]> {
    const { target, targetType } = asked;
    if (isPlainGlob(asked) || literalIds(target, targetType)) {
      const none: Dict = new Map();
      const matches = compileTarget(target, targetType, { nodegroups: none });
      return ids.filter((id) => matches(subjectOf(id, none, () => none, none)));
    }
    const reads = (await this.ask(asked, asker, () => null)) as Read[];
    if (reads.some(([kind]) => kind === "pillar")) await this.awaitPillars(asker);
    const waiting = ids.toReversed();
    const matched: string[] = [];
    while (waiting.length > 0)
      matched.push(...((await this.ask(asked, asker, () => this.takePage(waiting, reads))) as string[]));
    return matched;
  }

  setNodegroups(nodegroups: Dict): void {
    this.worker.renew(encode(nodegroups));
  }

  close(): void {
    this.worker.close();
  }

  private takePage(waiting: string[], reads: readonly Read[]): Value[] {
    const { roster, targeting } = this.parts;
    const page: Value[] = [];
    for (let bytes = 0; waiting.length > 0 && page.length < PAGE_CANDIDATES && bytes < PAGE_BYTES; ) {
      const id = waiting.pop() ?? "";
      const { grains, labels } = roster.record(id) ?? {};
      const pillar = targeting.knownPillar(id);
      const data = [fieldsRead(grains, reads, "grain"), fieldsRead(labels, reads, "label")];
      const candidate = encode([id, ...data, pillar ? fieldsRead(pillar, reads, "pillar") : null]);
      bytes += candidate.length;
      page.push(new Encoded(candidate));
    }
    return page;
  }

  private async awaitPillars({ isOnMaster }: Asker): Promise<void> {
    const { targeting, clock } = this.parts;
    if (isOnMaster && targeting.isFilling) return;
    const overdue = Promise.withResolvers<void>();
    const timer = clock.after(limits.askedPillarMsMax, () =>
      isOnMaster
        ? overdue.resolve()
        : overdue.reject(new Unavailable("The master is still compiling the pillar that the target needs.")),
    );
    await Promise.race([targeting.fillPillars(), overdue.promise]).finally(() => timer.cancel());
  }

  /** The candidates are gathered only when the worker is free, so that a request that waits holds no memory. */
  private async ask(
    { target, targetType, isPillarExact }: AskedTarget,
    { id, signal }: Asker,
    candidates: () => Value,
  ) {
    const { clock } = this.parts;
    using _turn = await this.turn.take(1, signal);
    const name = JSON.stringify([target, targetType]);
    const tooSlow = () =>
      new Failure(`Matching the target took the master more than ${limits.askedTargetMsMax / 1000} s.`);
    if (this.banned.has(name)) throw tooSlow();
    const question = encode([
      typeof target === "string" ? target : [...target],
      targetType,
      isPillarExact,
      candidates(),
    ]);
    const timer = clock.after(limits.askedTargetMsMax, () => {
      this.banned.add(name);
      clock.after(limits.askedTargetBanMs, () => this.banned.delete(name));
      this.worker.close();
    });
    try {
      return decode(
        await this.worker.run({ operation: "targets.match", minion: id, labels: undefined }, question, signal),
      );
    } catch (error) {
      throw this.banned.has(name) ? tooSlow() : error;
    } finally {
      timer.cancel();
    }
  }
}
