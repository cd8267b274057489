// Resolves a target to accepted ids. Grains and pillar stay encoded, and only the field that is matched is decoded.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import type { MinionRecord } from "../../store/records.ts";
import { compileTarget, type DataKind, literalIds, type Subject } from "../../target/index.ts";
import { decodeDict } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";
import type { Params, Results } from "../../wire/operations.ts";
import type { KeyRing } from "../enrolment/keys.ts";
import { FieldCache } from "./field-cache.ts";
import type { Roster } from "./roster.ts";

interface TargetingParts {
  readonly keys: KeyRing;
  readonly roster: Roster;
  readonly clock: Clock;
  nodegroups(): Dict;
  onPillar?(id: string): void;
  compilePillar(id: string, grains: Uint8Array): Promise<Uint8Array>;
}

export class Targeting {
  /** Kept in memory only, since pillar holds secrets. What is missing is compiled when a target needs it. */
  private readonly pillars = new Map<string, Uint8Array>();
  private pillarBytes = 0;
  /** When `fillPillars` last tried each id that still has no pillar here. */
  private readonly triedAt = new Map<string, number>();
  private readonly fields = new FieldCache();
  private filling: Promise<void> | undefined;

  constructor(private readonly parts: TargetingParts) {}

  /** Undefined forgets the id's pillar. The other masters of a cluster forget theirs in either case. */
  setPillar(id: string, pillar: Uint8Array | undefined): void {
    this.parts.onPillar?.(id);
    this.keep(id, pillar);
  }

  /** On this master alone. */
  dropPillar(id: string): void {
    this.keep(id, undefined);
  }

  private keep(id: string, pillar: Uint8Array | undefined): void {
    this.pillarBytes -= this.pillars.get(id)?.length ?? 0;
    this.pillars.delete(id);
    if (!pillar) this.triedAt.delete(id);
    if (!pillar || this.pillarBytes + pillar.length > limits.pillarCacheBytesMax) return;
    this.pillars.set(id, pillar);
    this.pillarBytes += pillar.length;
  }

  forgetPillars(): void {
    this.pillars.clear();
    this.triedAt.clear();
    this.pillarBytes = 0;
  }

  knownPillar(id: string): Uint8Array | undefined {
    return this.pillars.get(id);
  }

  /** Compiles the pillar if it is not known. Undefined for a minion whose grains are not. */
  async pillarOf(id: string): Promise<Uint8Array | undefined> {
    const { keys, roster, compilePillar } = this.parts;
    const grains = roster.record(id)?.grains;
    if (this.pillars.has(id) || !grains) return this.pillars.get(id);
    const pillar = await compilePillar(id, grains);
    if (!this.pillars.has(id) && keys.isAccepted(id)) this.keep(id, pillar);
    return pillar;
  }

  get isFilling(): boolean {
    return this.filling !== undefined;
  }

  /**
   * Compiles the pillars that are not known, for the targets of minions. However many ask, it takes one worker, and a
   * pillar that is broken or finds no room is seldom tried again.
   */
  fillPillars(): Promise<void> {
    const { keys, roster, clock } = this.parts;
    const fill = async () => {
      for (const id of keys.accepted()) {
        const sinceMs = clock.steadyMs() - (this.triedAt.get(id) ?? Number.NEGATIVE_INFINITY);
        if (this.pillars.has(id) || !roster.record(id)?.grains || sinceMs < limits.askedPillarRetryMs) continue;
        this.triedAt.set(id, clock.steadyMs());
        // The worker has logged why.
        await this.pillarOf(id).catch(() => {});
      }
    };
    this.filling ??= fill().finally(() => (this.filling = undefined));
    return this.filling;
  }

  async resolve({ target, targetType, delimiter }: Params<"targets.resolve">): Promise<Results["targets.resolve"]> {
    const { keys, roster, nodegroups } = this.parts;
    const named = literalIds(target, targetType);
    if (named) return { minions: named.filter((id) => keys.isAccepted(id)).sort(), warnings: [] };
    const matches = compileTarget(target, targetType, { nodegroups: nodegroups(), delimiter });
    const minions: string[] = [];
    const lackingPillar: string[] = [];
    for (const id of keys.accepted()) {
      const subject = this.subject(id);
      const isMatch = matches(subject);
      const { lacksPillar } = subject;
      if (lacksPillar && roster.record(id)?.grains) lackingPillar.push(id);
      else if (isMatch && !lacksPillar) minions.push(id);
    }

    const warnings: string[] = [];
    const compileNext = async () => {
      for (let id = lackingPillar.pop(); id !== undefined; id = lackingPillar.pop()) {
        try {
          const pillar = await this.pillarOf(id);
          if (pillar && matches(this.subject(id, pillar))) minions.push(id);
        } catch (error) {
          // Taking a broken pillar for an empty one would let `not I@role:db` select a database.
          warnings.push(`${id} is left out, because its pillar cannot be compiled: ${messageOf(error)}`);
        }
      }
    };
    await Promise.all(Array.from({ length: limits.workersMax }, compileNext));
    return { minions: minions.sort(), warnings };
  }

  /** For a compound target of the operator's. A minion whose pillar it needs and the master lacks does not match. */
  matcher(target: string): (id: string) => boolean {
    const matches = compileTarget(target, "compound", { nodegroups: this.parts.nodegroups() });
    return (id) => {
      const subject = this.subject(id);
      return matches(subject) && !subject.lacksPillar;
    };
  }

  private subject(id: string, pillar = this.pillars.get(id)): StoredSubject {
    return new StoredSubject(id, this.parts.roster.record(id), pillar, this.fields);
  }
}

/** One host as a target sees it. */
class StoredSubject implements Subject {
  /** The target has asked for a pillar that was not given. */
  lacksPillar = false;

  constructor(
    readonly id: string,
    private readonly record: MinionRecord | undefined,
    private readonly encodedPillar: Uint8Array | undefined,
    private readonly fields: FieldCache,
  ) {}

  grain(key: string): Value | undefined {
    // The one grain that a minion cannot choose.
    return key === "id" ? this.id : this.field("grain", key);
  }

  label(key: string): Value | undefined {
    return this.field("label", key);
  }

  pillar(key: string): Value | undefined {
    return this.field("pillar", key);
  }

  all(kind: DataKind): Dict {
    const bytes = this.encoded(kind);
    return bytes ? decodeDict(bytes) : new Map();
  }

  private field(kind: DataKind, key: string): Value | undefined {
    const bytes = this.encoded(kind);
    return bytes && this.fields.read(bytes, key);
  }

  private encoded(kind: DataKind): Uint8Array | undefined {
    if (kind !== "pillar") return kind === "grain" ? this.record?.grains : this.record?.labels;
    if (!this.encodedPillar) this.lacksPillar = true;
    return this.encodedPillar;
  }
}
