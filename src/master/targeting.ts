// Resolves a target to accepted ids. Grains and pillar stay encoded, and only the field that is matched is decoded.
import { limits } from "../config/limits.ts";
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
  readonly nodegroups: Dict;
  compilePillar(id: string, grains: Uint8Array): Promise<Uint8Array>;
}

export class Targeting {
  /** Kept in memory only, since pillar holds secrets. What is missing is compiled when a target needs it. */
  private readonly pillars = new Map<string, Uint8Array>();
  private pillarBytes = 0;

  constructor(private readonly parts: TargetingParts) {}

  /** Undefined forgets the id's pillar. */
  setPillar(id: string, pillar: Uint8Array | undefined): void {
    this.pillarBytes -= this.pillars.get(id)?.length ?? 0;
    this.pillars.delete(id);
    if (!pillar || this.pillarBytes + pillar.length > limits.pillarCacheBytesMax) return;
    this.pillars.set(id, pillar);
    this.pillarBytes += pillar.length;
  }

  async resolve({ target, targetType, delimiter }: Params<"targets.resolve">): Promise<Results["targets.resolve"]> {
    const { keys, roster, nodegroups } = this.parts;
    const named = literalIds(target, targetType);
    if (named) return { minions: named.filter((id) => keys.isAccepted(id)).sort(), warnings: [] };
    const matches = compileTarget(target, targetType, { nodegroups, delimiter });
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
          const pillar = await this.parts.compilePillar(id, roster.record(id)?.grains ?? new Uint8Array());
          if (!this.pillars.has(id) && keys.isAccepted(id)) this.setPillar(id, pillar);
          if (matches(this.subject(id, pillar, () => {}))) minions.push(id);
        } catch (error) {
          // Taking a broken pillar for an empty one would let `not I@role:db` select a database.
          warnings.push(`${id} is left out, because its pillar cannot be compiled: ${messageOf(error)}`);
        }
      }
    };
    await Promise.all(Array.from({ length: limits.workersMax }, compileNext));
    return { minions: minions.sort(), warnings };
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
