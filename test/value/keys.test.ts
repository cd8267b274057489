// Dict keys that are equal in Python but not in JavaScript.
import { expect, test } from "bun:test";
import { Float, keyIn, Tuple } from "../../src/value/value.ts";

test.each([3, 100_000])("in a dict of %d float and tuple keys, equal keys are one key", (size) => {
  const map = new Map();
  const put = (key, value) => map.set(keyIn(map, key), value);
  const get = (key) => map.get(keyIn(map, key));
  for (let index = 0; index < size; index++) put(new Float(index), index) && put(new Tuple([index, "a"]), index);
  put(-7, "int");
  put(new Float(2), "again");
  expect(map.size).toBe(2 * size + 1);
  expect([get(2), get(true), get(new Float(-7)), get(new Tuple([new Float(2), "a"]))]).toEqual(["again", 1, "int", 2]);
  map.delete(keyIn(map, 2));
  expect([get(new Float(2)), get(new Tuple(["2", "a"]))]).toEqual([undefined, undefined]);
});
