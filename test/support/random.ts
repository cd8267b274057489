// Seeded randomness, so that a failing property test or simulation can be replayed.
import { Float, int, Tuple } from "../../src/value/value.ts";

export function seededRandom(seed) {
  let state = seed >>> 0;
  const next = () => {
    state = (state + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  const below = (bound) => Math.floor(next() * bound);
  return {
    next,
    below,
    between: (low, high) => low + below(high - low + 1),
    chance: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
  };
}

const TEXT_PARTS = [
  "a",
  "web1",
  " ",
  "\n",
  "é",
  "日本",
  "🙂",
  "'",
  '"',
  "\\",
  ": ",
  "#",
  "-",
  "0644",
  "yes",
  "1.0",
  "__proto__",
];

export const randomText = (random) => Array.from({ length: random.below(6) }, () => random.pick(TEXT_PARTS)).join("");

/** With `plain`, only what JSON can hold: no bytes, no tuples, and text keys. */
export function randomValue(random, { depth = 3, plain = false } = {}) {
  const inner = () => randomValue(random, { depth: depth - 1, plain });
  const several = (make) => Array.from({ length: random.below(5) }, make);
  const key = () => (plain || random.chance(0.7) ? randomText(random) : random.pick([null, 7, -2, 1000, false]));
  const scalars = [
    () => random.pick([null, true, false]),
    () => random.between(-40, 300),
    () => int(random.pick([1n, -1n]) * 2n ** BigInt(random.below(80)) + BigInt(random.between(-1, 1))),
    () => new Float(random.pick([1, -0.5, 1e21, 1e-7, random.next() * 1000])),
    () => randomText(random),
    ...(plain ? [] : [() => Uint8Array.from(several(() => random.below(256)))]),
  ];
  const containers = [
    () => several(inner),
    () => new Map(several(() => [key(), inner()])),
    ...(plain ? [] : [() => new Tuple(several(inner))]),
  ];
  return random.pick(depth > 0 && random.chance(0.6) ? containers : scalars)();
}
