// Writing YAML. The expected texts are Salt's.
import { expect, test } from "bun:test";
import { dumpYaml } from "../../src/formats/yaml/dump.ts";
import { loadOrderedYaml, loadYaml } from "../../src/formats/yaml/load.ts";
import { yamlDoubleQuote, yamlEncode, yamlSingleQuote } from "../../src/formats/yaml/scalars.ts";
import { repr } from "../../src/value/repr.ts";
import { Float, type Value } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";
import { proseValue, yamlOptions } from "./support/yaml-texts.ts";

test.each([
  ["{b: [1, {c: null}], a: {}}", { flowStyle: true }, "{a: {}, b: [1, {c: null}]}\n"],
  ["{b: [1, {c: null}], a: {}}", { flowStyle: false }, "a: {}\nb:\n- 1\n- c: null\n"],
  ["{b: [1, {c: null}], a: {}}", {}, "a: {}\nb:\n- 1\n- {c: null}\n"],
  ["{b: 1, 2: 2, a: 3}", {}, "{b: 1, 2: 2, a: 3}\n"],
  [
    "['yes', '12', '', 2020-01-02, 'a: b', 1.0e+17, é, 🙂]",
    {},
    `['yes', '12', '', '2020-01-02', 'a: b', 1.0e+17, é, "\\U0001F642"]\n`,
  ],
  ["[é]", { allowUnicode: false }, '["\\xE9"]\n'],
  ['"two\\nlines"', {}, "'two\n\n  lines'\n"],
  ["a: one two three four", { flowStyle: false, width: 10 }, "a: one two three\n  four\n"],
  ["[&a [1], *a]", { flowStyle: true }, "[&id001 [1], *id001]\n"],
  ["a: !!binary aGk=", {}, "a: !!binary |\n  aGk=\n"],
  ["[a, 1]", { defaultStyle: '"' }, '- "a"\n- ! "1"\n'],
  ["a", { explicitStart: true, explicitEnd: true }, "--- a\n...\n"],
])("%s with %j", (text, options, expected) => expect(dumpYaml(loadYaml(text, "test"), options)).toBe(expected));

test("what the renderer read keeps its key order, unless sorting is asked for", () => {
  const value = loadOrderedYaml("{b: 1, a: 2}", "test");
  expect([dumpYaml(value), dumpYaml(value, { sortKeys: true })]).toEqual(["{b: 1, a: 2}\n", "{a: 2, b: 1}\n"]);
});

test("a list inside itself is an alias, and data that is too deep is refused", () => {
  const loop: Value[] = [];
  loop.push(loop);
  expect(dumpYaml(loop)).toBe("&id001\n- *id001\n");
  expect(() => dumpYaml(Array.from({ length: 300 }).reduce<Value>((inner) => [inner], 1))).toThrow("deeper than");
});

test("the scalar filters", () => {
  expect([null, true, new Float(1), 'é"\n'].map(yamlEncode)).toEqual(["null", "true", "1.0", '"\\xE9\\"\\n"']);
  expect([yamlDoubleQuote(1), yamlSingleQuote("it's\nso")]).toEqual(['"1"', "'it''s\n\nso'"]);
  expect(() => yamlEncode([1])).toThrow("not a list");
});

test("what is written reads back the same", () => {
  const random = seededRandom(3);
  for (let round = 0; round < 1500; round++) {
    const value = random.chance(0.5) ? randomValue(random, { plain: true }) : proseValue(random, 3);
    const options = { ...yamlOptions(random), sortKeys: false };
    // libyaml takes U+2028 for a line break, and its folded style breaks indented lines, which changes them.
    if (repr(value).includes("\\u2028") || options.defaultStyle === ">") continue;
    const text = dumpYaml(value, options);
    expect(repr(loadYaml(text, "test")), text).toBe(repr(value));
  }
});
