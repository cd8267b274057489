// The conventions that keep the source tree in shape.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const SOURCE = resolve(import.meta.dir, "../src");

/** From the top. A folder may import from its own level and from those below. */
const LEVELS = [
  ["main.ts"],
  ["cli"],
  ["setup", "api", "dashboard"],
  ["master", "minion"],
  ["jobs"],
  ["modules", "runners", "returners"],
  ["state", "pillar", "schedule", "beacons"],
  ["declare"],
  ["render"],
  ["target", "files", "formats", "store", "wire", "host", "config"],
  ["value"],
];

const folderOf = (path: string) => path.split("/")[0] ?? "";
const levelOf = (path: string) => LEVELS.findIndex((level) => level.includes(folderOf(path)));

const files = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(SOURCE)]
  .sort()
  .map((path) => ({ path, text: readFileSync(join(SOURCE, path), "utf8") }));

/** Types and lazy loading count too. What lies outside src, such as package.json, has no level. */
const imports = files.flatMap(({ path, text }) =>
  Array.from(text.matchAll(/\b(?:from|import|require)\s*\(?\s*"(\.[^"]*)"/g), ([, target = ""]) => ({
    from: path,
    to: join(dirname(path), target),
  })).filter(({ to }) => !to.startsWith("..")),
);

test("every folder has a level", () => {
  expect(files.map(({ path }) => path).filter((path) => levelOf(path) < 0)).toEqual([]);
});

test("imports point down", () => {
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(({ from, to }) => levelOf(to) < levelOf(from))).toEqual([]);
});

test("the master and the minion never import each other", () => {
  const between = imports.filter(({ from, to }) => [folderOf(from), folderOf(to)].sort().join() === "master,minion");
  expect(between).toEqual([]);
});

test("only the entry point exits", () => {
  const exiting = files.filter(({ text }) => /\bprocess\s*\.\s*(exit|reallyExit)\b/.test(text));
  expect(exiting.map(({ path }) => path)).toEqual(["main.ts"]);
});
