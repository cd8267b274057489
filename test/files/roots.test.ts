// Serving files from local folders: what is found, what is listed, and what must never be reached.
import { describe, expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import type { IgnoreRules, LinkRules } from "../../src/files/gate.ts";
import { HashCache, hashBytes } from "../../src/files/hash.ts";
import { listSls, readSls, readSource } from "../../src/files/read.ts";
import { RootsSource } from "../../src/files/roots.ts";
import { parseSaltUrl } from "../../src/files/url.ts";
import { Handle } from "../../src/host/handle.ts";
import { runProcess, Scratch } from "../support/binary.ts";

interface Settings extends Partial<IgnoreRules> {
  readonly links?: LinkRules;
}

function open(scratch: Scratch, roots: Record<string, string[]>, { globs = [], regexes = [], links }: Settings = {}) {
  const folders = Object.entries(roots).map(
    ([name, paths]) => [name, paths.map((path) => scratch.path(path))] as const,
  );
  return new RootsSource(new Map(folders), { globs, regexes }, { links });
}

const textOf = (files: RootsSource, path: string, environment = "base") => readSource(files, environment, path)?.text;

test("the first root that has a file serves it, and listings join all roots", () => {
  using scratch = new Scratch({ "one/a": "1", "two/a": "2", "two/d/b": "3", "dev/a": "4" });
  chmodSync(scratch.path("one/a"), 0o750);
  using files = open(scratch, { base: ["one", "two"], dev: ["dev"] });
  expect(files.find("base", ["./d/../a", "d", "none"])).toEqual([
    { path: "a", hash: hashBytes(Buffer.from("1")), size: 1, mode: 0o750 },
    undefined,
    undefined,
  ]);
  expect([textOf(files, "d//b"), textOf(files, "a", "dev"), textOf(files, "a", "qa")]).toEqual(["3", "4", undefined]);
  expect(files.list("base", "")).toEqual({ files: ["a", "d/b"], folders: ["d"], links: [] });
  expect(files.list("base", "d/").files).toEqual(["d/b"]);
});

test("roots may hold globs and __env__", () => {
  using scratch = new Scratch({
    "f/b-formula/x": "b",
    "f/a-formula/x": "a",
    "f/.hidden/y": "",
    "envs/qa/x": "qa",
    x: "",
  });
  using files = open(scratch, { base: ["f/*"], __env__: ["envs/__env__"] });
  expect([textOf(files, "x"), textOf(files, "y"), textOf(files, "x", "qa")]).toEqual(["a", undefined, "qa"]);
  for (const name of ["..", "qa/../..", "*", "q?", "qa\0"]) expect(textOf(files, "x", name)).toBeUndefined();
});

test("SLS names resolve to files, and globs to names", () => {
  using scratch = new Scratch({ "r/a.sls": "\ufefffile", "r/a/init.sls": "", "r/a/b/init.sls": "b", "r/ab.txt": "" });
  using files = open(scratch, { base: ["r"] });
  expect([readSls(files, "base", "a")?.text, readSls(files, "base", "a.b")?.path]).toEqual(["file", "a/b/init.sls"]);
  expect([listSls(files, "base"), listSls(files, "base", "a.*")]).toEqual([["a", "a.b"], ["a.b"]]);
});

test.each([
  ["salt://a/b", { path: "a/b", saltenv: "base" }],
  ["salt:///a?saltenv=dev", { path: "a", saltenv: "dev" }],
  ["salt://a?env=dev", { path: "a", saltenv: "base" }],
  ["salt://|a?saltenv=dev", { path: "a?saltenv=dev", saltenv: "base" }],
  ["/a", undefined],
])("the address %s is parsed", (url, expected) => {
  expect(parseSaltUrl(url, "base")).toEqual(expected);
});

describe("confinement", () => {
  test("no path reaches a file beside the root, and none hangs or leaks a descriptor", async () => {
    using scratch = new Scratch({ "root/ok": "", "root-secret/marker": "secret", marker: "secret" });
    symlinkSync("../marker", scratch.path("root/out"));
    symlinkSync(scratch.path("root-secret"), scratch.path("root/outdir"));
    symlinkSync("loop", scratch.path("root/loop"));
    await runProcess(["mkfifo", scratch.path("root/fifo")]);
    const paths = ["../marker", "a/../../marker", scratch.path("marker"), "ok\0", "..\\marker", "%2e%2e/marker"];
    paths.push("out", "outdir/marker", "outdir/../marker", "loop", "fifo", "", ".", "..", "x".repeat(5000));
    const before = readdirSync("/proc/self/fd").length;
    {
      using files = open(scratch, { base: ["root"] });
      expect(files.find("base", paths)).toEqual(paths.map(() => undefined));
      expect(files.list("base", "")).toEqual({ files: ["ok"], folders: [], links: [["loop", "loop"]] });
      for (const prefix of ["../", "outdir/", `${scratch.root}/`, "fifo/", "\0/"]) {
        expect(files.list("base", prefix).files).toEqual([]);
      }
      const hash = hashBytes(Buffer.from("secret"));
      for (const path of paths) expect(() => files.readPiece("base", { path, hash }, 0, 10)).toThrow("changed");
    }
    expect(readdirSync("/proc/self/fd").length).toBeLessThanOrEqual(before);
  });

  test("an ignored file is hidden under every name", () => {
    using scratch = new Scratch({ "r/a.pyc": "", "r/key": "", "r/.git/config": "", "r/ok": "" });
    symlinkSync(".", scratch.path("r/self"));
    using files = open(scratch, { base: ["r"] }, { globs: ["*.pyc", "key"], regexes: [String.raw`/\.git($|/)`] });
    expect(files.find("base", ["a.pyc", "key", "./key", "self/key", ".git/config"]).filter(Boolean)).toEqual([]);
    expect(files.list("base", "")).toMatchObject({ files: ["ok"], folders: ["self"] });
  });
});

describe("symbolic links", () => {
  function view(links: (scratch: Scratch) => LinkRules) {
    using scratch = new Scratch({ "r/d/f": "", "other/g": "", "formula/h": "" });
    const texts = { file: "d/f", dir: "d", "d/up": "..", cross: "../other/g", far: "../formula" };
    for (const [name, text] of Object.entries(texts)) symlinkSync(text, scratch.path("r", name));
    using files = open(scratch, { base: ["r"], dev: ["other"] }, { links: links(scratch) });
    const found = files.find("base", ["file", "dir/f", "cross", "far/h"]).flatMap((entry) => entry?.path ?? []);
    const listing = files.list("base", "");
    return {
      found,
      files: listing.files,
      links: listing.links.map(([path]) => path),
      below: files.list("base", "d/").files,
    };
  }

  test("lead into any root, and a loop is listed but not walked", () => {
    expect(view(() => ({ mode: "follow", outside: [] }))).toEqual({
      found: ["file", "dir/f", "cross"],
      files: ["cross", "d/f", "dir/f", "file"],
      links: ["d/up", "dir", "dir/up", "file"],
      below: ["d/f"],
    });
  });

  test("lead outside only into a folder that is named", () => {
    const { found, files } = view((scratch) => ({ mode: "follow", outside: [scratch.path("formula")] }));
    expect([found.at(-1), files.includes("far/h")]).toEqual(["far/h", true]);
  });

  test("stay in their own root when they are not followed", () => {
    expect(view(() => ({ mode: "keep", outside: [] }))).toMatchObject({
      found: ["file", "dir/f"],
      files: ["d/f", "file"],
      links: ["cross", "d/up", "dir", "far", "file"],
    });
  });

  test("vanish when they are ignored", () => {
    expect(view(() => ({ mode: "ignore", outside: [] }))).toMatchObject({ found: [], files: ["d/f"], links: [] });
  });
});

describe("a snapshot", () => {
  test("keeps the tree that it began with, through a swap by symlink or by rename", () => {
    using scratch = new Scratch({ "v1/base/a": "old", "v1/dev/b": "old", "v2/base/a": "new", "v2/dev/b": "new" });
    symlinkSync("v1", scratch.path("live"));
    using files = open(scratch, { base: ["live/base"], dev: ["live/dev"] });
    const [entry] = files.find("base", ["a"]);
    renameSync(scratch.path("v1"), scratch.path("retired"));
    renameSync(scratch.path("v2"), scratch.path("v1"));
    expect([textOf(files, "a"), textOf(files, "b", "dev")]).toEqual(["old", "old"]);
    expect(files.fetch("base", entry ? [entry] : []).map((path) => readFileSync(path, "utf8"))).toEqual(["old"]);
    using next = open(scratch, { base: ["live/base"] });
    expect(textOf(next, "a")).toBe("new");
  });

  test("fails when a file is edited, or the tree removed, under it", () => {
    using scratch = new Scratch({ "r/a": "old", "r/b": "" });
    using files = open(scratch, { base: ["r"] });
    const entries = files.find("base", ["a"]).filter((entry) => entry !== undefined);
    scratch.write("r/a", "new");
    expect(() => textOf(files, "a")).toThrow("'a' in environment 'base' changed");
    expect(() => files.fetch("base", entries)).toThrow("changed");
    rmSync(scratch.path("r"), { recursive: true });
    mkdirSync(scratch.path("r"));
    expect(() => files.find("base", ["b"])).toThrow("changed");
  });
});

test("hashes are remembered by stat, for settled files only, and the oldest is forgotten", () => {
  using scratch = new Scratch({ a: "a", b: "b" });
  using a = Handle.open(scratch.path("a")) as Handle;
  using b = Handle.open(scratch.path("b")) as Handle;
  // Given one file's stat and the other's content, only a cache that reads again sees the difference.
  const remembers = (cache: HashCache, between = () => "") => {
    const first = cache.hashOf(a, a.stat());
    between();
    return cache.hashOf(b, a.stat()) === first;
  };
  const later = () => Date.now() + 60_000;
  const small = new HashCache(1, later);
  expect(remembers(new HashCache(10, later))).toBe(true);
  expect(remembers(new HashCache(10, () => Number(a.stat().ctimeMs)))).toBe(false);
  expect(remembers(small, () => small.hashOf(b, b.stat()))).toBe(false);
});
