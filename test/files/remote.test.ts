// A minion's view of the master's files: round trips, the cache, and requests that must be refused.
import { describe, expect, test } from "bun:test";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { BlobCache } from "../../src/files/blob-cache.ts";
import { hashBytes } from "../../src/files/hash.ts";
import { readSource } from "../../src/files/read.ts";
import { RemoteSource } from "../../src/files/remote.ts";
import { addon } from "../../src/host/native/load.ts";
import { dict, type Value } from "../../src/value/value.ts";
import { Scratch } from "../support/binary.ts";
import { TestMaster } from "./master.ts";

/** What `file.recurse` does, in a new snapshot. */
function fetchAll(master: TestMaster, scratch: Scratch, prefix = ""): string[] {
  const files = new RemoteSource(master, scratch.path("cache"));
  const entries = files.find("base", files.list("base", prefix).files).filter((entry) => entry !== undefined);
  return files.fetch("base", entries);
}

test("1,000 files take three round trips, and unchanged they take two and move no content", () => {
  const names = Array.from({ length: 1000 }, (_, index) => String(index).padStart(4, "0"));
  using scratch = new Scratch(Object.fromEntries(names.map((name) => [`salt/d/${name}`, name.repeat(100)])));
  const master = new TestMaster(scratch);
  const paths = fetchAll(master, scratch, "d/");
  expect(paths.map((path) => readFileSync(path, "utf8").slice(0, 4))).toEqual(names);
  expect(master.operations.splice(0)).toEqual(["files.list", "files.find", "files.read"]);
  expect(fetchAll(master, scratch, "d/")).toEqual(paths);
  expect(master.operations).toEqual(["files.list", "files.find"]);
  expect([scratch.path("cache"), paths[0] ?? ""].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("small files are split over replies, and a spoilt copy is fetched again", () => {
  const part = (letter: string) => letter.repeat(limits.fileBatchBytes * 0.4 + 0.6);
  using scratch = new Scratch({ "salt/a": part("a"), "salt/b": part("b"), "salt/c": part("c"), "salt/empty": "" });
  const master = new TestMaster(scratch);
  const [a = ""] = fetchAll(master, scratch);
  expect(master.operations.filter((operation) => operation === "files.read")).toHaveLength(2);
  scratch.write(a.slice(scratch.root.length), "spoilt");
  expect(fetchAll(master, scratch).map((path) => readFileSync(path, "utf8"))).toEqual([
    ...["a", "b", "c"].map(part),
    "",
  ]);
});

test("fetching ahead brings only absent files, and a spoilt copy is replaced when it is used", () => {
  using scratch = new Scratch({ "salt/kept": "kept", "salt/new": "new" });
  const master = new TestMaster(scratch);
  const [kept = ""] = fetchAll(master, scratch, "kept");
  scratch.write(kept.slice(scratch.root.length), "spoilt");
  const files = new RemoteSource(master, scratch.path("cache"));
  files.prefetch("base", files.find("base", ["kept", "new"]));
  master.operations.length = 0;
  expect([readSource(files, "base", "new")?.text, master.operations]).toEqual(["new", []]);
  expect([readSource(files, "base", "kept")?.text, master.operations]).toEqual(["kept", ["files.read"]]);
});

test("a path is resolved once, and an edit after that is a clear failure", () => {
  using scratch = new Scratch({ "salt/read": "old", "salt/found": "old" });
  const files = new RemoteSource(new TestMaster(scratch), scratch.path("cache"));
  readSource(files, "base", "read");
  files.find("base", ["found", "absent"]);
  for (const name of ["read", "found", "absent"]) scratch.write(`salt/${name}`, "new");
  expect([readSource(files, "base", "read")?.text, readSource(files, "base", "absent")]).toEqual(["old", undefined]);
  scratch.write("salt/found", "newer");
  const other = new RemoteSource(new TestMaster(scratch), scratch.path("other-cache"));
  other.find("base", ["found"]);
  scratch.write("salt/found", "newest");
  expect(() => readSource(other, "base", "found")).toThrow("'found' in environment 'base' changed on the file server");
});

describe("a large file", () => {
  const content = Uint8Array.from({ length: limits.fileBatchBytes * 3.5 }, (_, index) => index % 251);
  const hash = hashBytes(content);
  const fetchedHash = (master: TestMaster, scratch: Scratch) =>
    hashBytes(readFileSync(fetchAll(master, scratch)[0] ?? ""));

  test("resumes where an outage stopped it", () => {
    using scratch = new Scratch({ "salt/big": content });
    const master = new TestMaster(scratch);
    master.intercept = (_, request) => {
      if (request.get("offset") === 2 * limits.fileBatchBytes) throw new Error("master lost");
    };
    expect(() => fetchAll(master, scratch)).toThrow("master lost");
    const offsets: (Value | undefined)[] = [];
    master.intercept = (operation, request) => operation === "files.read" && offsets.push(request.get("offset"));
    expect(fetchedHash(master, scratch)).toBe(hash);
    expect(offsets).toEqual([2 * limits.fileBatchBytes, 3 * limits.fileBatchBytes]);
    expect(readdirSync(scratch.path("cache"))).toEqual([hash]);
  });

  test("starts again if what was kept is wrong", () => {
    using scratch = new Scratch({ "salt/big": content, [`cache/${hash}.part`]: "rubbish" });
    expect(fetchedHash(new TestMaster(scratch), scratch)).toBe(hash);
  });

  test("leaves alone the partial copy that another job holds", () => {
    using scratch = new Scratch({ "salt/big": content, [`cache/${hash}.part`]: "theirs" });
    const held = openSync(scratch.path(`cache/${hash}.part`), "r");
    expect(addon().tryLock(held)).toBe(true);
    expect(fetchedHash(new TestMaster(scratch), scratch)).toBe(hash);
    expect(readFileSync(held, "utf8")).toBe("theirs");
    closeSync(held);
  });
});

test("the cache drops the least recently used, but nothing that a job may still need", () => {
  using scratch = new Scratch();
  for (const [name, hours] of Object.entries({ expired: 100, old: 5, newer: 3, busy: 0 })) {
    const time = new Date(Date.now() - hours * 3_600_000);
    utimesSync(scratch.write(name, "0123456789"), time, time);
  }
  const keptWith = (fileCacheBytesMax: number) => {
    new BlobCache(scratch.root, { ...limits, fileCacheBytesMax, fileCacheIdleMsMax: 50 * 3_600_000 }).makeRoom(5);
    return readdirSync(scratch.root).sort();
  };
  expect([keptWith(100), keptWith(25), keptWith(1)]).toEqual([["busy", "newer", "old"], ["busy", "newer"], ["busy"]]);
});

describe("the master", () => {
  test.each<[string, Record<string, Value>, string]>([
    ["files.find", { paths: ["a"] }, "'saltenv' is required"],
    ["files.find", { saltenv: "base", paths: [7] }, "'paths' must be a list"],
    ["files.find", { saltenv: "base", paths: Array(limits.filePathsMax + 1).fill("a") }, "at most"],
    ["files.list", { saltenv: "base", prefix: "x".repeat(limits.pathLengthMax + 1) }, "at most"],
    ["files.read", { saltenv: "base", files: [["a", "../b"]] }, "pairs of path and hash"],
    ["files.read", { saltenv: "base", files: [], offset: -1 }, "'offset' must be"],
    ["pillar.compile", { id: "db1" }, "There is no argument 'id'"],
    ["pillar.compile", { ext: [dict({ cmd_yaml: "id" })] }, "There is no argument 'ext'"],
  ])("refuses a malformed %s (%#)", (operation, request, message) => {
    using scratch = new Scratch();
    expect(() => new TestMaster(scratch).request(operation, dict(request))).toThrow(message);
  });

  test("sends at most one batch of content, however much is asked for", () => {
    const content = Buffer.alloc(limits.fileBatchBytes - 1);
    using scratch = new Scratch({ "salt/a": content });
    const master = new TestMaster(scratch);
    master.request("files.read", dict({ saltenv: "base", files: Array(20).fill(["a", hashBytes(content)]) }));
    expect(master.replyBytes).toBeLessThan(limits.fileBatchBytes + 100);
  });

  test("says once how to serve a link that leads out of the roots", () => {
    using scratch = new Scratch({ "formula/init.sls": "" });
    mkdirSync(scratch.path("salt"));
    symlinkSync("../formula", scratch.path("salt/app"));
    const strict = new TestMaster(scratch);
    expect([fetchAll(strict, scratch), fetchAll(strict, scratch)]).toEqual([[], []]);
    expect(strict.logged).toEqual([expect.stringContaining("fileserver_link_folders")]);
    expect(fetchAll(new TestMaster(scratch, "fileserver_link_folders: [@/formula]"), scratch)).toHaveLength(1);
  });

  test("gives a state run its settings and labels, and no other setting", () => {
    using scratch = new Scratch();
    const master = new TestMaster(scratch, "{state_top: main.sls, api_password: secret}");
    master.minion.labels.set("role", "db");
    const reply = Bun.inspect(master.request("config.state"));
    expect([reply.includes("main.sls"), reply.includes('"role": "db"'), reply.includes("secret")]).toEqual([
      true,
      true,
      false,
    ]);
  });
});
