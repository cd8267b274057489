import { expect, test } from "bun:test";
import { compareDebian, compareRpm } from "../../src/modules/pkg/versions.ts";
import { seededRandom } from "../support/random.ts";
import { ScratchMinion } from "./scratch-minion.ts";

test.skipIf(!Bun.which("dpkg"))("Debian versions sort as dpkg sorts them (needs dpkg)", () => {
  const random = seededRandom(1);
  const tail = () =>
    Array.from({ length: random.below(4) }, () => random.pick(["0", "1", "10", ".", "~", "+", "a", "Z"])).join("");
  const version = () => `${random.pick(["", "", "1:"])}1${tail()}${random.chance(0.4) ? `-1${tail()}` : ""}`;
  const sorted = Array.from({ length: 150 }, version).sort(compareDebian);
  const disagreements = sorted.slice(1).filter((later, index) => {
    const earlier = sorted[index] as string;
    return !Bun.spawnSync(["dpkg", "--compare-versions", earlier, compareDebian(earlier, later) ? "lt" : "eq", later])
      .success;
  });
  expect(disagreements).toEqual([]);
});

test("rpm versions sort by epoch, segments, tilde and caret", () => {
  const ascending = ["1.0~rc1", "1.0", "1.0^git1", "1.0a", "1.0.1", "1.9", "1.10-1.el9", "1.10-2.el9", "1:0.1"];
  for (const [i, a] of ascending.entries()) {
    expect(ascending.map((b) => compareRpm(a, b))).toEqual(ascending.map((_, j) => Math.sign(i - j)));
  }
  expect([compareRpm("1.01_2", "1.1.2"), compareRpm("1.0", "1.0-5")]).toEqual([0, 0]);
});

test("users and groups are read from another system's files", () => {
  using scratch = new ScratchMinion();
  scratch.write("etc/passwd", "ann:x:1000:1000:Ann Lee,12,,555:/home/ann:/bin/sh\n");
  scratch.write("etc/group", "staff:x:50:bob,ann\nann:x:1000:\n");
  const { root } = scratch;
  expect(scratch.call("user.info", ["ann", root])).toMatchObject({
    uid: 1000,
    groups: ["ann", "staff"],
    fullname: "Ann Lee",
    homephone: "555",
  });
  expect(scratch.call("group.info", ["staff", root])).toEqual({
    name: "staff",
    passwd: "x",
    gid: 50,
    members: ["bob", "ann"],
  });
  expect([scratch.call("user.list_users", [root]), scratch.call("user.info", ["root", root])]).toEqual([["ann"], {}]);
});

test("sys describes every declaration, and selects by module, name or glob", () => {
  using scratch = new ScratchMinion();
  expect(Object.keys(scratch.call("sys.doc") as object)).toEqual(scratch.context.registry.functionNames());
  expect(Object.keys(scratch.call("sys.state_doc") as object)).toEqual(scratch.context.registry.stateNames());
  expect(scratch.call("sys.list_functions", ["test.p?ng", "cmd.run", "nothing"])).toEqual(["cmd.run", "test.ping"]);
  expect(scratch.call("sys.list_state_modules", ["cmd", "fil*"])).toEqual(["cmd", "file"]);
  expect(scratch.call("sys.doc", ["test.retcode"])).toEqual({
    "test.retcode": expect.stringMatching(/code \(default 42\)\n.*\n\nExample:\n {4}saltbox run '\*' test.retcode\n$/),
  });
});
