import { describe, expect, test } from "bun:test";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { applySteps } from "../../src/declare/steps.ts";
import { RemoteSource } from "../../src/files/remote.ts";
import { readAcl } from "../../src/host/acl.ts";
import { addon } from "../../src/host/native/load.ts";
import { dict } from "../../src/value/value.ts";
import { saltbox } from "../support/binary.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion, toDict } from "./scratch-minion.ts";

const ODD_NAME = "-a; $(touch marker)\nb";
const modeOf = (path: string) => lstatSync(path).mode & 0o7777;
const namesIn = (folder: string) => readdirSync(folder, { recursive: true }).sort();
const newFile = (mode = "0644") => ({ diff: "New file", mode });

function prepare(scratch: ScratchMinion, state: string, args: object, files = scratch.context.files) {
  const own = { id: "one", sls: undefined, saltenv: "base", triggered: false, triggers: [], required: [], notes: [] };
  return scratch.context.registry.findState(state).prepare(toDict(args), { ...scratch.context, ...own, files });
}

describe("file.recurse", () => {
  test("converges on a new tree, and then on an edited one", () => {
    using scratch = new ScratchMinion();
    scratch.write(`salt/tree/${ODD_NAME}`, "one\n", 0o750);
    const name = scratch.path("work/new/site");
    const args = { name, source: "salt://tree", file_mode: "keep", dir_mode: 750 };
    expectConvergence(scratch, "file.recurse", args, { reported: { [`${name}/${ODD_NAME}`]: newFile("0750") } });
    expect(modeOf(name)).toBe(0o750);
    scratch.write(`work/new/site/${ODD_NAME}`, "two\n");
    expectConvergence(scratch, "file.recurse", args);
  });

  test("writes nothing through a link that leaves the tree, and follows one that stays", () => {
    using scratch = new ScratchMinion();
    for (const path of ["file", "sub/file", "inner"]) scratch.write(`salt/tree/${path}`, "new");
    const outside = scratch.write("work/outside/file", "kept");
    scratch.write("work/site/real", "old");
    symlinkSync(outside, scratch.path("work/site/file"));
    symlinkSync("../outside", scratch.path("work/site/sub"));
    symlinkSync("real", scratch.path("work/site/inner"));
    const args = { name: scratch.path("work/site"), source: "salt://tree" };
    expectRefusal(scratch, "file.recurse", args, "is a link");
    expect(scratch.state("file.recurse", { ...args, clean: true }).result).toBe(true);
    const contents = ["outside/file", "site/file", "site/sub/file", "site/real"].map((path) =>
      readFileSync(scratch.path("work", path), "utf8"),
    );
    expect(contents).toEqual(["kept", "new", "new", "new"]);
  });

  test("takes two requests for 1,000 unchanged files", () => {
    using scratch = new ScratchMinion();
    const files = Array.from({ length: 1000 }, (_, index) => `tree/${index % 10}/${index}`);
    for (const path of files) scratch.write(`work/${path}`, "same");
    const entry = [Bun.CryptoHasher.hash("sha256", "same", "hex"), 4, 0o644];
    const requests: string[] = [];
    const request = (operation, argument) => {
      requests.push(operation);
      return operation === "files.list"
        ? dict({ files, folders: [], links: [] })
        : argument.get("paths").map(() => entry);
    };
    const remote = new RemoteSource({ request }, scratch.path("cache"));
    const plan = prepare(scratch, "file.recurse", { name: scratch.path("work/tree"), source: "salt://tree" }, remote);
    expect([plan.kind, ...requests]).toEqual(["unchanged", "files.list", "files.find"]);
  });
});

test.each([
  ["file.recurse", { source: "salt://tree" }],
  ["file.directory", { recurse: ["mode"], file_mode: 600 }],
  ["file.tidied", {}],
  ["acl.present", { acl_type: "user", acl_name: "4242", perms: "rw", recurse: true }],
])("%s stops at a folder that became a link after it was observed", (state, args) => {
  using scratch = new ScratchMinion();
  for (const path of ["salt/tree/sub/file", "work/tree/sub/file", "work/outside/file"]) scratch.write(path, path);
  const plan = prepare(scratch, state, { name: scratch.path("work/tree"), ...args });
  renameSync(scratch.path("work/tree/sub"), scratch.path("work/moved"));
  symlinkSync("../outside", scratch.path("work/tree/sub"));
  const outside = () => scratch.snapshot().filter((line) => line.includes("/outside"));
  const before = outside();
  expect(() => applySteps(plan.steps, scratch.context)).toThrow(/replaced by a link|Cannot set the ACL/);
  expect(outside()).toEqual(before);
});

test.each([false, true])("clean spares what is required or excluded, with its folders (parallel: %p)", (parallel) => {
  using scratch = new ScratchMinion();
  for (const path of ["a/managed", "a/stray", "b/x.keep", "c/stray", "../outside/file"])
    scratch.write(`work/conf/${path}`, "");
  symlinkSync("../outside", scratch.path("work/conf/link"));
  const name = scratch.path("work/conf");
  const states = {
    one: { "file.managed": [{ name: `${name}/a/managed` }, { require_in: [{ file: "all" }] }] },
    all: { "file.directory": [{ name }, { clean: true }, { exclude_pat: "*.keep" }, { parallel }] },
  };
  scratch.write("salt/main.sls", JSON.stringify(states));
  scratch.write(
    "etc/minion",
    JSON.stringify({ root_dir: scratch.path("var"), file_roots: { base: [scratch.path("salt")] } }),
  );
  expect(
    Bun.spawnSync([...saltbox, "call", "--local", "-c", scratch.path("etc"), "state.apply", "main"]).exitCode,
  ).toBe(0);
  expect(namesIn(scratch.path("work"))).toEqual([
    "conf",
    "conf/a",
    "conf/a/managed",
    "conf/b",
    "conf/b/x.keep",
    "outside",
    "outside/file",
  ]);
});

test("a replaced file keeps its ACL and extended attributes, and takes none from its folder", () => {
  using scratch = new ScratchMinion();
  const [listed, plain] = [scratch.write("work/listed", "old"), scratch.write("work/plain", "old")];
  addon().setXattr(listed, "user.origin", Buffer.from("here"));
  scratch.call("acl.modfacl", ["user", "4242", "rw", listed]);
  scratch.call("acl.modfacl", ["d:user", "4343", "rwx", scratch.path("work")]);
  for (const name of [listed, plain]) expectConvergence(scratch, "file.managed", { name, contents: "new", mode: 640 });
  expect(addon().getXattr(listed, "user.origin")?.toString()).toBe("here");
  expect(readAcl(listed, "access").filter(({ id }) => id)).toEqual([{ class: "user", id: 4242, permissions: 6 }]);
  expect([modeOf(listed), readAcl(plain, "access")]).toEqual([0o640, []]);
});

test("file.managed keeps the flags of chattr across new content", () => {
  using scratch = new ScratchMinion();
  const name = scratch.write(`work/${ODD_NAME}`, "old");
  expectConvergence(scratch, "file.managed", { name, attrs: "d" });
  expectConvergence(scratch, "file.managed", { name, attrs: "d", contents: "new" });
  expect(scratch.call("file.lsattr", [name])[name]).toContain("d");
});

test("file.symlink converges, and moves a directory only when told to", () => {
  using scratch = new ScratchMinion();
  const name = scratch.path("work/folder");
  scratch.write("work/folder/file", "");
  expectRefusal(scratch, "file.symlink", { name, target: "x" }, "force: True");
  expectConvergence(scratch, "file.symlink", { name, target: "x", backupname: "old" }, { reported: { new: name } });
  expectConvergence(scratch, "file.symlink", { name, target: ODD_NAME }, { reported: { new: name } });
  expect([readlinkSync(name), existsSync(scratch.path("work/old/file"))]).toEqual([ODD_NAME, true]);
});

test("file.hardlink converges", () => {
  using scratch = new ScratchMinion();
  const target = scratch.write("work/file", "");
  expectConvergence(scratch, "file.hardlink", { name: scratch.path("work/new/link"), target, makedirs: true });
  expectRefusal(scratch, "file.hardlink", { name: scratch.write("work/other", ""), target }, "force: True");
  expect(lstatSync(target).nlink).toBe(2);
});

test("file.copy and file.rename converge, and never destroy their source", () => {
  using scratch = new ScratchMinion();
  const [source, copy, moved] = ["tree", "copy", "moved"].map((name) => scratch.path("work", name));
  scratch.write("work/tree/sub/file", "", 0o600);
  symlinkSync("/nowhere", `${source}/link`);
  expectConvergence(scratch, "file.copy", { name: copy, source }, { reported: { [copy]: source } });
  expectConvergence(scratch, "file.rename", { name: moved, source: copy }, { reported: { [moved]: copy } });
  expect([modeOf(`${moved}/sub/file`), readlinkSync(`${moved}/link`)]).toEqual([0o600, "/nowhere"]);
  for (const state of ["file.copy", "file.rename"]) {
    expectRefusal(scratch, state, { name: source, source: `${source}/sub`, force: true }, "one holds the other");
  }
});

test("file.mknod converges on a pipe", () => {
  using scratch = new ScratchMinion();
  const name = scratch.path("work/pipe");
  expectConvergence(scratch, "file.mknod", { name, ntype: "p" }, { reported: { new: `Fifo pipe ${name} created.` } });
  expectConvergence(scratch, "file.mknod", { name, ntype: "p", mode: 660 });
  expectRefusal(scratch, "file.mknod", { name, ntype: "c" }, "is a pipe");
});

test("file.tidied converges, and goes by age", () => {
  using scratch = new ScratchMinion();
  const [old] = ["old", "young"].map((name) => scratch.write(`work/logs/${name}`, ""));
  utimesSync(old, 1000, 1000);
  const args = { name: scratch.path("work"), age: 7, age_size_only: "age", time_comparison: "mtime" };
  expect(expectConvergence(scratch, "file.tidied", args).changes).toEqual({ removed: [old] });
});

test("file.cached and file.not_cached converge", () => {
  using scratch = new ScratchMinion();
  scratch.write("salt/file", "x");
  const name = "salt://file";
  const observe = () => scratch.call("cp.is_cached", [name]);
  const hash = { old: null, new: Bun.CryptoHasher.hash("sha256", "x", "hex") };
  expectRefusal(scratch, "file.cached", { name, source_hash: "0".repeat(64) }, "source_hash asks for");
  expectConvergence(scratch, "file.cached", { name }, { observe, reported: { hash } });
  expectConvergence(scratch, "file.not_cached", { name }, { observe });
});

test("file.exists and file.missing only judge", () => {
  using scratch = new ScratchMinion();
  expectRefusal(scratch, "file.exists", { name: scratch.path("work/none") }, "does not exist");
  expectRefusal(scratch, "file.missing", { name: scratch.path("work") }, "exists");
});

test("the functions make, move and remove paths", () => {
  using scratch = new ScratchMinion();
  const at = (name: string) => scratch.path("work", name);
  scratch.call("file.mkdir", [at("a/b")], { mode: 700 });
  scratch.call("file.touch", [at("a/b/x.log")]);
  scratch.call("file.copy", [at("a"), at("c")], { recurse: true });
  scratch.call("file.move", [at("c"), at("a")]);
  expect(scratch.call("file.set_mode", [at("a/c/b/x.log"), "0600"])).toBe("0600");
  expect(scratch.call("file.find", [at("a/b")], { name: "*.log", delete: "f" })).toEqual([at("a/b/x.log")]);
  expect([scratch.call("file.rmdir", [at("a/b")]), scratch.call("file.rmdir", [at("a")])]).toEqual([true, false]);
  expect(namesIn(at("a"))).toEqual(["c", "c/b", "c/b/x.log"]);
  expect(() => scratch.call("file.copy", [at("a/c"), at("a")], { recurse: true, remove_existing: true })).toThrow(
    "destroy",
  );
  mkdirSync(Buffer.concat([Buffer.from(at("a/not-utf8-")), Buffer.of(0xff)]));
  expect([scratch.call("file.remove", [at("a")]), scratch.call("file.remove", [at("a")])]).toEqual([true, false]);
  expect(scratch.call("file.statvfs", [at("")])).toMatchObject({ f_namemax: 255 });
});
