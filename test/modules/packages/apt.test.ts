// pkg against the real apt and dpkg, under systemd.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "bun:test";
import { until } from "../../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { changed, STABLE, startRoot, titled } from "./image.ts";

describe.skipIf(Boolean(rootObstacle))(titled("pkg with apt"), () => {
  let root: ThrowawayRoot;
  const install = (words: string) => root.sh(`apt-get -qq -y install ${words}`);
  const apply = (states: object, isDry = false) => {
    root.write("/srv/salt/run.sls", `#!json\n${JSON.stringify(states)}`);
    const results = Object.values(root.call("state.apply", ["run"], { test: isDry }));
    return results.sort((a, b) => a.__run_num__ - b.__run_num__);
  };
  /** Puts a script that logs each call in front of a tool. */
  const spyOn = (tool: string) => {
    root.write(`/usr/local/bin/${tool}`, `#!/bin/sh\necho "$*" >>/run/calls\nexec /usr/bin/${tool} "$@"\n`, 0o755);
    return () => root.sh("cat /run/calls").split("\n");
  };

  beforeAll(async () => {
    root = await startRoot({ boot: true });
    root.write("/etc/apt/sources.list", `${STABLE}\n${STABLE.replace("stable", "backports")}\n`);
    // A refresh makes and deletes files among the lists, so they go where snapshots do not look.
    root.write("/etc/apt/apt.conf.d/lists", 'Dir::State::lists "/var/cache/apt-lists";\n');
    root.sh("mkdir -p /var/cache/apt-lists/partial; dpkg --add-architecture s390x; apt-get -qq update");
  }, ROOT_START_MS);
  afterAll(() => root?.[Symbol.asyncDispose]());
  beforeEach(() =>
    root.sh(`rm -f /usr/local/bin/apt-get /usr/local/bin/dpkg-query /run/calls
      dpkg --force-all -P alpha beta gamma epochal provider sociable broken loose 2>/dev/null`),
  );

  test("installs a list, and reports dependencies too", () => {
    const reported = { alpha: changed("", "1.5-1"), beta: changed("", "1.0-1"), gamma: changed("", "1.0-1") };
    expectConvergence(root, "pkg.installed", { pkgs: ["beta", { alpha: ">1.0-1,<2" }] }, { reported });
  });

  test("goes to the version that is asked for, in either direction", () => {
    const steps = [
      [{ version: "1.5*" }, changed("", "1.5-1")],
      [{ version: "1.0-1", allow_updates: true }, undefined],
      [{ version: "1.0-1" }, changed("1.5-1", "1.0-1")],
      [{ version: "latest" }, changed("1.0-1", "2.0-1")],
      [{ reinstall: true }, changed("2.0-1", "2.0-1")],
    ];
    const results = apply(
      Object.fromEntries(
        steps.map(([args], at) => [
          `s${at}`,
          { "pkg.installed": [{ name: "alpha" }, ...Object.entries(args).map(([key, value]) => ({ [key]: value }))] },
        ]),
      ),
    );
    expect(results.map(({ result, changes }) => [result, changes.alpha])).toEqual(steps.map(([, to]) => [true, to]));
  });

  test("keeps an edited configuration file through an upgrade", () => {
    install("alpha=1.0-1; echo mine >/etc/alpha.conf");
    const reported = { alpha: changed("1.0-1", "3.0-1") };
    expectConvergence(root, "pkg.latest", { name: "alpha", fromrepo: "backports" }, { reported });
    expect(root.sh("cat /etc/alpha.conf")).toBe("mine");
  });

  test("upgrades everything", () => {
    install("alpha=1.0-1");
    expect(root.call("pkg.list_upgrades", [], { refresh: false })).toEqual({ alpha: "2.0-1" });
    expectConvergence(root, "pkg.uptodate", {});
  });

  test("removes, then purges", () => {
    install("alpha");
    expect(root.state("pkg.removed", { name: "alpha", version: "1.0-1" }).changes).toEqual({});
    const gone = { alpha: changed("2.0-1", "") };
    expectConvergence(root, "pkg.removed", { pkgs: ["alpha", "unknown"] }, { reported: gone });
    expectConvergence(root, "pkg.purged", { name: "alpha" }, { reported: { removed: gone, installed: {} } });
  });

  test("holds, moves a held package, and releases", () => {
    install("alpha=1.0-1");
    const reportOf = (changes) => ({ alpha: expect.objectContaining({ changes }) });
    expectConvergence(root, "pkg.held", { name: "alpha" }, { reported: reportOf(changed("install", "hold")) });
    const moved = root.state("pkg.installed", { name: "alpha", version: "1.5-1", hold: true, update_holds: true });
    expect(moved.changes).toEqual({ alpha: changed("1.0-1", "1.5-1") });
    expect(root.call("pkg.get_selections", [], { state: "hold" })).toEqual({ hold: ["alpha"] });
    expectConvergence(root, "pkg.unheld", { all: true }, { reported: reportOf(changed("hold", "install")) });
  });

  test("installs a file from the file server", () => {
    root.sh("cp /srv/apt/pool/loose/*.deb /srv/salt/loose.deb");
    const args = { sources: [{ loose: "salt://loose.deb" }] };
    expectConvergence(root, "pkg.installed", args, { reported: { loose: changed("", "1.0-1") } });
    expectRefusal(root, "pkg.installed", { sources: [{ other: "salt://none.deb" }] }, "none.deb does not exist");
  });

  test("a provider meets a virtual name, but does not stand in for a real package", () => {
    expectConvergence(root, "pkg.installed", { name: "virtual" }, { reported: { provider: changed("", "1.0-1") } });
    expect(root.state("pkg.installed", { name: "gamma" }).changes).toEqual({ gamma: changed("", "1.0-1") });
  });

  test("knows epochs, architectures and recommendations", () => {
    const pkgs = [{ epochal: "1.0-1" }, "foreign:s390x", "sociable:all"];
    const fresh = changed("", "1.0-1");
    const reported = { epochal: changed("", "2:1.0-1"), "foreign:s390x": fresh, sociable: fresh };
    expectConvergence(root, "pkg.installed", { pkgs, install_recommends: false }, { reported });
  });

  test("a failure says why, and what changed before it", () => {
    expect(root.state("pkg.installed", { name: "alpha", version: "9" }).comment).toContain("2.0-1, 1.5-1, 1.0-1");
    expect(root.state("pkg.installed", { name: "broken" })).toMatchObject({
      result: false,
      changes: { gamma: changed("", "1.0-1") },
    });
  });

  test("a name is one package's name, and nothing else", () => {
    for (const name of ["-oDebug::x=1", "alpha\nbeta", "alpha-", "?installed"]) {
      expectRefusal(root, "pkg.installed", { name }, "cannot be a package's name");
    }
    for (const name of ["alpha;touch /marker", "$(touch /marker)", "alph."]) {
      expect(root.state("pkg.installed", { name, refresh: false })).toMatchObject({ result: false, changes: {} });
    }
    expect(root.exec(["test", "-e", "/marker"]).status).toBe(1);
  });

  test("200 states that are met share one query", () => {
    const calls = spyOn("dpkg-query");
    const met = { "pkg.installed": [{ name: "dpkg" }] };
    const results = apply(Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`s${at}`, met])));
    expect(results.filter(({ result }) => result)).toHaveLength(200);
    expect(calls()).toHaveLength(1);
  });

  test("refreshes once a run, and again after the sources change", () => {
    const calls = spyOn("apt-get");
    apply({
      alpha: { "pkg.installed": [] },
      gamma: { "pkg.installed": [] },
      "echo >>/etc/apt/sources.list": { "cmd.run": [] },
      beta: { "pkg.installed": [] },
    });
    const verbs = calls().map((call) => /update|install/.exec(call)[0]);
    expect(verbs).toEqual(["update", "install", "install", "update", "install"]);
  });

  test("a dry run allows for a repository that is yet to be added", () => {
    const states = {
      "deb file:/srv/other stable main": { "pkgrepo.managed": [] },
      unknown: { "pkg.latest": [] },
      unheard: { "pkg.installed": [] },
    };
    expect(apply(states, true).map(({ result }) => result)).toEqual([null, null, null]);
    expect(root.state("pkg.latest", { name: "unknown" }, true).result).toBe(false);
  });

  test("waits for the lock, and installs in a scope of its own", async () => {
    // The holder lets go once apt has been turned away and has come back.
    root.write(
      "/run/holder.py",
      `import fcntl, time
lock = open("/var/lib/dpkg/lock-frontend", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
open("/run/calls", "w")
while open("/run/calls").read().count("install") < 2: time.sleep(0.05)`,
    );
    spyOn("apt-get");
    root.sh("systemd-run --quiet python3 /run/holder.py");
    await until("the lock to be taken", () => root.exec(["test", "-e", "/run/calls"]).status === 0);
    expect(root.call("pkg.install", ["scoped"])).toEqual({ scoped: changed("", "1.0-1") });
    expect(root.sh("cat /run/scoped")).toMatch(/run-\w+\.scope/);
  });

  test("answers questions about packages", () => {
    install("beta alpha=1.0-1");
    expect(root.call("pkg.latest_version", ["alpha", "beta"])).toEqual({ alpha: "2.0-1", beta: "" });
    expect(root.call("pkg.owner", ["/etc/beta.conf", "/srv/apt"])).toEqual({
      "/etc/beta.conf": "beta",
      "/srv/apt": "",
    });
    expect(root.call("pkg.file_list", ["beta"]).files).toContain("/etc/beta.conf");
    expect(root.call("pkg.info_installed", ["beta"]).beta).toMatchObject({ version: "1.0-1", description: "A test" });
    expect(root.call("pkg.remove", ["beta"])).toEqual({ beta: changed("1.0-1", "") });
    expect(root.call("pkg.autoremove")).toEqual({ gamma: changed("1.0-1", "") });
  });
});
