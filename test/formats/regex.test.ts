// Python's regular expressions, above all where JavaScript's differ.
import { expect, test } from "bun:test";
import { limits } from "../../src/config/limits.ts";
import { compileRegex, escapeRegex, REGEX_FLAGS, RegexFailure } from "../../src/formats/regex/index.ts";
import { repr } from "../../src/value/repr.ts";
import { randomText, seededRandom } from "../support/random.ts";
import { joined, regexFlags, regexPattern, subject } from "./support/patterns.ts";

test.each([
  ["a$", "a\na\n", "['a']"],
  ["a\\Z", "a\n", "[]"],
  ["(?m)^.+$", "a\r\nb\rc", "['a\\r', 'b\\rc']"],
  ["\\w+\\b", "né ٣", "['né', '٣']"],
  ["(?a)\\w+", "né", "['n']"],
  ["(?ai)[a-bé]", "AÉé", "['A', 'é']"],
  ["(?i:a)b", "Ab AB", "['Ab']"],
  ["(?x) a \\  b  # note", "a b", "['a b']"],
  ["a{,2}{", "aaa{", "['aa{']"],
  ["[]a]\\-\\#", "]-#", "[']-#']"],
  [".", "🙂", "['🙂']"],
  ["(?P<q>['\"])(.)(?P=q)", "'a\" 'b'", `[("'", 'b')]`],
  ["(a)?b\\1", "b", "[]"],
  ["(<)?(\\w)(?(1)>)", "<a> <b", "[('<', 'a'), ('', 'b')]"],
  ["a++a|(?>b|bc)d", "aaa bcd", "[]"],
  ["|a", "a", "['', 'a', '']"],
])("%s in %j", (pattern, text, expected) => expect(repr(compileRegex(pattern).findall(text))).toBe(expected));

test("match, fullmatch and groups", () => {
  const regex = compileRegex("(?P<name>[a-z]+?)(\\d)?(x*)?", REGEX_FLAGS.I);
  expect(regex.match("-ab")).toBeNull();
  expect(regex.search("-ab")).toMatchObject({ text: "a", start: 1, end: 2 });
  expect(regex.fullmatch("Ab")?.groups()).toEqual(["Ab", null, ""]);
  expect(regex.fullmatch("Ab")?.group("name")).toBe("Ab");
  expect(() => regex.search("a")?.group("other")).toThrow("no group 'other'");
});

test("sub and split", () => {
  expect(compileRegex("x*").sub("-", "abxd")).toBe("-a-b--d-");
  expect(compileRegex("(?P<k>\\w)=(\\d)?").sub("\\2\\g<k>\\n$&\\.", "a=")).toBe("a\n$&\\.");
  expect(compileRegex("\\d").subn((match) => `\\${match.text}`, "1 2 3", 2)).toEqual(["\\1 \\2 3", 2]);
  expect(compileRegex("(,)|;").split("a,b;c,d", 2)).toEqual(["a", ",", "b", null, "c,d"]);
  expect(() => compileRegex("a").sub("\\1", "")).toThrow("no group '1'");
  expect(() => compileRegex("a").sub("C:\\dir", "")).toThrow("\\d is a bad escape");
});

test.each([
  ["*.conf", "nothing to repeat (at position 0)"],
  ["a(b", "( is never closed (at position 1)"],
  ["[a", "[ is never closed"],
  ["a(?i)", "must come first"],
  ["(?<n>a)", "no group that starts this way"],
  ["\\N{DASH}", "by name"],
  ["(a*)(?(1)b)", "may be empty"],
  ["(".repeat(300), "deeper than"],
])("failure %#", (pattern, cause) => expect(() => compileRegex(pattern)).toThrow(cause));

test("the cache reuses patterns, and has a size", () => {
  const first = compileRegex("kept");
  expect(compileRegex("kept")).toBe(first);
  for (let index = 0; index < limits.regexCacheEntriesMax; index++) compileRegex(`other${index}`);
  expect(compileRegex("kept")).not.toBe(first);
});

test("escaped text matches itself, in verbose mode too", () => {
  const random = seededRandom(5);
  for (let round = 0; round < 300; round++) {
    const text = randomText(random) + joined(random, [..."()[]{}?*+-|^$\\.&~#\t"], 4);
    expect(compileRegex(escapeRegex(text), regexFlags(random)).fullmatch(text)?.text).toBe(text);
  }
});

test("any pattern is refused at a position, or puts back the text that it finds", () => {
  const random = seededRandom(6);
  for (let round = 0; round < 500; round++) {
    const [pattern, text] = [regexPattern(random), subject(random)];
    try {
      expect(compileRegex(pattern, regexFlags(random)).sub("\\g<0>", text), pattern).toBe(text);
    } catch (error) {
      if (!(error instanceof RegexFailure)) throw error;
      expect(error.message).toContain("at position");
    }
  }
});
