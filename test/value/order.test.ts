// Python's ordering of values.
import { expect, test } from "bun:test";
import { compare } from "../../src/value/order.ts";
import { Float, Tuple, type Value } from "../../src/value/value.ts";
import { randomText, seededRandom } from "../support/random.ts";

test.each<[string, Value[]]>([
  ["numbers", [-1, false, new Float(0.5), true, new Float(2 ** 64), 2n ** 64n + 1n]],
  ["lists", [[], [null], [null, 1], [null, 2]]],
  ["tuples", [new Tuple([1, "b"]), new Tuple([2, "a"])]],
  ["bytes", [Uint8Array.of(1), Uint8Array.of(1, 0), Uint8Array.of(255)]],
])("%s", (_, ascending) => expect(ascending.toReversed().sort(compare)).toEqual(ascending));

test("NaN is neither below, above nor equal", () => {
  expect(compare(new Float(Number.NaN), 1)).toBeNaN();
});

test("types with no common order are named", () => {
  expect(() => compare(1, "a")).toThrow("'int' and 'str'");
  expect(() => compare([1], new Tuple([1]))).toThrow("'list' and 'tuple'");
});

test("text goes by code point, as its UTF-8 bytes do", () => {
  const random = seededRandom(1);
  const text = () => random.pick(["", "\uffee", "🙂", "🙃"]) + randomText(random);
  for (let round = 0; round < 1000; round++) {
    const [a, b] = [text(), text()];
    expect(compare(a, b)).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)));
  }
});
