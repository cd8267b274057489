// `saltbox call --local`: its flags and exit statuses.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { isJid, jidAt, jidTimeMs } from "../../src/value/jid.ts";
import { isRoot, runProcess, runSaltbox, Scratch, saltbox } from "../support/binary.ts";

const call = (scratch: Scratch, ...words: string[]) =>
  runSaltbox(["call", "--local", "--root-dir", scratch.root, ...words], {
    cwd: scratch.root,
    env: { SALT_CONFIG_DIR: scratch.root },
  });

const returned = async (scratch: Scratch, ...words: string[]) =>
  JSON.parse((await call(scratch, "--out=json", ...words)).stdout).local;

test.each<[string, string[], number, number]>([
  ["success", ["test.ping"], 0, 0],
  ["a failed command", ["cmd.run", "exit 3"], 1, 3],
  ["a return code", ["test.retcode", "7"], 1, 7],
  ["a failed state", ["state.single", "test.fail_without_changes", "name=a"], 1, 2],
  ["a render error", ["--file-root=.", "state.apply", "broken"], 1, 1],
  ["wrong arguments", ["test.ping", "1"], 1, 1],
  ["an unknown function", ["test.pong"], 255, 255],
])("the exit status of %s", async (_, words, plain, passedThrough) => {
  using scratch = new Scratch({ "broken.sls": "{{ nothing }}" });
  const runs = [await call(scratch, ...words), await call(scratch, "--retcode-passthrough", ...words)];
  expect(runs.map(({ status }) => status)).toEqual([plain, passedThrough]);
});

test.each<[string[], number, string]>([
  [[], 64, "Name a function"],
  [["-g", "test.ping"], 64, "--grains takes no function"],
  [["--return=mysql", "test.ping"], 64, "There is no returner 'mysql'"],
  [["--state-output=short", "test.ping"], 64, "'--state-output' must be full, terse"],
  [["--out=jsno", "cmd.run", "touch ran"], 64, "There is no outputter 'jsno'. Did you mean 'json'?"],
  [["--out-file=missing/out", "cmd.run", "touch ran"], 1, "Cannot write to missing/out (ENOENT)"],
  [["-c", "missing", "test.ping"], 1, "missing does not exist"],
  [["test.pong"], 255, "Did you mean 'test.ping'?"],
  [["test.echo"], 1, "Error running 'test.echo': "],
])("%p is one message, and nothing runs", async (words, status, message) => {
  using scratch = new Scratch();
  const finished = await call(scratch, ...words);
  expect(finished).toEqual({ status, stdout: "", stderr: expect.stringContaining(message) });
  expect(finished.stderr.trimEnd()).not.toContain("\n");
  expect(existsSync(scratch.path("ran"))).toBe(false);
});

test("flags override the folder that SALT_CONFIG_DIR names", async () => {
  using scratch = new Scratch({ minion: "id: web1\noutput: txt\n" });
  expect((await call(scratch, "grains.get", "id")).stdout).toBe("local: web1\n");
  expect(await returned(scratch, "--id=web2", "-g")).toMatchObject({ id: "web2", kernel: "Linux" });
  expect(await returned(scratch, "--skip-grains", "grains.items")).toEqual({});
});

test("--file-root and --pillar-root name the trees, and templates see salt-call's opts", async () => {
  using scratch = new Scratch({
    "states/a.sls": "{{ pillar.word }} {{ opts['__cli'] }} {{ opts.file_client }}: test.nop\n",
    "data/top.sls": "base: {'*': [a]}\n",
    "data/a.sls": "word: hello\n",
  });
  const states = await returned(scratch, "--file-root=states", "--pillar-root=data", "state.apply", "a");
  expect(Object.values(states)).toMatchObject([{ name: "hello salt-call local", result: true }]);
});

test("a user who is not root runs states with no configuration, in a private folder", async () => {
  using scratch = new Scratch();
  chmodSync(scratch.root, 0o1777);
  const uid = isRoot ? 65534 : process.getuid?.();
  const asUser = isRoot ? ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups"] : [];
  const argv = [...asUser, ...saltbox, "call", "--local", "state.single", "test.nop", "name=a"];
  const apply = () =>
    runProcess(argv, { cwd: scratch.root, env: { TMPDIR: scratch.root, SALT_CONFIG_DIR: scratch.root } });
  expect(await apply()).toMatchObject({ status: 0, stderr: "" });
  chmodSync(scratch.path(`saltbox-user-${uid}`), 0o777);
  expect(await apply()).toMatchObject({ status: 1, stderr: expect.stringContaining("not a folder of yours alone") });
});

test("--out-file empties the file, unless it appends", async () => {
  using scratch = new Scratch({ out: "old\n" });
  await call(scratch, "--out=txt", "--out-file=out", "test.echo", "one");
  const { stdout } = await call(scratch, "--out=txt", "--out-file=out", "--out-file-append", "test.echo", "two");
  expect([stdout, readFileSync(scratch.path("out"), "utf8")]).toEqual(["", "local: one\nlocal: two\n"]);
});

test("--follow shows output on stderr and leaves stdout as it was", async () => {
  using scratch = new Scratch();
  const finished = await call(scratch, "--follow", "--out=txt", "cmd.run", "echo live");
  expect(finished).toEqual({ status: 0, stdout: "local: live\n", stderr: "live\n" });
});

test("--doc prints the functions with a prefix", async () => {
  using scratch = new Scratch();
  const { stdout } = await call(scratch, "-d", "test.pin");
  expect(stdout.match(/^\w+\.\w+:$/gm)).toEqual(["test.ping:"]);
});

test("--metadata prints the job's record", async () => {
  using scratch = new Scratch();
  const { jid, ...rest } = await returned(
    scratch,
    "--id=web1",
    "--metadata",
    "--set-metadata={a: 1}",
    "test.echo",
    "5",
  );
  expect(isJid(jid)).toBe(true);
  expect(rest).toEqual({ return: 5, retcode: 0, id: "web1", fun: "test.echo", fun_args: ["5"], metadata: { a: 1 } });
});

test("a jid is its time in UTC", () => {
  const ms = Date.UTC(2026, 0, 2, 3, 4, 5, 6);
  expect(jidAt(ms, 7)).toBe("20260102030405006007");
  expect(jidTimeMs(jidAt(ms, 999))).toBe(ms);
  expect(["req", `${jidAt(ms)}\n`, "9".repeat(20)].map(jidTimeMs)).toEqual([Number.NaN, Number.NaN, Number.NaN]);
});
