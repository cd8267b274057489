// Users, passwords and groups, against the real shadow suite.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { startRoot, titled } from "./image.ts";

const REDACTED = "XXX-REDACTED-XXX";
const HASH = "$6$salt$marker";

describe.skipIf(Boolean(rootObstacle))(titled("users and groups"), () => {
  let host: ThrowawayRoot;
  beforeAll(async () => {
    host = await startRoot();
  }, ROOT_START_MS);
  afterAll(() => host?.[Symbol.asyncDispose]());

  const hashOf = (user: string) => host.sh(`getent shadow ${user} | cut -d: -f2`);

  test("a user is created, changed and removed", () => {
    const name = "alice";
    const first = { name, uid: 2000, groups: ["adm"], optional_groups: ["nope"], fullname: "Alice É", password: HASH };
    const reported = expect.objectContaining({ uid: 2000, groups: ["adm", name], password: REDACTED, maxdays: 90 });
    expectConvergence(host, "user.present", { ...first, maxdays: 90 }, { reported });
    expect(host.sh("getent passwd alice")).toBe("alice:x:2000:2000:Alice É:/home/alice:/bin/sh");
    expect(hashOf(name)).toBe(HASH);

    const second = { name, groups: ["staff"], home: "/srv/homes/alice", roomnumber: 12, expire: "2030-01-01" };
    expect(host.state("user.present", second).changes).toEqual({
      groups: [name, "staff"],
      home: second.home,
      roomnumber: "12",
      expire: 21915,
    });
    expect(host.sh("stat -c %U /srv/homes /srv/homes/alice")).toBe("root\nalice");
    expectRefusal(host, "user.present", { name, uid: 2001 }, "allow_uid_change");

    const removed = { alice: "removed", "alice group": "removed" };
    expectConvergence(host, "user.absent", { name, purge: true }, { reported: removed });
  });

  test("a hashed password settles while locked, and reaches no argument list", () => {
    host.sh("useradd bob");
    host.write("/usr/local/sbin/chpasswd", '#!/bin/sh\necho "$@" >/tmp/words\nexec /usr/sbin/chpasswd "$@"\n', 0o755);
    const args = { name: "bob", createhome: false, password: "marker", hash_password: true, password_lock: true };
    const { comment } = expectConvergence(host, "user.present", args, { reported: { passwd: REDACTED } });
    expect(comment + host.sh("cat /tmp/words")).not.toMatch(/marker|\$6/);
    const locked = hashOf("bob");
    expect(locked).toStartWith("!$6$");

    host.state("user.present", { ...args, password: "other", enforce_password: false, password_lock: false });
    expect(hashOf("bob")).toBe(locked.slice(1));
  });

  test("unlocking never leaves an account without a password", () => {
    expect(host.state("user.present", { name: "carol", password_lock: false }).result).toBe(true);
    expect(hashOf("carol")).toBe("!");
  });

  test("a group is created, changed and removed", () => {
    const created = { name: "team", passwd: "x", gid: 3000, members: ["root"] };
    expectConvergence(host, "group.present", { name: "team", gid: 3000, members: ["root"] }, { reported: created });
    host.state("group.present", { name: "team", gid: 3001, addusers: ["bin"], delusers: ["root"] });
    expect(host.sh("getent group team")).toBe("team:x:3001:bin");
    expectConvergence(host, "group.absent", { name: "team" }, { reported: { team: "" } });
  });

  test("a member with no account fails the state, but the group is made", () => {
    expect(host.state("group.present", { name: "early", addusers: ["ghost", "bin"] })).toMatchObject({
      result: false,
      changes: { Failed: { addusers: ["ghost"] } },
    });
    expect(host.call("group.info", ["early"]).members).toEqual(["bin"]);
  });

  test("odd names are one operand, or are refused", () => {
    for (const name of ["-r", "a\nb"]) expectRefusal(host, "user.present", { name }, "'name' must be");
    expectRefusal(host, "user.present", { name: "eve", password: "x\nroot:y" }, "cannot hold");
    const name = "a;$(id)";
    host.state("group.present", { name });
    expect(host.sh("tail -n 1 /etc/group")).toStartWith(`${name}:`);
  });

  test("functions change one field each", () => {
    host.call("user.add", ["dave"], { fullname: "Dave" });
    host.call("user.chworkphone", ["dave", 555]);
    host.call("shadow.set_warndays", ["dave"], { warndays: 3 });
    expect(host.call("user.info", ["dave"])).toMatchObject({ fullname: "Dave", workphone: "555" });
    expect(host.call("shadow.info", ["dave"])).toMatchObject({ warn: 3, expire: -1 });
  });
});
