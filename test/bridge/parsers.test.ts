// Seeded properties of the bridge's framing, boxes and walks over msgpack, and the bound on waiting sign-ins.
import { expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { decode as decodeElsewhere, encode as encodeElsewhere } from "@msgpack/msgpack";
import { limits } from "../../src/config/limits.ts";
import { BoxKey } from "../../src/master/bridge/boxes.ts";
import { Connection } from "../../src/master/bridge/connection.ts";
import { Nonces } from "../../src/master/bridge/nonces.ts";
import { encodedEntries, encodedItems, forSalt } from "../../src/master/bridge/packing.ts";
import { MasterRsa } from "../../src/master/bridge/rsa.ts";
import { signInDesk } from "../../src/master/bridge/sign-in.ts";
import { command, multipart, opening, readGreeting } from "../../src/master/bridge/zmtp.ts";
import { decode, encode } from "../../src/value/codec.ts";
import { Failure } from "../../src/value/failure.ts";
import { dict, Tuple } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";

const seeds = (count) => Array.from({ length: count }, (_, seed) => seededRandom(seed));
const randomBytes = (random, size) => Buffer.from(Array.from({ length: size }, () => random.below(256)));

/** Feeds the stream in pieces of any size, and gives the frames that were read before it ended. */
async function framesIn(stream, random) {
  const connection = new Connection({ write: (bytes) => bytes.length, close() {}, pause() {}, resume() {} });
  const frames = [];
  async function read() {
    await readGreeting(connection.read);
    for (;;) {
      const { bytes } = await connection.nextFrame();
      if (bytes > 100_000) throw new Failure("too large");
      frames.push(await connection.read(bytes));
    }
  }
  const ended = read().catch((error) => error);
  for (let at = 0; at < stream.length; await new Promise(setImmediate)) {
    const piece = stream.subarray(at, at + random.pick([1, 2, 9, 300, 70_000]));
    connection.receive(piece);
    at += piece.length;
  }
  connection.close("over");
  expect(await ended).toBeInstanceOf(Failure);
  return frames;
}

test("frames survive any cutting of the stream, and a damaged stream ends in a named failure", async () => {
  for (const random of seeds(150)) {
    const frames = Array.from({ length: random.between(1, 6) }, () =>
      randomBytes(random, random.pick([0, 1, 255, 256, 3000])),
    );
    const ping = () => (random.chance(0.3) ? command("PING", Buffer.alloc(2)) : []);
    const stream = Buffer.concat([...opening("PUB"), ...frames.flatMap((frame) => [...ping(), ...multipart([frame])])]);
    expect(await framesIn(stream, random)).toEqual(frames);
    for (let count = 0; count < 4; count++) stream[random.below(Math.min(stream.length, 120))] = random.below(256);
    await framesIn(stream, random);
  }
});

test("a box opens to what was sealed, and not after any change or under another key", async () => {
  for (const random of seeds(300)) {
    const [key, content] = [new BoxKey(), randomBytes(random, random.below(100))];
    const box = key.seal(content);
    const flipped = Buffer.from(box);
    flipped[random.below(box.length)] ^= 1 << random.below(8);
    for (const bad of [flipped, box.subarray(0, random.below(box.length))]) expect(await key.open(bad)).toBeUndefined();
    expect(await new BoxKey().open(box)).toBeUndefined();
    expect(content.equals(await new BoxKey(key.text).open(box))).toBe(true);
  }
  const [key, large] = [new BoxKey(), Buffer.alloc(2_500_001, "0123456")];
  expect(large.equals(await key.open(key.seal(large)))).toBe(true);
});

function asSaltSends(value) {
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, asSaltSends(item)]));
  if (value instanceof Tuple || Array.isArray(value)) return (value.items ?? value).map(asSaltSends);
  return typeof value === "bigint" && (value >= 2n ** 64n || value < -(2n ** 63n)) ? String(value) : value;
}

test("walking finds each part, and Salt gets none of our extension types", () => {
  for (const random of seeds(500)) {
    const items = Array.from({ length: random.below(20) }, () => randomValue(random));
    expect(Array.from(encodedItems(encode(items)), decode)).toEqual(items);
    expect(Array.from(encodedEntries(encode(new Map(items.entries()))), (pair) => pair.map(decode))).toEqual([
      ...items.entries(),
    ]);
    expect(decode(forSalt(encode(items)))).toEqual(asSaltSends(items));
  }
  const wide = [
    new Date(1000),
    new Date(1001),
    0.5,
    -200,
    "x".repeat(70_000),
    new Uint8Array(300),
    Array(70_000).fill(0),
  ];
  expect(
    Array.from(encodedItems(encodeElsewhere(wide, { forceFloat32: true })), (part) => decodeElsewhere(part)),
  ).toEqual(wide);
});

test("no nonce is new twice, whatever the minion's clock does", () => {
  for (const random of seeds(5)) {
    const [nonces, taken] = [new Nonces(), []];
    for (let count = 0, time = 0; count < 3 * limits.saltNoncesMax; count++) {
      time += random.chance(0.002) ? random.between(-400, 900) : random.below(2);
      if (nonces.note(`n${count}`, time) === "new") taken.push([`n${count}`, time]);
    }
    expect(taken.length).toBeGreaterThan(limits.saltNoncesMax);
    expect(taken.filter(([nonce, time]) => nonces.note(nonce, time) === "new")).toEqual([]);
  }
});

test("sign-ins past an address's share are refused at once, and another address goes ahead of the rest", async () => {
  const rsa = new MasterRsa(generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey);
  let served = 0;
  const keys = { saltKeyOf: () => undefined, offer: async () => ++served && "pending" };
  const signIn = signInDesk({ config: {}, keys }, rsa, { of: () => undefined });
  const load = encode(dict({ id: "a", nonce: "n", pub: rsa.publicText }));
  const leaving = new AbortController();
  const from = (address) => signIn(load, 3, { address, signal: leaving.signal });
  const crowd = Promise.allSettled(Array.from({ length: limits.saltAddressSignInsMax }, () => from("crowd")));
  const [extra, other] = await Promise.allSettled([from("crowd"), from("other")]);
  leaving.abort();
  expect([extra.reason.message, other.status]).toEqual(["too many minions are signing in", "fulfilled"]);
  expect(served).toBeLessThan(limits.saltAddressSignInsMax);
  await crowd;
});
