// Targets: each type, the compound grammar, nodegroups, and what a malformed one is told.
import { describe, expect, test } from "bun:test";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { compileTarget, literalIds, subjectOf, type TargetType } from "../../src/target/index.ts";
import type { Dict } from "../../src/value/value.ts";
import { seededRandom } from "../support/random.ts";

const yaml = (text: string) => loadYaml(text, "test") as Dict;

const grains = yaml(`
os: Debian
role: db
fullname: Debian GNU
ipv4: [127.0.0.1, 10.1.2.3]
ipv6: ["fe80::1", "2001:db8::5"]
site: {region: eu-west, racks: {7: cold}}
endpoint: "db:5432"
`);
const web1 = subjectOf("web1", grains, () => yaml("tier: Gold\nstar: '*'"), yaml("role: web"));
const nodegroups = yaml(`
ids: [db1, web1]
commas: db1,web1
either: web* or db*
regex: web[0-9]
words: ["G@fullname:Debian GNU", and, N@ids]
empty: []
loop: N@inner
inner: web1 or N@loop
`);
const matches = (expression: string, type: TargetType) => compileTarget(expression, type, { nodegroups })(web1);

test.each<[TargetType, string, boolean]>([
  ["glob", "web?", true],
  ["glob", "WEB*", false],
  ["pcre", "web", true],
  ["pcre", "eb1", false],
  ["list", "db1, web1", true],
  ["list", "web10", false],
  ["grain", "os:deb*", true],
  ["grain", "site:racks:7:cold", true],
  ["grain", "site:*:eu-west", true],
  ["grain", "*:deb*", true],
  ["grain", "*:nothing", false],
  ["grain", "endpoint:db:54*", true],
  ["grain_pcre", "os:(?:Ubuntu|Debian)", true],
  ["grain_pcre", String.raw`os:\D+$`, true],
  ["grain_pcre", "site:*", true],
  ["pillar", "tier:g*", true],
  ["pillar_pcre", "tier:g.ld", true],
  ["pillar_exact", "tier:g*", false],
  ["pillar_exact", "star:*", true],
  ["label", "role:web", true],
  ["label", "role:db", false],
  ["ipcidr", "10.1.0.0/16", true],
  ["ipcidr", "10.1.2.4", false],
  ["ipcidr", "2001:DB8:0::5", true],
  ["ipcidr", "2001:db9::/32", false],
  ["nodegroup", "ids", true],
  ["nodegroup", "commas", true],
  ["nodegroup", "regex", true],
  ["nodegroup", "words", true],
  ["nodegroup", "empty", false],
  ["compound", "N@either and G@os:Ubuntu", false],
  ["compound", "web* not G@os:Debian", false],
  ["compound", "T|@role|web and S@10.0.0.0/8 and J@tier:go", true],
  ["compound", "X@web1", false],
])("%s target %s gives %p", (type, expression, expected) => {
  expect(matches(expression, type)).toBe(expected);
});

test.each<[TargetType, string, string]>([
  ["compound", "", "ends where a target should follow"],
  ["compound", "web1 db1", "needs 'and' or 'or' before 'db1'"],
  ["compound", "or web1", "has 'or' where a target should be"],
  ["compound", "( web1", "lacks a closing ')'"],
  ["compound", "web1 )", "has a ')' with no '('"],
  ["compound", "not (web1 or db1)", "a bracket needs a space"],
  ["compound", "web1 or G@os", "has no value"],
  ["compound", "not L@", "nothing after its prefix"],
  ["compound", "R@%cluster", "range server"],
  ["compound", `${"not ".repeat(200)}web1`, "nested more than"],
  ["nodegroup", "eitherr", "Did you mean 'either'?"],
  ["nodegroup", "constructor", "There is no nodegroup"],
  ["nodegroup", "loop", "loop -> inner -> loop"],
  ["ipcidr", "10.1.2.3/16", "Did you mean 10.1.0.0/16?"],
  ["ipcidr", "web1", "neither an IP address"],
  ["pcre", "web(", "web("],
  ["grain_pcre", "os:deb(", "deb("],
])("a malformed %s target fails to compile (%#)", (type, expression, message) => {
  expect(() => compileTarget(expression, type, { nodegroups })).toThrow(message);
});

test("only the top-level key that a target names is read", () => {
  const asked: string[] = [];
  const note = (kind: string) => (key: string) => {
    asked.push(`${kind} ${key}`);
    return undefined;
  };
  const subject = { ...web1, grain: note("grain"), pillar: note("pillar"), label: note("label") };
  compileTarget("G@site:region:eu or web1 or I@tier:gold", "compound", { nodegroups })(subject);
  expect(new Set(asked)).toEqual(new Set(["grain site"]));
});

test("literalIds gives the ids that a target names outright", () => {
  expect(literalIds("a, b,a,", "list")).toEqual(["a", "b"]);
  expect(literalIds("web1", "glob")).toEqual(["web1"]);
  expect(literalIds("web[12]", "glob")).toBeUndefined();
  expect(literalIds("web1", "pcre")).toBeUndefined();
});

describe("random compound targets", () => {
  const random = seededRandom(11);
  /** Precedence 0 is `or`, 1 `and`, 2 an operand. */
  function generate(depth: number, precedence: number): { text: string; value: boolean } {
    if (depth === 0) return random.chance(0.5) ? { text: "web1", value: true } : { text: "db1", value: false };
    const level = random.below(3);
    const [a, b] = [generate(depth - 1, level), generate(random.below(depth), level)];
    if (level === 2) return { text: `not ${a.text}`, value: !a.value };
    const text = `${a.text} ${level === 0 ? "or" : "and"} ${b.text}`;
    return {
      text: level < precedence ? `( ${text} )` : text,
      value: level === 0 ? a.value || b.value : a.value && b.value,
    };
  }

  test("follow Python's precedence", () => {
    for (let round = 0; round < 500; round++) {
      const { text, value } = generate(4, 0);
      expect([text, matches(text, "compound")]).toEqual([text, value]);
    }
  });
});
