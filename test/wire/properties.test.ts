// Frames, channels and budgets under seeded sizes, orders and damage.
import { expect, test } from "bun:test";
import * as v from "valibot";
import { limits } from "../../src/config/limits.ts";
import { Budget, Shares } from "../../src/wire/budget.ts";
import { Channel } from "../../src/wire/channel.ts";
import { unpackChecked } from "../../src/wire/checked.ts";
import { pack, unpack, withLength } from "../../src/wire/frame.ts";
import { Remnants } from "../../src/wire/remnants.ts";
import { randomText, seededRandom } from "../support/random.ts";

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);
const settle = () => new Promise(setImmediate);
const schema = v.variant("type", [v.object({ type: v.literal("note"), number: v.number() })]);

const { inlineBodyBytesMax, chunkBytes, creditBytes } = limits;
const EDGES = [1, inlineBodyBytesMax, chunkBytes, creditBytes, 2 * creditBytes];
const noise = Buffer.from(
  Uint8Array.from({ length: 3 * creditBytes }, (_, index) => Math.imul(index, 2654435761) >>> 24),
);

function randomBody(random) {
  const size = random.chance(0.5)
    ? random.pick(EDGES) + random.between(-1, 1)
    : random.below(2 ** random.between(1, 20));
  const start = random.below(creditBytes - 1);
  return noise.subarray(start, start + size);
}

function mutate(random, frame) {
  const bytes = Buffer.from(frame);
  const at = random.below(Math.min(bytes.length, 60));
  if (random.chance(0.2)) return bytes.subarray(0, at);
  if (random.chance(0.2))
    return Buffer.concat([bytes.subarray(0, at), Buffer.of(random.below(256)), bytes.subarray(at)]);
  bytes[at] = random.chance(0.5) ? random.below(256) : bytes[at] ^ (1 << random.below(8));
  return bytes;
}

/** One end of a connection, whose frames wait in `wire` until the test moves them. */
function channelEnd(pullBytes = Number.POSITIVE_INFINITY) {
  const end = { wire: [], got: [], faults: [], errors: [], timers: new Set(), memory: new Budget(creditBytes) };
  const after = (delayMs) => {
    const timer = { cancel: () => end.timers.delete(timer) };
    // A remnant is meant to outlive its connection.
    if (delayMs !== limits.remnantMsMax) end.timers.add(timer);
    return timer;
  };
  const channel = new Channel({
    schema,
    clock: { after },
    creditMsMax: 1,
    async intake(bytes, pull, use, signal) {
      using _memory = await end.memory.take(bytes, signal);
      const body = Buffer.allocUnsafe(bytes);
      for (let start = 0; start < bytes; start += pullBytes) await pull(body.subarray(start, start + pullBytes));
      await use(body);
    },
    transmit: (parts) => end.wire.push(Buffer.concat(parts)),
    onMessage: ({ number }, body) => void end.got.push([number, Bun.hash(body)]),
    onFault(reason) {
      end.faults.push(reason);
      channel.close();
    },
    onError: (error) => end.errors.push(error),
  });
  return { ...end, channel };
}

/** Both ends send, while frames cross in a random order. `alter` gives the frames that arrive in place of one. */
async function converse(random, alter = (frame) => [frame]) {
  const ends = [channelEnd(), channelEnd()];
  const sent = [[], []];
  const sendings = [];
  const count = random.between(1, 90);
  for (let idle = 0; sendings.length < count || idle < 2; ) {
    const side = random.below(2);
    if (sendings.length < count && random.chance(0.6)) {
      const bytes = randomBody(random);
      const stored = { length: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) };
      sent[side].push([sendings.length, Bun.hash(bytes)]);
      sendings.push(ends[side].channel.send({ type: "note", number: sendings.length }, random.pick([bytes, stored])));
    }
    for (const frame of ends[side].wire.splice(0, random.below(12)).flatMap(alter))
      ends[1 - side].channel.receive(frame);
    const isQuiet = ends.every(({ wire }) => wire.length === 0);
    if (isQuiet || random.chance(0.3)) await settle();
    idle = isQuiet && ends.every(({ wire }) => wire.length === 0) ? idle + 1 : 0;
  }
  return { ends, sent, sendings };
}

test("a frame comes back as it was packed", () => {
  const random = seededRandom(1);
  for (const number of seeds(300)) {
    const message = { type: "note", number, text: randomText(random).repeat(random.below(500)) };
    const body = randomBody(random);
    const framed = Buffer.concat(withLength(pack(message, body)));
    const frame = unpack(framed.subarray(4));
    expect([framed.readUInt32BE(), frame.message, body.equals(frame.body)]).toEqual([framed.length - 4, message, true]);
  }
});

test("a damaged frame is refused or fits the schema, and never throws", () => {
  const random = seededRandom(2);
  const frames = seeds(20_000).map((number) => {
    const sound = Buffer.concat(pack({ type: "note", number }, noise.subarray(0, random.below(20))));
    return unpackChecked(mutate(random, sound), schema);
  });
  const taken = frames.filter((frame) => frame !== undefined);
  expect(taken.length).toBeWithin(1, frames.length);
  expect(taken.every(({ message, body }) => v.is(schema, message) && body instanceof Uint8Array)).toBeTrue();
});

test.each(seeds(25))("bodies of any size, in any interleaving, arrive whole and once (seed %d)", async (seed) => {
  const { ends, sent, sendings } = await converse(seededRandom(seed));
  expect(await Promise.all(sendings)).not.toContain(false);
  for (const [side, { got, faults, errors, timers, memory }] of ends.entries()) {
    expect(got.sort(([a], [b]) => a - b)).toEqual(sent[1 - side]);
    expect([faults, errors, timers.size, memory.inUse]).toEqual([[], [], 0, 0]);
  }
});

test.each(seeds(40))("damaged, lost and doubled frames throw nothing and leak nothing (seed %d)", async (seed) => {
  const random = seededRandom(seed);
  const harm = (frame) => random.pick([[mutate(random, frame)], [mutate(random, frame)], [], [frame, frame]]);
  const { ends, sendings } = await converse(random, (frame) => (random.chance(0.05) ? harm(frame) : [frame]));
  for (const { channel } of ends) channel.close();
  await Promise.all(sendings);
  await settle();
  for (const { errors, timers, memory } of ends) expect([errors, timers.size, memory.inUse]).toEqual([[], 0, 0]);
});

test.each(seeds(30))("a body that is cut again and again arrives, and is hardly sent twice (seed %d)", async (seed) => {
  const random = seededRandom(seed);
  const size = random.pick([2 * creditBytes, 2 * creditBytes + 1, random.between(creditBytes, 3 * creditBytes - 99)]);
  const bytes = noise.subarray(seed, seed + size);
  const stored = { length: size, read: async (offset, length) => bytes.subarray(offset, offset + length) };
  const [isStored, pullBytes] = [random.chance(0.5), random.pick([creditBytes, size])];
  let [arrivedBytes, got] = [0, []];
  for (let links = 0; got.length === 0; links++) {
    expect(links).toBeLessThan(40);
    const [sender, receiver] = [channelEnd(), channelEnd(pullBytes)];
    // A reply is made afresh for each link.
    void sender.channel.send({ type: "note", number: seed }, isStored ? stored : Buffer.from(bytes));
    for (let frames = random.between(1, 12); frames > 0; frames--) {
      await settle();
      for (const frame of receiver.wire.splice(0)) sender.channel.receive(frame);
      await settle();
      for (const frame of sender.wire.splice(0, 1)) {
        arrivedBytes += unpack(frame).body.length;
        receiver.channel.receive(frame);
      }
    }
    await settle();
    for (const { channel } of [sender, receiver]) channel.close();
    expect([sender.faults, receiver.faults, receiver.errors]).toEqual([[], [], []]);
    got = receiver.got;
  }
  expect(got).toEqual([[seed, Bun.hash(bytes)]]);
  // What an intake had put away before the first cut is lost.
  expect(arrivedBytes - size).toBeLessThanOrEqual(pullBytes === size ? 0 : 11 * chunkBytes);
});

test("remnants keep to their room, which comes back when one ends or is left alone", () => {
  const actions = [];
  const clock = { after: (_, action) => actions.push(action) && { cancel() {} } };
  const remnants = new Remnants(4 * chunkBytes);
  const find = (name, bytes = 3 * chunkBytes) => remnants.find({ peer: "", name, bytes });
  const keep = (name) => {
    remnants.keep({ peer: "", name, bytes: 3 * chunkBytes }, noise.subarray(0, chunkBytes), clock);
    return find(name);
  };
  const [first, second] = [keep("a"), keep("b")];
  expect([first.bytes.length, keep("c"), find("a", 9)]).toEqual([chunkBytes, undefined, undefined]);
  for (const offset of [0, 2, 1, 2]) first.add(offset * chunkBytes, noise.subarray(offset * chunkBytes));
  expect(noise.subarray(0, 2 * chunkBytes).equals(first.bytes)).toBeTrue();
  second.end();
  second.end();
  expect([keep("c"), keep("d")].map(Boolean)).toEqual([true, false]);
  actions[0]();
  expect([find("a"), keep("d")].map(Boolean)).toEqual([false, true]);
});

test("a peer can neither name another's remnant nor keep it from its share of the room", () => {
  const clock = { after: () => ({ cancel() {} }) };
  const remnants = new Remnants(4 * chunkBytes);
  const keep = (peer, name, chunks) => {
    const body = { peer, name, bytes: (chunks + 1) * chunkBytes };
    remnants.keep(body, noise.subarray(0, chunkBytes), clock);
    return remnants.find(body);
  };
  const hoard = keep("greedy", "a", 4);
  expect(remnants.find({ peer: "web1", name: "a", bytes: 5 * chunkBytes })).toBeUndefined();
  const modest = keep("web1", "a", 2);
  expect([hoard.roomBytes, hoard.bytes.length, modest.roomBytes]).toEqual([0, 0, 2 * chunkBytes]);
  const attempts = [keep("greedy", "a", 4), keep("greedy", "b", 2), keep("greedy", "c", 1), keep("web2", "a", 2)];
  expect(attempts.map(Boolean)).toEqual([false, true, false, false]);
  expect(modest.bytes.length).toBe(chunkBytes);
});

test.each(seeds(20))("a budget serves in order, never lends too much, and gets all back (seed %d)", async (seed) => {
  const random = seededRandom(seed);
  const capacity = random.between(1, 50);
  const budget = new Budget(capacity);
  const claims = [];
  const granted = [];
  for (const number of seeds(300)) {
    const claim = { amount: random.below(capacity + 5), leaving: new AbortController(), isWaiting: true };
    claims.push(claim);
    const onGrant = (lease) => {
      granted.push(number);
      Object.assign(claim, { lease, held: Math.min(claim.amount, capacity) });
    };
    budget
      .take(claim.amount, claim.leaving.signal)
      .then(onGrant, () => {})
      .finally(() => (claim.isWaiting = false));
    await settle();
    for (const other of [random.pick(claims), claims.find(({ held }) => held > 0) ?? claim]) {
      if (random.chance(0.3)) other.leaving.abort();
      const kept = random.pick([0, 0, random.below(capacity)]);
      other.lease?.shrink(kept);
      if (other.lease) other.held = Math.min(other.held, kept);
    }
    await settle();
    expect(budget.inUse).toBe(claims.reduce((sum, { held = 0 }) => sum + held, 0));
    expect(budget.inUse).toBeLessThanOrEqual(capacity);
    const first = claims.find(({ isWaiting }) => isWaiting);
    if (first) expect(budget.inUse + Math.min(first.amount, capacity)).toBeGreaterThan(capacity);
  }
  expect(granted).toEqual(granted.toSorted((a, b) => a - b));
  for (const { leaving } of claims) leaving.abort();
  await settle();
  for (const { lease } of claims) lease?.[Symbol.dispose]();
  expect([budget.inUse, budget.waiting]).toEqual([0, 0]);
});

test("one holder's share is no other's", async () => {
  const shares = new Shares(1);
  const { signal } = new AbortController();
  const first = await shares.take("a", signal);
  const second = shares.take("a", signal);
  using _other = await shares.take("b", signal);
  expect(Bun.peek.status(second)).toBe("pending");
  first[Symbol.dispose]();
  expect(shares.isUsedUp("a")).toBeTrue();
  (await second)[Symbol.dispose]();
  expect(shares.isUsedUp("a")).toBeFalse();
});
