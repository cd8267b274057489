// Random choices. With a seed they are the ones that Python makes, so a schedule spread by minion id stays where it is.
import { Failure } from "./failure.ts";
import { str } from "./repr.ts";
import { isInt, type Value } from "./value.ts";

export class Random {
  private readonly nextWord: () => number;

  /** With no seed, it draws on the system's secure source. */
  constructor(seed: Value = null) {
    this.nextWord = seed === null ? secureWord : mersenneTwister(wordsOf(seedNumber(seed)));
  }

  /** Salt hashes the seed of a sample or a shuffle first. */
  static forSampling(seed: Value): Random {
    return new Random(seed === null ? null : Bun.CryptoHasher.hash("sha512", str(seed), "hex"));
  }

  /** From 0 to `bound - 1`, each as likely as the others. */
  below(bound: number): number {
    if (!Number.isSafeInteger(bound) || bound < 1) throw new Failure("The range to pick from is empty or too large.");
    const width = bound.toString(2).length;
    for (;;) {
      const low = this.nextWord() >>> Math.max(0, 32 - width);
      const drawn = width <= 32 ? low : low + (this.nextWord() >>> (64 - width)) * 2 ** 32;
      if (drawn < bound) return drawn;
    }
  }

  /** `count` items from different positions, in random order. */
  sample(items: readonly Value[], count: number): Value[] {
    if (count < 0 || count > items.length) throw new Failure(`Cannot pick ${count} out of ${items.length} items.`);
    // Python draws from a shrinking pool unless the sample is a small part of the items, and the results differ.
    const poolSizeMax = 21 + (count > 5 ? 4 ** Math.ceil(Math.log(count * 3) / Math.log(4)) : 0);
    if (items.length > poolSizeMax) {
      const positions = new Set<number>();
      while (positions.size < count) positions.add(this.below(items.length));
      return Array.from(positions, (position) => items[position] ?? null);
    }
    const pool = [...items];
    return Array.from({ length: count }, () => {
      const position = this.below(pool.length);
      const picked = pool[position] ?? null;
      pool[position] = pool.at(-1) ?? null;
      pool.pop();
      return picked;
    });
  }
}

const secureWord = (): number => crypto.getRandomValues(new Uint32Array(1))[0] ?? 0;

function seedNumber(seed: Value): bigint {
  if (isInt(seed) || typeof seed === "boolean") return BigInt(seed) < 0n ? -BigInt(seed) : BigInt(seed);
  const bytes = Buffer.from(seed instanceof Uint8Array ? seed : str(seed));
  return BigInt(`0x${bytes.toString("hex")}${Bun.CryptoHasher.hash("sha512", bytes, "hex")}`);
}

/** The least significant first. */
function wordsOf(number: bigint): number[] {
  const words = [Number(BigInt.asUintN(32, number))];
  for (let rest = number >> 32n; rest > 0n; rest >>= 32n) words.push(Number(BigInt.asUintN(32, rest)));
  return words;
}

const STATE_WORDS = 624;
const TWIST_DISTANCE = 397;

/** MT19937, as Matsumoto and Nishimura define it. */
function mersenneTwister(key: readonly number[]): () => number {
  const state = new Uint32Array(STATE_WORDS);
  const at = (index: number) => state[index % STATE_WORDS] ?? 0;
  const spread = (index: number, factor: number) => Math.imul(at(index - 1) ^ (at(index - 1) >>> 30), factor);

  state[0] = 19650218;
  for (let index = 1; index < STATE_WORDS; index++) state[index] = spread(index, 1812433253) + index;
  const keySteps = Math.max(STATE_WORDS, key.length);
  for (let step = 0; step < keySteps + STATE_WORDS - 1; step++) {
    const index = 1 + (step % (STATE_WORDS - 1));
    const keyIndex = step % key.length;
    state[index] =
      step < keySteps
        ? (at(index) ^ spread(index, 1664525)) + (key[keyIndex] ?? 0) + keyIndex
        : (at(index) ^ spread(index, 1566083941)) - index;
    if (index === STATE_WORDS - 1) state[0] = at(index);
  }
  state[0] = 0x80000000;

  let next = 0;
  return () => {
    const joined = (at(next) & 0x80000000) | (at(next + 1) & 0x7fffffff);
    let word = at(next + TWIST_DISTANCE) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    state[next] = word;
    next = (next + 1) % STATE_WORDS;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}
