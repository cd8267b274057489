import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

test("the acl states converge", () => {
  using scratch = new ScratchMinion();
  scratch.write("work/share/sub/-file; $(x)\n", "");
  const place = { name: scratch.path("work/share"), recurse: true };
  for (const acl_type of ["user", "default:group"]) {
    const [one, several] = [
      { ...place, acl_type, acl_name: 4242 },
      { ...place, acl_type, acl_names: [4343, 4444] },
    ];
    expectConvergence(scratch, "acl.present", { ...one, perms: "rX" });
    const { changes } = expectConvergence(scratch, "acl.present", { ...one, perms: "rw" });
    expect(changes).toMatchObject({ old: { perms: "r-x" }, new: { perms: "rw" } });
    expectConvergence(scratch, "acl.list_present", { ...several, perms: "r" });
    expectConvergence(scratch, "acl.absent", one);
    expectConvergence(scratch, "acl.list_absent", several);
  }
  expectRefusal(scratch, "acl.present", { ...place, acl_type: "user", acl_name: "a,b;c", perms: "r" }, "no user");
});

describe.skipIf(Boolean(rootObstacle))(`with the real tools (${rootObstacle ?? "in a container"})`, () => {
  let root: ThrowawayRoot;
  beforeAll(async () => {
    root = await ThrowawayRoot.start({ packages: ["acl", "rsync"] });
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());

  test("each edit of an ACL comes out as that of setfacl", () => {
    root.sh("mkdir -p /srv/ours/sub; touch /srv/ours/file; ln -s /etc /srv/ours/link; cp -a /srv/ours /srv/theirs");
    const edits: [string, string[], string][] = [
      ["modfacl", ["user", "nobody", "rwX"], "-m u:nobody:rwX"],
      ["modfacl", ["d:group", "staff", "rw"], "-m d:g:staff:rw"],
      ["modfacl", ["group", "", "rw"], "-m g::rw"],
      ["delfacl", ["user", "nobody"], "-x u:nobody"],
      ["modfacl", ["mask", "", "r"], "-m m::r"],
      ["wipefacls", [], "-b"],
    ];
    const listed = (folder: string) => root.sh(`cd /srv/${folder}; getfacl . sub file`);
    for (const [name, words, options] of edits) {
      root.call(`acl.${name}`, [...words, "/srv/ours"], { recursive: true });
      root.sh(`setfacl -R ${options} /srv/theirs`);
      expect(listed("ours")).toBe(listed("theirs"));
    }
    expect(root.call("acl.getfacl", ["/srv/ours/file"])["/srv/ours/file"].user).toEqual([
      { root: { octal: 6, permissions: { read: true, write: true, execute: false } } },
    ]);
  });

  test("rsync.synchronized converges", () => {
    const source = "/srv/a; $(touch marker)";
    root.write(`${source}/file`, "one");
    const args = { name: "/srv/new/copy", source: `${source}/`, delete: true, exclude: ["*.keep"] };
    expectRefusal(root, "rsync.synchronized", args, "prepare: True");
    expect(root.state("rsync.synchronized", { ...args, prepare: true }).changes.copied).toContain("file");
    root.sh("cd /srv/new/copy; touch stray x.keep; chmod 600 file; touch -d 2001-01-01 .");
    expect(expectConvergence(root, "rsync.synchronized", args).changes).toEqual({
      copied: "./\nfile",
      deleted: "stray",
    });
    expectRefusal(root, "rsync.synchronized", { ...args, source: "--rsh=x" }, "starts with a dash");
  });

  test("rsync.synchronized converges on a served folder", () => {
    root.write("/srv/salt/site/index", "one");
    expectConvergence(root, "rsync.synchronized", { name: "/opt", source: "salt://site" });
    expect(root.sh("cat /opt/site/index")).toBe("one");
  });
});
