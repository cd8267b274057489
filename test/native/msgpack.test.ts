// The addon's msgpack checks must agree with the codec, on good bytes and on bad.
import { expect, test } from "bun:test";
import { ExtData, encode as encodeElsewhere } from "@msgpack/msgpack";
import { DEPTH_MAX, decode, encode } from "../../src/value/codec.ts";
import { Failure } from "../../src/value/failure.ts";
import { Tuple } from "../../src/value/value.ts";
import { randomText, randomValue, seededRandom } from "../support/random.ts";
import { guarded } from "./sanitizer.ts";
import { native } from "./support.ts";

const check = (bytes: Uint8Array, depthMax: number) => native.checkMsgpack(guarded(bytes), depthMax);
const find = (bytes: Uint8Array, key: string) => native.findMsgpackField(guarded(bytes), key);

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const fromHex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");

/** Undefined if the codec refuses the bytes. */
function decoded(bytes: Uint8Array) {
  try {
    return decode(bytes);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

function field(bytes: Uint8Array, key: string) {
  const range = find(bytes, key);
  return range && decode(bytes.subarray(...range));
}

function expectAgreement(bytes: Uint8Array) {
  const value = decoded(bytes);
  const isAccepted = check(bytes, DEPTH_MAX) === undefined;
  expect(isAccepted, hex(bytes)).toBe(value !== undefined);
  if (isAccepted) expect(field(bytes, "a"), hex(bytes)).toEqual(value instanceof Map ? value.get("a") : undefined);
  else expect(find(bytes, "a")?.[1] ?? 0, hex(bytes)).toBeLessThanOrEqual(bytes.length);
}

function depthOf(value): number {
  const items = value instanceof Map ? [...value].flat() : value instanceof Tuple ? value.items : value;
  return Array.isArray(items) ? 1 + Math.max(0, ...items.map(depthOf)) : 0;
}

test("a value is accepted at its own depth, and refused one level short of it", () => {
  const random = seededRandom(1);
  for (let count = 0; count < 1000; count++) {
    const value = randomValue(random, { depth: 5 });
    const [bytes, depth] = [encode(value), depthOf(value)];
    expect(check(bytes, depth), hex(bytes)).toBeUndefined();
    if (depth > 0) expect(check(bytes, depth - 1), hex(bytes)).toContain("nests deeper");
  }
});

test("the deepest value that the codec reads is the deepest that passes", () => {
  for (const innermost of ["c0", "90", "80", "91 c70001"]) {
    for (const level of ["91", "81 a161"]) {
      for (const depth of [DEPTH_MAX - 1, DEPTH_MAX, DEPTH_MAX + 1]) {
        expectAgreement(fromHex(level.repeat(depth) + innermost));
      }
    }
  }
});

test("every proper prefix is refused, and so are extra bytes", () => {
  const random = seededRandom(2);
  for (let count = 0; count < 200; count++) {
    const bytes = encode(new Map([["a", randomValue(random)]]));
    for (let size = 0; size < bytes.length; size++) {
      expect(check(bytes.subarray(0, size), DEPTH_MAX)).toBe("it ends in the middle of a value");
      expect(find(bytes.subarray(0, size), "a")).toBeUndefined();
    }
    expect(check(Buffer.concat([bytes, fromHex("00")]), DEPTH_MAX)).toBe("bytes follow the value");
  }
});

test("mutated values get the codec's verdict", () => {
  const random = seededRandom(3);
  for (let count = 0; count < 5000; count++) {
    const bytes = encode(new Map(["x", "a", "y"].map((key) => [key, randomValue(random, { depth: 2 })])));
    for (let changes = random.between(1, 2); changes > 0; changes--) {
      bytes[random.below(bytes.length)] = random.below(256);
    }
    expectAgreement(bytes);
  }
});

test("every tag gets the codec's verdict, with every length of bytes after it", () => {
  for (let tag = 0; tag < 256; tag++) {
    for (let size = 0; size <= 18; size++) expectAgreement(Uint8Array.of(tag, ...new Uint8Array(size)));
  }
});

test("the wide forms that another encoder writes are walked correctly", () => {
  const wide = [17, 256, 70_000].flatMap((size) => [
    "x".repeat(size),
    new Uint8Array(size),
    new ExtData(9, new Uint8Array(size)),
    new Array(size).fill(1.5),
    Object.fromEntries(Array.from({ length: size }, (_, index) => [index, null])),
  ]);
  const bytes = encodeElsewhere({ wide, a: "found" }, { forceFloat32: true });
  expect([check(bytes, 3), field(bytes, "a")]).toEqual([undefined, "found"]);
});

test("each text key leads to its value, and only at the top", () => {
  const random = seededRandom(4);
  for (let count = 0; count < 300; count++) {
    const dict = new Map(Array.from({ length: random.below(20) }, () => [randomText(random), randomValue(random)]));
    const bytes = encode(new Map([...dict, ["inner", new Map([["hidden", 1]])], [Buffer.from("hidden"), 2]]));
    for (const [key, value] of dict) expect(field(bytes, key), hex(bytes)).toEqual(value);
    expect(field(bytes, "hidden")).toBeUndefined();
  }
});

test("of repeated keys the last counts, as in the codec", () => {
  expect(field(fromHex("83 a161 01 91a161 02 a161 03"), "a")).toBe(3);
});

test("huge counts and endless nesting cost nothing", () => {
  for (const text of ["dd ffffffff", "df ffffffff", "db ffffffff", "c9 ffffffff 01", "81 a161 dfffffffff dfffffffff"]) {
    expectAgreement(fromHex(text));
  }
  const deep = fromHex(`82 a178 ${"91".repeat(1_000_000)} c0 a161 07`);
  expect([check(deep, 2_000_000), field(deep, "a")]).toEqual([undefined, 7]);
});
