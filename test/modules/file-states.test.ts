import { describe, expect, test } from "bun:test";
import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { bind } from "../../src/declare/bind.ts";
import { describeDifference } from "../../src/modules/file/diff.ts";
import { type Found, planManaged } from "../../src/modules/file/managed.ts";
import { managedArgs } from "../../src/modules/file/managed-arguments.ts";
import { absent } from "../../src/modules/file/simple-states.ts";
import { isRoot } from "../support/binary.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion, toDict } from "./scratch-minion.ts";

const modeOf = (path: string) => lstatSync(path).mode & 0o7777;

describe("file.managed decides", () => {
  const file = { path: "/a/f", kind: "file", mode: 0o644, uid: 0, gid: 0, size: 1, modifiedMs: 0 } as const;
  const update = { content: "x", diff: "a diff" };
  const nobody = { user: undefined, group: undefined, uid: undefined, gid: undefined };
  const rows: [string, object, Partial<Found>, string][] = [
    ["nothing to do", {}, { entry: file }, "unchanged"],
    ["a wrong mode", {}, { entry: file, mode: 0o600 }, "permit"],
    ["a wrong owner", {}, { entry: file, owner: { ...nobody, user: "app", uid: 7 } }, "permit"],
    ["wrong content", {}, { entry: file, update }, "write"],
    ["checked and backed up", { check_cmd: "lint" }, { entry: file, update, keepsBackup: true }, "check backup write"],
    ["no file", {}, { update }, "write"],
    ["no file, and none wanted", { create: false }, {}, "unchanged"],
    ["no folder", {}, { update, missingFolders: ["/a"] }, "blocked"],
    [
      "no folder, with makedirs",
      { makedirs: true, check_cmd: "lint" },
      { update, missingFolders: ["/a"] },
      "check mkdir write",
    ],
    ["no such user", {}, { entry: file, owner: { ...nobody, user: "app" } }, "blocked"],
    ["a directory", {}, { entry: { ...file, kind: "directory" } }, "refused"],
    ["a device", {}, { entry: { ...file, kind: "block device" } }, "refused"],
  ];
  test.each(rows)("%s", (_, args, found, expected) => {
    const defaults = { uid: 0, gid: 0, mode: 0o644 };
    const usual = {
      path: "/a/f",
      entry: undefined,
      missingFolders: [],
      owner: nobody,
      mode: undefined,
      defaults,
      keepsBackup: false,
      update: undefined,
    };
    const plan = planManaged(bind(managedArgs, [], toDict({ name: "/a/f", contents: "x", ...args })), {
      ...usual,
      ...found,
    });
    expect(plan.kind === "change" ? plan.steps.map(({ op }) => op).join(" ") : plan.kind).toBe(expected);
  });
});

describe("file.managed converges", () => {
  test("on new content and a new mode, with a backup", () => {
    using scratch = new ScratchMinion();
    const name = scratch.write("work/file", "old\n");
    const { changes } = expectConvergence(scratch, "file.managed", {
      name,
      contents: "new",
      mode: 600,
      backup: "minion",
    });
    expect(changes).toEqual({ diff: "--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n", mode: "0600" });
    const backups = `${scratch.context.config.cachedir}/file_backup${scratch.path("work")}`;
    expect(readdirSync(backups).map((copy) => readFileSync(`${backups}/${copy}`, "utf8"))).toEqual(["old\n"]);
  });

  test("on a new file in new folders", () => {
    using scratch = new ScratchMinion();
    scratch.write("salt/tool", "echo", 0o750);
    const args = {
      name: scratch.path("work/a/b/tool"),
      source: ["salt://none", "salt://tool"],
      mode: "keep",
      makedirs: true,
    };
    expectConvergence(scratch, "file.managed", args, { reported: { diff: "New file", mode: "0750" } });
    expect([modeOf(scratch.path("work/a")), modeOf(args.name)]).toEqual([0o750, 0o750]);
  });

  test("through a link that leads nowhere yet", () => {
    using scratch = new ScratchMinion();
    const name = scratch.path("work/link");
    symlinkSync("target", name);
    expectConvergence(scratch, "file.managed", { name, contents: "x" }, { reported: { diff: "New file" } });
    expect([lstatSync(name).isSymbolicLink(), readFileSync(scratch.path("work/target"), "utf8")]).toEqual([
      true,
      "x\n",
    ]);
  });

  test("in place of a link whose target has the content", () => {
    using scratch = new ScratchMinion();
    const name = scratch.path("work/link");
    symlinkSync(scratch.write("work/target", "x\n"), name);
    expectConvergence(scratch, "file.managed", { name, contents: "x", follow_symlinks: false });
    expect(lstatSync(name).isFile()).toBe(true);
  });

  test("in another encoding", () => {
    using scratch = new ScratchMinion();
    const name = scratch.write("work/file", "");
    expectConvergence(scratch, "file.managed", {
      name,
      contents: "€ ☕",
      encoding: "cp1252",
      encoding_errors: "xmlcharrefreplace",
    });
    expect(readFileSync(name, "latin1")).toBe("\x80 &#9749;\n");
  });

  test.skipIf(!isRoot)("on an owner that has no name, keeping the set-ID bit (needs root)", () => {
    using scratch = new ScratchMinion();
    const name = scratch.write("work/tool", "", 0o4755);
    expect(expectConvergence(scratch, "file.managed", { name, user: 4242 }).changes).toEqual({ user: 4242 });
    expect(modeOf(name)).toBe(0o4755);
  });
});

test.each([
  [{ contents: "x", source: "salt://x" }, "only one of source and contents"],
  [{ contents: "x", mode: "keep" }, "needs a source"],
  [{ contents: "x", mode: 999 }, "octal"],
  [{ contents: "☕", encoding: "latin-1" }, "U+2615"],
  [{ contents: "x", check_cmd: "echo bad syntax; false" }, "bad syntax"],
  [{ contents: "x", attrs: "i;" }, "some of the letters"],
  [{ contents_pillar: "no:key" }, "'no:key'"],
  [{ source: "salt://missing" }, "salt://missing"],
  [{ source: "relative/path" }, "must start with"],
  [{ source: "/etc/passwd", source_hash: "0".repeat(64) }, "source_hash asks for"],
  [{ source: "/dev/zero" }, "character device"],
])("file.managed refuses %j", (args, cause) => {
  using scratch = new ScratchMinion();
  expectRefusal(scratch, "file.managed", { name: scratch.write("work/file", "old"), ...args }, cause);
});

test("a template sees undeclared arguments, and a misspelt one still draws a warning", () => {
  using scratch = new ScratchMinion();
  scratch.write("salt/conf", "{{ listen_port }} {{ mode }}");
  const name = scratch.path("work/conf");
  const args = { name, source: "salt://conf", template: "jinja", mode: 640, listen_port: 80, makedir: true };
  expect(scratch.state("file.managed", args).warnings).toEqual([expect.stringContaining("Did you mean 'makedirs'?")]);
  expect(readFileSync(name, "utf8")).toBe("80 0640");
});

test("False switches an argument off", () => {
  using scratch = new ScratchMinion();
  const off = { source: false, template: false, user: false, check_cmd: false, backup: false };
  expectConvergence(scratch, "file.managed", { name: scratch.write("work/file", ""), contents: "{{ x }}", ...off });
});

test("a diff treats every line as text, and is left out for a very large file", () => {
  expect(describeDifference("a\nconstructor", "b\n__proto__")).toBe(
    "--- \n+++ \n@@ -1,2 +1,2 @@\n-a\n-constructor+b\n+__proto__",
  );
  expect(describeDifference("a\n", "b\n".repeat(limits.diffLinesMax))).toContain("too large");
});

test("file.absent converges, and leaves what a link leads to", () => {
  using scratch = new ScratchMinion();
  scratch.write("work/kept/file", "");
  scratch.write("work/tree/sub/file", "");
  for (const link of ["work/tree/link", "work/link"]) symlinkSync(scratch.path("work/kept"), scratch.path(link));
  expectConvergence(scratch, "file.absent", { name: scratch.path("work/tree") });
  expectConvergence(scratch, "file.absent", { name: `${scratch.path("work/link")}/` });
  expect(readdirSync(scratch.path("work"), { recursive: true })).toEqual(["kept", "kept/file"]);
});

test.each(["/", "//", "/.", "/etc/.."])("file.absent plans no removal of %s", (name) => {
  using scratch = new ScratchMinion();
  const context = {
    ...scratch.context,
    id: name,
    sls: undefined,
    saltenv: "base",
    triggered: false,
    triggers: [],
    notes: [],
    required: [],
  };
  expect(absent.prepare(toDict({ name }), context).kind).toBe("refused");
});

test("file.touch converges when both times are given", () => {
  using scratch = new ScratchMinion();
  const name = scratch.path("work/new/stamp");
  expectConvergence(scratch, "file.touch", { name, atime: 1000, mtime: 2000, makedirs: true });
  expect(lstatSync(name).mtimeMs).toBe(2_000_000);
});

test("file.directory converges, and does not recurse through a link", () => {
  using scratch = new ScratchMinion();
  const name = scratch.path("work/new/folder");
  expectConvergence(scratch, "file.directory", { name, mode: 750, makedirs: true });
  const [inside, outside] = [scratch.write("work/new/folder/file", ""), scratch.write("work/outside/file", "")];
  mkdirSync(`${name}/sub`, 0o700);
  symlinkSync(scratch.path("work/outside"), `${name}/link`);
  const reported = { [inside]: { mode: "0600" }, [`${name}/sub`]: { mode: "0750" }, mode: "0750" };
  const args = { name, dir_mode: 750, file_mode: 600, recurse: ["mode"] };
  expectConvergence(scratch, "file.directory", args, { reported });
  expect([inside, `${name}/sub`, outside].map(modeOf)).toEqual([0o600, 0o750, 0o644]);
});
