// The msgpack codec for values.
import { expect, test } from "bun:test";
import * as msgpack from "@msgpack/msgpack";
import { DEPTH_MAX, decode, decodeDict, Encoded, encode } from "../../src/value/codec.ts";
import { Failure } from "../../src/value/failure.ts";
import { repr } from "../../src/value/repr.ts";
import { int, type Value } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";

const nested = (depth: number): Value => (depth === 0 ? 1 : [nested(depth - 1)]);

test("any value comes back with its types and key order", () => {
  const random = seededRandom(1);
  for (let round = 0; round < 2000; round++) {
    const value = randomValue(random);
    expect(repr(decode(encode(value)))).toBe(repr(value));
  }
});

test("ints come back on both sides of every power of two", () => {
  for (let power = 0n; power < 70n; power++) {
    const ints = [-1n, 0n, 1n].flatMap((step) => [int(2n ** power + step), int(step - 2n ** power)]);
    expect(decode(encode(ints))).toEqual(ints);
  }
});

test.each([0, 15, 16, 31, 32, 255, 256, 65535, 65536])("another library agrees on things of size %d", (size) => {
  const list = Array.from({ length: size }, (_, index) => index - 200);
  const entries = list.map((item): [string, number] => [`k${item}`, item]);
  const common = ["a".repeat(size), "é".repeat(size), new Uint8Array(size), list];
  const [ours, theirs] = [
    [...common, new Map(entries)],
    [...common, Object.fromEntries(entries)],
  ];
  expect(msgpack.decode(new Uint8Array(encode(ours)))).toEqual(theirs);
  expect(decode(msgpack.encode(theirs))).toEqual(ours);
});

test("encoded bytes are spliced in as the value that they hold", () => {
  expect(decode(encode([new Encoded(encode(["a", 1]))]))).toEqual([["a", 1]]);
});

test("the depth is limited both ways", () => {
  const deepest = encode(nested(DEPTH_MAX));
  expect(decode(deepest)).toEqual(nested(DEPTH_MAX));
  expect(() => encode(nested(DEPTH_MAX + 1))).toThrow("deeper than");
  expect(() => decode(Uint8Array.of(0x91, ...deepest))).toThrow("deeper than");
});

test("bytes that are cut short, run on or hold no mapping are refused", () => {
  const random = seededRandom(2);
  for (let round = 0; round < 500; round++) {
    const bytes = encode([randomValue(random)]);
    expect(() => decode(bytes.subarray(0, random.below(bytes.length)))).toThrow("ends in the middle");
    expect(() => decode(Uint8Array.of(...bytes, 0))).toThrow("bytes follow");
    expect(() => decodeDict(bytes)).toThrow("not a mapping");
  }
});

test("a changed byte gives a value that can be encoded, or a Failure", () => {
  const random = seededRandom(3);
  for (let round = 0; round < 2000; round++) {
    const bytes = encode(randomValue(random));
    bytes[random.below(bytes.length)] = random.below(256);
    try {
      encode(decode(bytes));
    } catch (error) {
      expect(error).toBeInstanceOf(Failure);
    }
  }
});
