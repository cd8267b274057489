// Reading YAML: Salt's types, places, limits, and messages that name the cause.
import { describe, expect, test } from "bun:test";
import { loadYaml, YamlFailure, YamlLines } from "../../src/formats/yaml/load.ts";
import { repr } from "../../src/value/repr.ts";
import type { Dict, Value } from "../../src/value/value.ts";
import { seededRandom } from "../support/random.ts";
import { damaged, yamlText } from "./support/yaml-texts.ts";

const load = (text: string) => repr(loadYaml(text, "top.sls"));

function outcomeOf(text: string): string | YamlFailure {
  try {
    return load(text);
  } catch (error) {
    if (error instanceof YamlFailure) return error;
    throw error;
  }
}

describe("values", () => {
  test.each([
    ["", "None"],
    ["[yes, No, OFF, y, n, ~, None]", "[True, False, False, 'y', 'n', None, 'None']"],
    ["[0644, 010, -010, 089, 0o17, 0x1F, 1_000]", "[644, 10, -8, '089', '0o17', 31, 1000]"],
    ["[1e3, 1.0e3, 1.0e+3, 1.0, -.inf]", "['1e3', '1.0e3', 1000.0, 1.0, -inf]"],
    ["[12:30, 8080:80, 2020-01-02, 18446744073709551616]", "[750, '8080:80', '2020-01-02', 18446744073709551616]"],
    ["{2: a, 1: b, off: c, =: d, __proto__: e}", "{2: 'a', 1: 'b', False: 'c', '=': 'd', '__proto__': 'e'}"],
    ["- &a {x: 1, y: 2}\n- {z: 0, <<: *a, y: 3}", "[{'x': 1, 'y': 2}, {'x': 1, 'z': 0, 'y': 3}]"],
    ["<<: [{a: 1}, {b: 2}]", "{'b': 2, 'a': 1}"],
    ["a:\n  b: [one,\ntwo\nthree, 'x\ny']", "{'a': {'b': ['one', 'two three', 'x y']}}"],
    ["a: |\n  x", "{'a': 'x'}"],
    ["a:\n|\n  x\n", "{'a': 'x\\n'}"],
    ["- 'x'#note\n- [-, x]", "['x', ['-', 'x']]"],
    ["a: 'x\x85  y'", "{'a': 'x y'}"],
    ["- &k a\n- *k: 1", "['a', {'a': 1}]"],
    ["[!!str 1, !!int '010', !!float 1, !!bool 'yes', !!python/unicode 2]", "['1', 10, 1.0, True, '2']"],
    ["[!!binary 'aG k=', !!set {a, b}, !!omap {b: 1}, !!pairs [a: 1]]", "[b'hi', ['a', 'b'], {'b': 1}, [('a', 1)]]"],
    ["%TAG !y! tag:yaml.org,2002:\n---\n[!y!str 1, !<tag:yaml.org,2002:str> 2]", "['1', '2']"],
    ["a: 1\n\t\nb: |\n  \tx\n", "{'a': 1, 'b': '\\tx\\n'}"],
  ])("%j", (text, expected) => expect(load(text)).toBe(expected));

  test("a byte order mark, CRLF, trailing spaces and no final newline change nothing", () => {
    const clean = "a:\n  - b: 'c\n      d'\n  - [1,\n     2]\nlast: text\n";
    const saved = [`\ufeff${clean}`, clean.replaceAll("\n", "\r\n"), clean.replaceAll("\n", "  \n"), clean.trimEnd()];
    expect(saved.map(load)).toEqual(saved.map(() => load(clean)));
  });
});

describe("failures", () => {
  test.each([
    ["a:\n\tb: 1\n", 2, "tab"],
    ["a:\n  b: 1\n\tc: 2\n", 3, "tab"],
    ["a:\n  \t- b\n", 2, "tab"],
    ["a:\n    b: 1\n  c: 2\n", 3, "indentation"],
    ["a: b: c\n", 1, "quote"],
    ["a: &x b: c\n", 1, "quote"],
    ["a: 1\nb\n", 2, "colon"],
    ["a: 'x' y\n", 1, "quotes around the whole"],
    ["a: [1,\n2] b: c\n", 2, "quotes around the whole"],
    ["a: 1\nb: 'x\nc: 2\nd: 3\n", 2, "never closed"],
    ["a: 1\nb: [x,\n  y\n\n", 2, "never closed"],
    ["a: @x\n", 1, "starts with @"],
    ["a: *.conf\n", 1, "starts with *"],
    ["a: *b\n", 1, "No anchor &b"],
    ['a: "C:\\dir"\n', 1, "backslash"],
    ['a: "\\ud83d"\n', 1, "surrogate"],
    ["a: 1\n: 2\n", 2, "no key"],
    ["a: =\n", 1, "lone ="],
    ["a: 0x_\n", 1, "number"],
    ["a: {{ b }}\n", 1, "mapping cannot be a key"],
    ["a: 1\n---\nb: 2\n", 2, "second YAML document"],
    ["a: 1\n1: x\n1.0: y\n", 3, "twice"],
    ["a: &x 1\nb: &x 2\n", 2, "defined twice"],
    ["<<: [{a: 1}, {a: 2}]\n", 1, "twice"],
    ["<<: text\n", 1, "Only a mapping"],
    ["a: &x [*x]\n", 1, "inside the value"],
    ["a: 1\nb: \x1b[0m\n", 2, "U+001B"],
    ["a: !!int x\n", 1, "does not fit"],
    ["a:\n  !!python/object/apply:os.getcwd []\n", 2, "refused"],
    ["a: !!js/function x\n", 1, "refused"],
    ["[".repeat(1000), 1, "deeper than 200"],
  ])("%j", (text, line, cause) => {
    expect(outcomeOf(text)).toMatchObject({ line, problem: expect.stringContaining(cause) });
  });

  test("a repeated key names both lines, above an excerpt", () => {
    expect(() => load("# web\nnginx: 1\nvim: 2\nnginx: 3\n")).toThrow(
      "top.sls:4: The key 'nginx' appears twice in one mapping (conflicting ID). The first is on line 2.\n" +
        "  2 | nginx: 1\n  3 | vim: 2\n> 4 | nginx: 3",
    );
  });

  const chain = (count: number, wrap: (alias: string) => string) =>
    Array.from({ length: count }, (_, index) => `- &a${index} ${wrap(index ? `*a${index - 1}` : "x")}\n`).join("");

  test("an alias explosion stops at the line that passes the limit", () => {
    const text = chain(30, (alias) => `[${Array(10).fill(alias).join(", ")}]`);
    expect(outcomeOf(text)).toMatchObject({ line: 7, problem: expect.stringContaining("aliases expand") });
  });

  test("aliases count towards the depth", () => {
    const text = chain(300, (alias) => `[${alias}]`);
    expect(outcomeOf(text)).toMatchObject({ line: 200, problem: expect.stringContaining("deeper than 200") });
  });

  test("damaged text loads, or fails at one of its lines", () => {
    const random = seededRandom(2);
    for (let round = 0; round < 2000; round++) {
      const text = damaged(random, damaged(random, yamlText(random)));
      const outcome = outcomeOf(text);
      if (typeof outcome !== "string") expect(outcome.line, text).toBeWithin(1, text.split(/\r\n?|\n/).length + 1);
    }
  });
});

test("keys and items know their lines, merged keys too", () => {
  const lines = new YamlLines();
  const text = "base: &base\n  user: root\n\nweb:\n  <<: *base\n  list:\n    - one\n    - |\n      two\n    - *base\n";
  const top = loadYaml(text, "top.sls", lines) as Dict;
  const web = top.get("web") as Dict;
  expect(["base", "web", "absent"].map((key) => lines.lineOf(top, key))).toEqual([1, 4, undefined]);
  expect(["user", "list"].map((key) => lines.lineOf(web, key))).toEqual([2, 6]);
  expect([0, 1, 2, 3].map((index) => lines.lineOf(web.get("list") as Value[], index))).toEqual([7, 8, 10, undefined]);
});
