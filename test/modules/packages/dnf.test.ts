// pkg and pkgrepo against the real dnf and rpm. Each start of dnf takes a while, so the tests build on one another.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { changed, startRoot, titled } from "./image.ts";

describe.skipIf(Boolean(rootObstacle))(titled("pkg and pkgrepo with dnf"), () => {
  let root: ThrowawayRoot;
  beforeAll(async () => {
    root = await startRoot();
    root.write("/etc/saltbox/grains", "os_family: RedHat\n");
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());

  test("writes a repository", () => {
    const args = { name: "local", humanname: "Local", baseurl: "file:///srv/rpm", gpgcheck: false, comments: ["Ours"] };
    expectConvergence(root, "pkgrepo.managed", args);
    expect(root.sh("cat /etc/yum.repos.d/local.repo")).toBe(
      "[local]\nbaseurl=file:///srv/rpm\ngpgcheck=0\nname=Local\nenabled=1\n# Ours",
    );
  });

  test("edits one section, and leaves the rest of its file", () => {
    const other = "[two]\nbaseurl = file:///a\n  file:///b\n; Off\nenabled = no";
    const file = root.write("/etc/yum.repos.d/both.repo", `# Head\n[one]\nname=one\nmirrorlist=file:///m\n\n${other}`);
    const args = { name: "one", baseurl: "file:///x\n[evil]", enabled: false };
    expect(expectConvergence(root, "pkgrepo.managed", args).changes.mirrorlist).toEqual(changed("file:///m", null));
    expect(root.sh(`cat ${file}`)).toBe(`# Head\n[one]\nname=one\nbaseurl=file:///x\n [evil]\nenabled=0\n\n${other}`);
    expectConvergence(root, "pkgrepo.absent", { name: "one" }, { reported: { repo: "one" } });
    expect(root.sh(`cat ${file}`)).toBe(`# Head\n${other}`);
    expect(root.call("pkg.get_repo", ["two"])).toEqual({ baseurl: "file:///a\nfile:///b", enabled: "no", file });
    root.call("pkg.del_repo", ["two"]);
    expect(root.sh("ls /etc/yum.repos.d")).toBe("local.repo");
  });

  test("refuses a repository that dnf could not use", () => {
    expectRefusal(root, "pkgrepo.managed", { name: "nowhere" }, "needs a baseurl");
    expectRefusal(root, "pkgrepo.managed", { name: "../up", baseurl: "file:///x" }, "cannot be a repository's name");
  });

  test("installs versions, epochs and virtual names", () => {
    const reported = { alpha: changed("", "1.5-1"), epochal: changed("", "2:1.0-1") };
    expectConvergence(
      root,
      "pkg.installed",
      { pkgs: [{ alpha: "<2" }, { epochal: "1.0" }], refresh: false },
      { reported },
    );
    expect(root.call("pkg.install", ["virtual"])).toEqual({ provider: changed("", "1.0-1") });
  });

  test("moves a held package only with update_holds", () => {
    expect(root.call("pkg.hold", ["alpha"]).alpha.changes).toEqual(changed("", "hold"));
    const args = { name: "alpha", version: "1.0-1", refresh: false };
    expect(root.state("pkg.installed", args)).toMatchObject({
      result: false,
      comment: expect.stringContaining("update_holds"),
    });
    expect(root.state("pkg.installed", { ...args, update_holds: true }).changes).toEqual({
      alpha: changed("1.5-1", "1.0-1"),
    });
    expect(root.call("pkg.unhold", ["alpha"]).alpha.changes).toEqual(changed("hold", ""));
  });

  test("upgrades and removes", () => {
    expect(root.state("pkg.latest", { name: "alpha" }).changes).toEqual({ alpha: changed("1.0-1", "2.0-1") });
    expectConvergence(root, "pkg.purged", { name: "alpha.noarch" }, { reported: { alpha: changed("2.0-1", "") } });
  });

  test("installs a group, less what is skipped", () => {
    const reported = { beta: changed("", "1.0-1"), gamma: changed("", "1.0-1") };
    expectConvergence(root, "pkg.group_installed", { name: "Some Tools", skip: ["alpha"] }, { reported });
  });
});
