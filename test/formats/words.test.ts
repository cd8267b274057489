// Globs, shell words and command-line arguments.
import { describe, expect, test } from "bun:test";
import { parseArguments, typeArgument } from "../../src/formats/arguments.ts";
import { fnmatch } from "../../src/formats/fnmatch.ts";
import { quoteShellWord, splitShellWords } from "../../src/formats/shell-words.ts";
import { repr } from "../../src/value/repr.ts";
import { runProcess } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";
import { commandLine, fileName } from "./support/patterns.ts";

describe("fnmatch", () => {
  test.each([
    ["a/.b\n", "a*", true],
    ["Web1", "web*", false],
    ["🙂", "?", true],
    ["web3", "web[1-5]", true],
    ["web3", "web[!1-5]", false],
    ["^", "[^a]", true],
    ["]", "[]]", true],
    ["[!]", "[!]", true],
    ["b", "[c-a]", false],
    ["\\a", "\\?", true],
    ["a", "{a,b}", false],
  ])("%j against %s", (text, pattern, expected) => expect(fnmatch(text, pattern)).toBe(expected));

  test("many stars do not backtrack without end", () => {
    expect(fnmatch("a".repeat(2000), `${"*a".repeat(100)}b`)).toBe(false);
  });

  test("a name matches any pattern made by hiding its characters", () => {
    const random = seededRandom(7);
    const hide = (character: string) => random.pick(["*", "?", "[!z]", character === "!" ? "!" : `[${character}]`]);
    for (let round = 0; round < 1000; round++) {
      const name = fileName(random) + fileName(random);
      const pattern = Array.from(name, hide).join("");
      expect([fnmatch(name, pattern), fnmatch(name, `${pattern}z`)], pattern).toEqual([true, false]);
    }
  });
});

describe("shell words", () => {
  test("quotes and backslashes group words, and nothing is expanded", () => {
    expect(splitShellWords(String.raw`a\ b "c\"\d"'$e' '' #f`)).toEqual(["a b", 'c"\\d$e', "", "#f"]);
  });

  test("an open quote or a last backslash is refused", () => {
    expect(() => splitShellWords("echo 'a")).toThrow("at character 6 has no closing");
    expect(() => splitShellWords("echo \\")).toThrow("backslash");
  });

  test("quoted words come back the same, from a real shell too", async () => {
    const random = seededRandom(8);
    const words = Array.from({ length: 500 }, () => commandLine(random));
    const line = words.map(quoteShellWord).join(" ");
    expect(splitShellWords(line)).toEqual(words);
    const { stdout } = await runProcess(["sh", "-c", `printf '%s\\0' ${line}`]);
    expect(stdout.split("\0").slice(0, -1)).toEqual(words);
  });
});

describe("arguments", () => {
  test.each([
    ["0644", "644"],
    ["1.0", "1.0"],
    ["yes", "True"],
    ["None", "None"],
    ["'1'", "'1'"],
    ["[1, {a: b}]", "[1, {'a': 'b'}]"],
    ["1 # one", "1"],
  ])("%s is typed", (word, expected) => expect(repr(typeArgument(word))).toBe(expected));

  test.each(["", " ", "---", "|", "*", "1_000", "a: b", "- a", "a # b", "[a", "[::1]", "&a.b", "1\n2", "ls -l"])(
    "%j stays as typed",
    (word) => expect(typeArgument(word)).toBe(word),
  );

  test("keywords are set apart", () => {
    const { positional, keywords } = parseArguments(["a==b", "x= 1; echo $x", "n=1", "raw=1", "y=a\nb"], ["raw"]);
    expect(positional).toEqual(["a==b", "y=a\nb"]);
    expect(repr(keywords)).toBe("{'x': '1; echo $x', 'n': 1, 'raw': '1'}");
  });
});
