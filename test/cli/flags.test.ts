// How command lines are read.
import { expect, test } from "bun:test";
import { commands } from "../../src/cli/dispatch.ts";
import { flag, infoFlags, UsageFailure } from "../../src/cli/flags.ts";
import { readFlags, splitCommandLine } from "../../src/cli/parse.ts";
import { splitShellWords } from "../../src/formats/shell-words.ts";
import { arg } from "../../src/value/arg.ts";
import { dict } from "../../src/value/value.ts";

const table = {
  verbose: flag.switch("-v, --verbose", ""),
  local: flag.switch("--local", "").sets("file_client", "local"),
  timeout: flag.value("-t, --timeout=SECONDS", arg.number("").default(5)).sets("timeout"),
  out: flag.value("--out, --output=NAME", arg.string("").optional()),
  indent: flag.value("--out-indent=N", arg.integer("").optional()),
  tags: flag.values("--tag=NAME", arg.string("")),
  returner: flag.unsupported("--return=NAME", "There are no returners."),
};

function read(text: string) {
  const line = splitCommandLine(Object.values(table), text.split(" "));
  const { flags, settings } = readFlags(table, line);
  return { ...flags, words: line.words, settings };
}

test.each([
  ["a", { verbose: false, timeout: 5, out: undefined, tags: [], words: ["a"] }],
  ["a -v b --out json c", { verbose: true, out: "json", words: ["a", "b", "c"] }],
  ["-t7", { timeout: 7 }],
  ["-vt 7 a", { verbose: true, timeout: 7, words: ["a"] }],
  ["-vt7", { verbose: true, timeout: 7 }],
  ["--output=a=b", { out: "a=b" }],
  ["--out=", { out: "" }],
  ["--time 7 --verb a", { timeout: 7, verbose: true, words: ["a"] }],
  ["--out-i -1", { indent: -1 }],
  ["--out --verbose", { out: "--verbose", verbose: false }],
  ["--out -- a", { out: "--", words: ["a"] }],
  ["--out a --output b", { out: "b" }],
  ["--tag a --tag=b", { tags: ["a", "b"] }],
  ["a - -- -v --nonsense --", { verbose: false, words: ["a", "-", "-v", "--nonsense", "--"] }],
])("reads %s", (line, expected) => {
  expect(read(line)).toMatchObject(expected);
});

test.each([
  ["--verbsoe", "There is no flag '--verbsoe'. Did you mean '--verbose'?"],
  ["-vx", "There is no flag '-x'. Put -- before"],
  ["--__proto__ a", "There is no flag '--__proto__'."],
  ["--=a", "There is no flag '--=a'."],
  ["--t 1", "'--t' could mean --timeout, --tag."],
  ["a --timeout", "'--timeout' needs a value (SECONDS)."],
  ["--verbose=yes", "'--verbose' takes no value."],
  ["-t soon", "'-t' must be a number from 0 up, not 'soon'."],
  ["--ret mysql", "'--return' is not supported. There are no returners."],
])("refuses %s", (line, message) => {
  expect(() => read(line)).toThrow(UsageFailure);
  expect(() => read(line)).toThrow(message);
});

test("only the flags that were typed override settings", () => {
  expect(read("a").settings).toEqual(dict());
  expect(read("--local -t0").settings).toEqual(dict({ file_client: "local", timeout: 0 }));
});

test.each([...commands].filter(([, entry]) => !entry.isHidden))("%s has examples, and no name twice", (_, entry) => {
  const command = entry.load().default;
  const flags = [...Object.values(infoFlags), ...Object.values(command.flags)];
  const names = flags.flatMap(({ parts }) => parts.names);
  expect(names).toEqual([...new Set(names)]);
  expect(command.examples).not.toBeEmpty();
  for (const [words] of command.examples) {
    expect(() => readFlags(command.flags, splitCommandLine(flags, splitShellWords(words)))).not.toThrow();
  }
});
