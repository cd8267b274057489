// The parts of pkg and pkgrepo that need no system: constraints, source lines, keyrings and the wait for the lock.
import { expect, test } from "bun:test";
import { satisfies } from "../../../src/modules/pkg/constraint.ts";
import { runWhenUnlocked } from "../../../src/modules/pkg/run.ts";
import { compareDebian } from "../../../src/modules/pkg/versions.ts";
import { formatKeyring, parseKeys } from "../../../src/modules/pkgrepo/openpgp.ts";
import { formatLine, parseLine } from "../../../src/modules/pkgrepo/source-line.ts";
import { Failure } from "../../../src/value/failure.ts";
import { seededRandom } from "../../support/random.ts";

test.each([
  ["1.2-3", "1.2-3", {}, true],
  ["1.2-3", "1.2", {}, false],
  ["1.2-3", "=1.2*", {}, true],
  ["1.2-3", "!=1.2*", {}, false],
  ["1.10-1", ">=1.9, <2", {}, true],
  ["2:1.2-3", "1.2*", {}, true],
  ["2:1.2-3", "1.2-3", { ignore_epoch: false }, false],
  ["2:1.2-3", "<2", {}, false],
  ["2:1.2-3", "<2", { ignore_epoch: true }, true],
  ["1.3-1", "1.2-3", { allow_updates: true }, true],
  ["1.1-1", "1.2-3", { allow_updates: true }, false],
])("%s against %s with %j is %p", (version, constraint, leniency, expected) =>
  expect(satisfies(version, constraint, compareDebian, leniency)).toBe(expected),
);

test("a constraint with no such operator is refused", () =>
  expect(() => satisfies("1", "=>1", compareDebian, {})).toThrow("is not a version"));

test("the wait for the lock ends, and names its holder", () => {
  const locked = ["sh", "-c", "echo 'E: Could not get lock. It is held by process 7' >&2; exit 100"];
  expect(() => runWhenUnlocked(locked, {}, 0)).toThrow(/still taken.*process 7/);
});

test("a source line reads the same after it is written", () => {
  const random = seededRandom(1);
  const pick = (...choices: string[]) => choices[Math.floor(random.next() * choices.length)];
  for (let round = 0; round < 300; round++) {
    const text = [
      pick("deb", "# deb", "#deb-src"),
      pick("", "[arch=a,b]", "[ trusted=yes  signed-by=/k.gpg ]"),
      pick("https://example.org/apt/", "file:/srv", "cdrom:[Debian 12]/"),
      pick("./", "stable main", "stable main  contrib"),
      pick("", "# why # not"),
    ].join(pick(" ", "\t"));
    const source = parseLine(text);
    expect(source?.uri).toMatch(/^(https|file|cdrom):/);
    expect(parseLine(formatLine(source))).toEqual(source);
  }
});

test("keys survive armour, and a keyring that is cut short is refused", () => {
  const random = seededRandom(2);
  for (let round = 0; round < 100; round++) {
    const body = Buffer.from(
      Array.from({ length: 192 + Math.floor(random.next() * 900) }, () => random.next() * 256),
    ).fill(4, 0, 1);
    const [length, excess] = [body.length, body.length - 192];
    const headers = [
      [0x99, length >> 8, length],
      [0xc6, 192 + (excess >> 8), excess],
      [0xc6, 255, 0, 0, length >> 8, length],
    ];
    const ring = Buffer.concat(headers.flatMap((header) => [Buffer.from(header), body]));
    const keys = parseKeys(ring, "ring");
    expect(keys.map(({ fingerprints }) => fingerprints)).toEqual(headers.map(() => keys[0].fingerprints));
    expect(parseKeys(Buffer.from(formatKeyring(keys, "ring.asc")), "ring")).toEqual(keys);
    expect(() => parseKeys(ring.subarray(0, 1 + Math.floor(random.next() * length)), "ring")).toThrow(Failure);
  }
});
