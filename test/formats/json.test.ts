// JSON as Python reads and writes it.
import { expect, test } from "bun:test";
import { dumpJson, parseJson } from "../../src/formats/json.ts";
import { repr } from "../../src/value/repr.ts";
import { Float, Tuple, type Value } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";

test("floats, large ints and key order survive", () => {
  const text = '{"2": 1.0, "1": [18446744073709551616, 1e+16, NaN, -Infinity], "__proto__": "\\u00e9\\n"}';
  expect(dumpJson(parseJson(text))).toBe(text);
});

test("a byte order mark is skipped, the last of two keys wins, and -0 is 0", () => {
  expect(parseJson('\ufeff{"a": 1,\r\n "a": -0}')).toEqual(new Map([["a", 0]]));
});

test("keys become text, after sorting", () => {
  const value = new Map<Value, Value>([
    [10, []],
    [new Float(2), new Tuple([1])],
    [true, new Map()],
  ]);
  expect(dumpJson(value, { sortKeys: true, indent: 1 })).toBe('{\n "true": {},\n "2.0": [\n  1\n ],\n "10": []\n}');
});

test("what JSON cannot hold is refused, or with alwaysValid becomes text", () => {
  const value = new Map<Value, Value>([
    [new Tuple([1]), [Buffer.from("hi"), Buffer.of(255)]],
    [null, new Float(Number.NaN)],
  ]);
  expect(() => dumpJson(value)).toThrow("tuple cannot be a key");
  expect(() => dumpJson(Buffer.of(1))).toThrow("bytes");
  expect(JSON.parse(dumpJson(value, { alwaysValid: true, sortKeys: true }))).toEqual({
    "(1,)": ["hi", "b'\\xff'"],
    null: "NaN",
  });
});

test("a list inside itself is refused", () => {
  const loop: Value[] = [];
  loop.push(loop);
  expect(() => dumpJson(loop)).toThrow("contains itself");
});

test.each([
  ["", "1:1", "a value is expected"],
  ['{"a": 1,\n }', "2:2", "key in double quotes"],
  ["[1 2]", "1:4", "comma"],
  ['["a\\n', "1:2", "never closed"],
  ['"a\\n\\q"', "1:5", "no such escape"],
  ['"a\nb"', "1:3", "line break"],
  ["1 2", "1:3", "more text"],
  ["[".repeat(201), "1:201", "deeper"],
  ["9".repeat(5000), "1:1", "digits"],
])("failure %#", (text, place, cause) => {
  expect(() => parseJson(text, "a.json")).toThrow(new RegExp(`^a.json:${place}: .*${cause}`));
});

test("a string with a million escapes survives", () => {
  const text = 'a "line"\n'.repeat(400_000);
  expect(parseJson(dumpJson(text)) === text).toBe(true);
});

test("what is written reads back the same, and is always JSON with alwaysValid", () => {
  const random = seededRandom(4);
  for (let round = 0; round < 1000; round++) {
    const value = randomValue(random, { plain: true });
    const options = { indent: random.pick([undefined, 0, 2, "\t"]), ensureAscii: random.chance(0.5) };
    expect(repr(parseJson(dumpJson(value, options)))).toBe(repr(value));
    expect(() => JSON.parse(dumpJson(randomValue(random), { alwaysValid: true, sortKeys: true }))).not.toThrow();
  }
});
