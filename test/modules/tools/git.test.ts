// git's states and functions, against real repositories.
import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isRoot } from "../../support/binary.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { ScratchMinion } from "../scratch-minion.ts";

let minion: ScratchMinion;
let name: string;
let target: string;
let first: string;
const ownEnvironment = { ...process.env };

function sh(script: string): string {
  const options = { cwd: minion.path("work"), env: process.env };
  const { exitCode, stdout, stderr } = Bun.spawnSync(["sh", "-ec", script], options);
  if (exitCode !== 0) throw new Error(`${script}\n${stderr}`);
  return stdout.toString().trimEnd();
}
const commit = (text: string, folder = "origin", file = "file") =>
  sh(`cd ${folder}; echo ${text} >${file}; git add .; git commit -qm ${text}; git rev-parse HEAD`);
const latest = (args: object = {}) => minion.state("git.latest", { name, target, ...args });
const moved = (old: string | null, head: string) => ({ revision: { old, new: head } });
const cloning = (head: string) => ({ reported: { new: `${name} => ${target}`, ...moved(null, head) } });
/** Puts a script in front of a program. */
const intercept = (program: string, script: string) => minion.write(`bin/${program}`, `#!/bin/sh\n${script}\n`, 0o755);

beforeEach(() => {
  minion = new ScratchMinion();
  const settings = "[user]\nname=Ann\nemail=ann@example.com\n[protocol]\nallow=always\n[init]\ndefaultBranch=main\n";
  process.env.GIT_CONFIG_GLOBAL = minion.write("work/gitconfig", settings);
  process.env.PATH = `${minion.path("bin")}:${ownEnvironment.PATH}`;
  [name, target] = [minion.path("work/origin"), minion.path("work/clone")];
  sh("git init -q origin");
  first = commit("one");
});
afterEach(() => {
  for (const key of ["GIT_CONFIG_GLOBAL", "GIT_SSL_CAINFO"]) delete process.env[key];
  Object.assign(process.env, ownEnvironment);
  minion[Symbol.dispose]();
});

describe("git.latest", () => {
  test("clones, then follows commits and tags", () => {
    expectConvergence(minion, "git.latest", { name, target }, cloning(first));
    const second = commit("two");
    sh("git -C origin tag -am note v2; git -C clone tag stray");
    const { changes } = expectConvergence(minion, "git.latest", { name, target });
    expect(changes).toEqual({ ...moved(first, second), new_tags: ["v2"], deleted_tags: ["stray"] });
  });

  test("keeps a local branch at a branch, a tag or a short commit id", () => {
    sh("git -C origin tag -am note v1; git -C origin checkout -qb stable");
    const second = commit("two");
    sh("git -C origin checkout -q main");
    expectConvergence(minion, "git.latest", { name, target, rev: "v1", remote: "up" }, cloning(first));
    expectConvergence(minion, "git.latest", { name, target, rev: "stable", branch: "live", remote: "up" });
    expect(sh("git -C clone rev-parse --abbrev-ref HEAD @{u}")).toBe("live\nup/stable");
    const back = { name, target, rev: first.slice(0, 8), remote: "up" };
    expectRefusal(minion, "git.latest", back, "force_reset");
    const { changes } = expectConvergence(minion, "git.latest", { ...back, force_reset: true });
    expect(changes).toEqual({ ...moved(second, first), "forced update": true });
  });

  test("discards uncommitted changes only when forced", () => {
    latest();
    sh("echo mine >clone/file");
    for (const force_reset of [false, "remote-changes"]) expect(latest({ force_reset }).changes).toEqual({});
    commit("two");
    expectRefusal(minion, "git.latest", { name, target }, "force_reset");
    expectRefusal(minion, "git.latest", { name, target, branch: "other", force_reset: true }, "force_checkout");
    expectConvergence(minion, "git.latest", { name, target, force_reset: "remote-changes" });
    sh("echo mine >clone/file");
    expect(expectConvergence(minion, "git.latest", { name, target, force_reset: true }).changes).toEqual({
      "forced update": true,
    });
    expect(sh("cat clone/file")).toBe("two");
  });

  test("keeps local commits and untracked files that only a fetch shows to be in the way", () => {
    latest();
    sh("echo mine >clone/extra");
    const theirs = commit("theirs", "origin", "extra");
    expect(latest({ rev: theirs }).result).toBe(false);
    expect(sh("cat clone/extra")).toBe("mine");
    const mine = commit("mine", "clone", "extra");
    const newest = commit("three");
    expect(latest()).toMatchObject({ result: false, comment: expect.stringContaining("force_reset") });
    expect(sh("git -C clone rev-parse HEAD")).toBe(mine);
    expect(latest({ force_reset: true }).changes).toEqual({ ...moved(mine, newest), "forced update": true });
  });

  test("accepts rewritten history and a moved tag only when forced", () => {
    sh("git -C origin tag v1");
    latest();
    const rewritten = sh("cd origin; git commit -q --amend -m other; git tag -f v1 >/dev/null; git rev-parse HEAD");
    expectRefusal(minion, "git.latest", { name, target, rev: "v1" }, "has been moved");
    expect(latest({ force_reset: true })).toMatchObject({
      result: false,
      comment: expect.stringContaining("force_fetch"),
    });
    expect(latest({ force_reset: true, force_fetch: true }).changes).toEqual({
      ...moved(first, rewritten),
      "forced update": true,
    });
  });

  test("clears an occupied folder only with force_clone", () => {
    minion.write("work/clone/precious", "x");
    expectRefusal(minion, "git.latest", { name, target }, "force_clone");
    expectRefusal(minion, "git.latest", { name, target, force_clone: true, rev: "nothing" }, "no branch or tag");
    expect(latest({ force_clone: true }).changes).toMatchObject({ "forced clone": true });
    expect(sh("ls clone")).toBe("file");
  });

  test.skipIf(!isRoot)("works as a user, and never clears a clone that git refuses to read (needs root)", () => {
    sh("chmod 755 ..; chown -R nobody .");
    expectConvergence(minion, "git.latest", { name, target, user: "nobody" }, cloning(first));
    expect(sh("find clone ! -user nobody")).toBe("");
    name = minion.path("work/other");
    sh("git init -q other");
    expectRefusal(minion, "git.latest", { name, target, force_clone: true }, "safe.directory");
  });

  test("only fetches without update_head", () => {
    latest();
    const second = commit("two");
    expect(latest({ update_head: false })).toMatchObject({ result: true, changes: {} });
    expect(sh("git -C clone rev-parse HEAD origin/main")).toBe(`${first}\n${second}`);
  });

  test("keeps a shallow clone shallow", () => {
    sh("git -C origin tag v1");
    const second = commit("two");
    name = `file://${name}`;
    expectConvergence(minion, "git.latest", { name, target, rev: "main", depth: 1 }, cloning(second));
    commit("three");
    expectConvergence(minion, "git.latest", { name, target, rev: "main", depth: 1 });
    expect(sh("git -C clone rev-list --count HEAD")).toBe("2");
  });

  test.each(["bare", "mirror"])("follows as a %s clone", (kind) => {
    expectConvergence(minion, "git.latest", { name, target, [kind]: true }, cloning(first));
    commit("two");
    expectConvergence(minion, "git.latest", { name, target, [kind]: true });
  });

  test("follows a repository that was empty, with its submodules", () => {
    name = minion.path("work/outer");
    sh("git init -q outer");
    expectConvergence(minion, "git.latest", { name, target });
    sh("cd outer; git submodule -q add ../origin part; git commit -qm part");
    expectConvergence(minion, "git.latest", { name, target, submodules: true });
    expect(sh("cat clone/part/file")).toBe("one");
  });

  test("gives a password to the server, but to no argument list, setting or report", async () => {
    sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
      -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem; git -C origin update-server-info`);
    process.env.GIT_SSL_CAINFO = minion.path("work/cert.pem");
    const script = join(import.meta.dir, "guarded-server.ts");
    await using server = Bun.spawn([process.execPath, script, minion.path("work"), "ann:s3cret $(x)"]);
    const port = Number(Buffer.from((await server.stdout.getReader().read()).value ?? []));
    intercept("git", `echo "$*" >>${minion.path("calls")}; exec ${Bun.which("git", ownEnvironment)} "$@"`);
    name = `https://127.0.0.1:${port}/origin/.git`;
    const refused = latest({ https_user: "ann", https_pass: "s3cret-wrong" });
    const cloned = latest({ https_user: "ann", https_pass: "s3cret $(x)" });
    commit("two");
    sh("git -C origin update-server-info");
    const updated = latest({ name: name.replace("//", "//ann:s3cret%20$(x)@") });
    expect([refused, cloned, updated].map(({ result }) => result)).toEqual([false, true, true]);
    expect(sh("cat clone/file")).toBe("two");
    const reports = JSON.stringify([refused, cloned, updated].map(({ comment, changes }) => [comment, changes]));
    expect(sh("cat ../calls clone/.git/config") + reports).not.toContain("s3cret");
  });

  test("tries each key, and leaves no copy of a served one", () => {
    intercept(
      "ssh",
      `while [ "$1" != -i ]; do shift; done; echo "$2" >${minion.path("used")}
      grep -q good "$2" || exit 255; for last; do :; done; exec sh -c "$last"`,
    );
    minion.write("salt/key", "good");
    const identity = [minion.path("absent"), minion.write("bad key", "bad"), "salt://key"];
    expect(latest({ name: `git@localhost:${name}`, identity }).result).toBe(true);
    expect(existsSync(sh("cat ../used"))).toBe(false);
  });

  test.each(["--upload-pack=touch marker", "a\nb", "a;touch marker", "$(touch marker)"])("takes %j as text", (text) => {
    for (const key of ["name", "rev"]) expectRefusal(minion, "git.latest", { name, target, [key]: text }, "");
  });
});

test("git.cloned clones once, and switches branches", () => {
  sh("git -C origin branch stable");
  expectConvergence(minion, "git.cloned", { name, target });
  const { changes } = expectConvergence(minion, "git.cloned", { name, target, branch: "stable" });
  expect(changes).toEqual({ branch: { old: "main", new: "stable" } });
});

test("git.detached checks out a revision, and keeps local changes unless forced", () => {
  sh("git -C origin tag -am note v1");
  expectConvergence(minion, "git.detached", { name, target, rev: "v1" });
  const second = commit("two");
  sh("echo mine >clone/file");
  expect(minion.state("git.detached", { name, target, rev: "main" }).result).toBe(false);
  const { changes } = expectConvergence(minion, "git.detached", { name, target, rev: "main", force_checkout: true });
  expect(changes).toEqual({ HEAD: { old: first, new: second } });
  expect(minion.call("git.current_branch", [target])).toBe("HEAD");
});

test("git.present creates a repository", () => {
  expectConvergence(minion, "git.present", { name: target, shared: "group" });
  expectRefusal(minion, "git.present", { name: target, bare: false }, "force");
  expectConvergence(minion, "git.present", { name: target, bare: false, force: true });
});

test("git.config_set and git.config_unset", () => {
  const set = (key: string, values: string[]) => ({ reported: { [key]: { old: null, new: values } } });
  expectConvergence(
    minion,
    "git.config_set",
    { name: "alias.x", value: "-a\n$(b)", global: true },
    set("alias.x", ["-a\n$(b)"]),
  );
  expectConvergence(
    minion,
    "git.config_set",
    { name: "my.list", multivar: ["a", "b", ""], repo: name },
    set("my.list", ["a", "b", ""]),
  );
  expectRefusal(minion, "git.config_unset", { name: "my.list", repo: name }, "all: True");
  expectConvergence(minion, "git.config_unset", { name: "my\\..*", value_regex: "a", repo: name });
  expect(minion.call("git.config_get", ["my.list", name], { all: true })).toEqual(["b", ""]);
});

test("the functions carry a change from one clone to another", () => {
  sh("git clone -q --bare origin hub");
  const [hub, other] = [minion.path("work/hub"), minion.path("work/other")];
  for (const folder of [target, other]) minion.call("git.clone", [folder, hub]);
  sh("echo two >clone/file; touch 'clone/-new file'");
  expect(minion.call("git.status", [target])).toEqual({ modified: ["file"], untracked: ["-new file"] });
  minion.call("git.add", [target, "-new file"]);
  minion.call("git.commit", [target, "two"], { opts: "-a" });
  minion.call("git.tag", [target, "v2"]);
  minion.call("git.push", [target, "origin", "main"], { opts: "--tags" });
  const head = minion.call("git.revision", [target], { short: true });
  expect(minion.call("git.fetch", [other])).toEqual({
    "updated branches": { main: { old: first.slice(0, 7), new: head } },
    "new tags": ["v2"],
  });
  minion.call("git.pull", [other]);
  expect(minion.call("git.list_tags", [other])).toEqual(["v2"]);
  expect(minion.call("git.remote_set", [other, "https://a:b@localhost/x"])).toMatchObject({
    fetch: "https://<redacted>@localhost/x",
  });
});
