// Chains of reactions. A job's `chainMark` passes to its events and to the jobs that it starts, and so through restarts. It
// holds the chain's number as well as the depth, so that a loop that fans out can be ended in all its branches at once.
import { DEPTHS } from "../../config/reactor.ts";
import type { StoredEvent } from "../../store/records.ts";
import { smallField } from "../../wire/checked.ts";

export interface ChainPlace {
  readonly chain: number;
  /** How many reactions led to the event. */
  readonly depth: number;
}

/** With the depth, a chain's number must stay a safe integer. */
const CHAINS = 2n ** 40n;
const JID_BYTES_MAX = 32;
/** The chains that are remembered as ended. One that is forgotten meets the limit again. */
const ENDED_MAX = 10_000;

/** An event that no reaction caused starts a chain. The events of one job start the same one. */
export function placeOf({ number, chainMark, data }: StoredEvent): ChainPlace {
  if (chainMark > 0) return { chain: Math.floor(chainMark / DEPTHS), depth: chainMark % DEPTHS };
  const jid = smallField(data, "jid", JID_BYTES_MAX);
  return { chain: Number(Bun.hash.wyhash(typeof jid === "string" ? jid : String(number)) % CHAINS), depth: 0 };
}

/** The `chainMark` for a job that reacts to an event at this place. */
export const nextMark = ({ chain, depth }: ChainPlace): number => chain * DEPTHS + depth + 1;

/** For each chain that met the limit, the files that it met it in. Other files go on reacting to its events. */
export class EndedChains {
  private readonly files = new Map<number, Set<string>>();

  has({ chain, depth }: ChainPlace, file: string): boolean {
    return depth > 0 && this.files.get(chain)?.has(file) === true;
  }

  /** True the first time for a chain. */
  add({ chain }: ChainPlace, file: string): boolean {
    const isNew = !this.files.has(chain);
    this.files.getOrInsert(chain, new Set()).add(file);
    if (this.files.size > ENDED_MAX) this.files.delete(this.files.keys().next().value ?? chain);
    return isNew;
  }
}
