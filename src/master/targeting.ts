// Resolves a target to accepted ids. Grains and pillar stay encoded, and only the field that is matched is decoded.
import { limits } from "../config/limits.ts";
import type { Clock } from "../host/clock.ts";
import { compileTarget, type DataKind, literalIds, type Subject } from "../target/index.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { messageOf } from "../value/failure.ts";
import { lookupPath } from "../value/path.ts";
import type { Dict } from "../value/value.ts";
import { decodedField } from "../wire/checked.ts";
import type { Params, Results } from "../wire/operations.ts";
import type { KeyRing } from "./keys.ts";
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
      let lacksPillar = false;
      const pillar = this.pillars.get(id);
      const isMatch = matches(this.subject(id, pillar, () => (lacksPillar = true)));
      if (lacksPillar && roster.record(id)?.grains) lackingPillar.push(id);
      else if (isMatch && !lacksPillar) minions.push(id);
    }

    const warnings: string[] = [];
    const compileNext = async () => {
      for (let id = lackingPillar.pop(); id !== undefined; id = lackingPillar.pop()) {
        try {
          const pillar = await this.pillarOf(id);
          if (pillar && matches(this.subject(id, pillar, () => {}))) minions.push(id);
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
      let lacksPillar = false;
      return matches(this.subject(id, this.pillars.get(id), () => (lacksPillar = true))) && !lacksPillar;
    };
  }

  private subject(id: string, pillar: Uint8Array | undefined, onNoPillar: () => void): Subject {
    const { grains, labels } = this.parts.roster.record(id) ?? {};
    const encoded = (kind: DataKind) => {
      if (kind === "pillar" && !pillar) onNoPillar();
      return kind === "pillar" ? pillar : kind === "grain" ? grains : labels;
    };
    const field = (kind: DataKind, key: string) => {
      const bytes = encoded(kind);
      // The addon finds text keys only, and YAML may have made a number of this one.
      return bytes && (/^\d+$/.test(key) ? lookupPath(decodeDict(bytes), [key]) : decodedField(bytes, key));
    };
    return {
      id,
      // The one grain that a minion cannot choose.
      grain: (key) => (key === "id" ? id : field("grain", key)),
      label: (key) => field("label", key),
      pillar: (key) => field("pillar", key),
      all: (kind) => decodeDict(encoded(kind) ?? encode(new Map())),
    };
  }
}
