// Values as Python prints them.
import { expect, test } from "bun:test";
import { floatText, repr, str } from "../../src/value/repr.ts";
import { dict, Float, Tuple, type Value } from "../../src/value/value.ts";
import { randomText, seededRandom } from "../support/random.ts";

test.each<[string, Value]>([
  ["[None, True, 1, 18446744073709551616]", [null, true, 1, 2n ** 64n]],
  [
    "[1.0, -0.0, 0.0001, 1e-05, 1e+16, 1e+100, nan]",
    [1, -0, 1e-4, 1e-5, 1e16, 1e100, Number.NaN].map((size) => new Float(size)),
  ],
  ["((), (1,), {'a': []})", new Tuple([new Tuple([]), new Tuple([1]), dict({ a: [] })])],
  [String.raw`["it's", '\'"', 'é🙂 \t\x00\xa0\u2028']`, ["it's", "'\"", "é🙂 \t\0\xa0\u2028"]],
  [String.raw`b'a\n\xff'`, Uint8Array.of(97, 10, 255)],
])("%s", (expected, value) => expect(repr(value)).toBe(expected));

test("str leaves only a string itself unquoted", () => {
  expect([str("a"), str(["a"])]).toEqual(["a", "['a']"]);
});

test("a container inside itself is marked, and one that is merely repeated is not", () => {
  const shared = [1];
  const loop: Value[] = [shared, shared];
  loop.push(loop);
  expect(repr(loop)).toBe("[[1], [1], [...]]");
});

test("a float's text reads back as the same float, and never as an int", () => {
  const random = seededRandom(1);
  for (let round = 0; round < 2000; round++) {
    const size = (random.next() - 0.5) * 10 ** random.between(-30, 30);
    expect(Number(floatText(size))).toBe(size);
    expect(floatText(size)).toMatch(/\.\d|e[-+]\d\d/);
  }
});

test("a string's quotes and escapes can be undone", () => {
  const random = seededRandom(2);
  for (let round = 0; round < 1000; round++) {
    const text = randomText(random);
    const inner = repr(text).slice(1, -1);
    expect(inner.replace(/\\(.)/g, (_, escaped) => (escaped === "n" ? "\n" : escaped))).toBe(text);
  }
});
