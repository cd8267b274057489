// Lookups along a delimited path.
import { expect, test } from "bun:test";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { lookupPath } from "../../src/value/path.ts";
import { isDict, itemsOf, type Value } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";

const data = loadYaml("{a: {b: null, 80: http, on: lit}, list: [x, {name: web}, z], 'c:d': 1}", "test");

test.each([
  ["a:b", null],
  ["a:80", "http"],
  ["a:yes", "lit"],
  ["list:0", "x"],
  ["list:-1", "z"],
  ["list:name", "web"],
  ["list:3", undefined],
  ["list:length", undefined],
  ["list:0:0", undefined],
  ["a:b:c", undefined],
  ["constructor", undefined],
])("%s", (path, expected) => expect(lookupPath(data, path)).toBe(expected));

test("another delimiter, or a list of steps, reaches a key with a colon", () => {
  expect([lookupPath(data, "c:d", "|"), lookupPath(data, ["c:d"])]).toEqual([1, 1]);
});

test("the steps of any walk lead to where it ended", () => {
  const random = seededRandom(1);
  const children = (value: Value) => [...(isDict(value) ? value : (itemsOf(value)?.entries() ?? []))];
  for (let round = 0; round < 1000; round++) {
    const root = new Map([["top", randomValue(random, { depth: 4, plain: true })]]);
    const steps: Value[] = [];
    let end: Value = root;
    while (children(end).length > 0) {
      const [step, child] = random.pick(children(end));
      steps.push(step);
      end = child;
    }
    expect(lookupPath(root, steps)).toBe(end);
    expect(lookupPath(root, steps.join("|"), "|")).toBe(end);
  }
});
