import { expect, test } from "bun:test";
import { chmodSync, chownSync, closeSync, lstatSync, openSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { writeAtomically } from "../../src/host/atomic-file.ts";
import { setPermissions } from "../../src/host/permissions.ts";
import { ScratchMinion } from "../modules/scratch-minion.ts";
import { isRoot } from "../support/binary.ts";

const modeOf = (path: string) => lstatSync(path).mode & 0o7777;

test("a reader of the old file keeps the old content, and the mode stays", () => {
  using scratch = new ScratchMinion();
  const path = scratch.write("work/file", "old", 0o640);
  const reader = openSync(path, "r");
  writeAtomically(path, "new");
  expect([readFileSync(reader, "utf8"), readFileSync(path, "utf8"), modeOf(path)]).toEqual(["old", "new", 0o640]);
  closeSync(reader);
});

test("a write that fails leaves the old file and no temporary one", () => {
  using scratch = new ScratchMinion();
  const path = scratch.write("work/file", "old");
  expect(() => writeAtomically(path, { copyOf: scratch.path("missing") })).toThrow("ENOENT");
  expect([readdirSync(scratch.path("work")), readFileSync(path, "utf8")]).toEqual([["file"], "old"]);
});

test("copies a file of many pieces, under the longest name", () => {
  using scratch = new ScratchMinion();
  const content = Buffer.alloc(1_000_003, "0123456");
  const path = scratch.path(`work/${"n".repeat(255)}`);
  writeAtomically(path, { copyOf: scratch.write("source", content) }, { mode: 0o400 });
  expect([content.equals(readFileSync(path)), modeOf(path)]).toEqual([true, 0o400]);
});

test("neither a write nor a change of mode goes through a link", () => {
  using scratch = new ScratchMinion();
  const [target, link] = [scratch.write("work/target", "kept", 0o600), scratch.path("work/link")];
  symlinkSync(target, link);
  setPermissions(link, { mode: 0o666 });
  writeAtomically(link, "new");
  expect([readFileSync(target, "utf8"), modeOf(target), lstatSync(link).isFile()]).toEqual(["kept", 0o600, true]);
});

test.skipIf(!isRoot)("keeps the owner and the set-ID bits (needs root)", () => {
  using scratch = new ScratchMinion();
  const path = scratch.write("work/tool", "old");
  chownSync(path, 4242, 4343);
  chmodSync(path, 0o6750);
  writeAtomically(path, "new");
  expect(lstatSync(path)).toMatchObject({ uid: 4242, gid: 4343, mode: 0o106750 });
});

const canMount = isRoot && Bun.which("unshare") !== null && Bun.spawnSync(["unshare", "--mount", "true"]).success;

test.skipIf(!canMount)("rewrites a file that is a mount point (needs a mount namespace)", () => {
  using scratch = new ScratchMinion();
  const [mounted, point] = [scratch.write("mounted", "old"), scratch.write("work/point", "")];
  const write = `require("${import.meta.dir}/../../src/host/atomic-file.ts").writeAtomically("${point}", "new")`;
  Bun.spawnSync([
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount --bind "$0" "$1" && "$2" -e "$3"',
    mounted,
    point,
    process.execPath,
    write,
  ]);
  expect([readFileSync(mounted, "utf8"), readdirSync(scratch.path("work"))]).toEqual(["new", ["point"]]);
});
