// Starting and collecting programs, locks, and accounts.
import { describe, expect, test } from "bun:test";
import { chmodSync, closeSync, openSync, readFileSync, readSync, writeSync } from "node:fs";
import { release, userInfo } from "node:os";
import type { SpawnRequest } from "../../src/host/native/addon.d.ts";
import { isRoot, runProcess, Scratch } from "../support/binary.ts";
import { native, POLLIN, statusField, until } from "./support.ts";

const shell = (script: string, request: Partial<SpawnRequest> = {}) =>
  native.spawn({ path: "/bin/sh", argv: ["sh", "-c", script], env: [], fds: [], isolation: "none", ...request });

async function exitOf(pid: number) {
  let status: ReturnType<typeof native.reap>;
  await until(() => {
    status = native.reap(pid);
    return status;
  });
  return status;
}

async function outputOf(script: string, request: Partial<SpawnRequest> = {}) {
  const [readEnd, writeEnd] = native.pipe();
  const pid = shell(script, { fds: [0, writeEnd, writeEnd], ...request });
  closeSync(writeEnd);
  const output = readFileSync(readEnd, "utf8");
  closeSync(readEnd);
  await exitOf(pid);
  return output.replaceAll(String(pid), "PID").trim();
}

const failure = (code: string, syscall: string) => expect.objectContaining({ code, syscall });

describe("spawn", () => {
  test("passes the arguments, environment, folder and umask", async () => {
    const argv = ["sh", "-c", 'echo "$0|$1|$2|$A|$HOME|$PWD"; umask', "name", "", "é $x"];
    expect(await outputOf("", { argv, env: ["A=b=c"], cwd: "/usr", umask: 0o027 })).toBe("name||é $x|b=c||/usr\n0027");
  });

  test("gives the exit status or the signal, once", async () => {
    const pid = shell("exit 7");
    expect(await exitOf(pid)).toEqual({ code: 7, signal: undefined });
    expect(() => native.reap(pid)).toThrow("ECHILD");
    expect(await exitOf(shell("kill -9 $$"))).toEqual({ code: undefined, signal: 9 });
  });

  test("the child has the given descriptors and no others", async () => {
    expect(await outputOf("exec ls -m /proc/self/fd")).toBe("0, 1, 2, 3");
  });

  test("the child announces its pid before the program starts", async () => {
    const [readEnd, announceFd] = native.pipe();
    const pid = shell("echo started", { fds: [0, announceFd], announceFd });
    closeSync(announceFd);
    expect(readFileSync(readEnd, "utf8")).toBe(`${pid}\nstarted\n`);
    closeSync(readEnd);
    await exitOf(pid);
  });

  test("descriptors may trade places", async () => {
    using scratch = new Scratch({ a: "", b: "" });
    const [a, b] = [openSync(scratch.path("a"), "w"), openSync(scratch.path("b"), "w")];
    const fds = Array.from({ length: Math.max(a, b) + 1 }, () => 0);
    [fds[a], fds[b]] = [b, a];
    await exitOf(shell(`echo first >/proc/self/fd/${a}; echo second >/proc/self/fd/${b}`, { fds }));
    for (const fd of [a, b]) closeSync(fd);
    expect(["a", "b"].map((name) => readFileSync(scratch.path(name), "utf8"))).toEqual(["second\n", "first\n"]);
  });

  test("no signal is blocked or ignored in the child, and ours are as they were", async () => {
    const before = statusField("SigBlk");
    expect(statusField("SigIgn")).toMatch(/[^0]/);
    const request = { path: "/bin/grep", argv: ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"] };
    expect(await outputOf("", request)).toMatch(/^SigBlk:\s0+\nSigIgn:\s0+$/);
    expect(statusField("SigBlk")).toBe(before);
  });

  test.each([
    ["none", /^\d+ \d+$/],
    ["group", /^PID \d+$/],
    ["session", /^PID PID$/],
  ])("isolation %s sets the process group and session", async (isolation, expected) => {
    expect(await outputOf("cut -d' ' -f5,6 /proc/$$/stat", { isolation })).toMatch(expected);
  });

  test("names the step that failed, and leaves no child", () => {
    using scratch = new Scratch({ plain: "" });
    const children = () => readFileSync("/proc/thread-self/children", "utf8");
    const before = children();
    expect(() => shell("", { path: "/no/such" })).toThrow(failure("ENOENT", "execve"));
    expect(() => shell("", { path: scratch.path("plain") })).toThrow(failure("EACCES", "execve"));
    expect(() => shell("x".repeat(200_000))).toThrow(failure("E2BIG", "execve"));
    expect(() => shell("", { cwd: "/no/such" })).toThrow("ENOENT: No such file or directory, chdir '/no/such'");
    expect(() => shell("", { fds: [999_999] })).toThrow(failure("EBADF", "dup2"));
    expect(() => shell("echo \0")).toThrow("must not contain a NUL");
    expect(children()).toBe(before);
  });

  const user = { uid: 4001, gid: 4002, groups: [4003, 4004] };

  test.skipIf(!isRoot)("changes the user for the child alone (needs root)", async () => {
    const output = await outputOf("grep -E '^(Uid|Gid|Groups|CapEff)' /proc/self/status", { user });
    expect(output.split(/\s+/).join(" ")).toBe(
      "Uid: 4001 4001 4001 4001 Gid: 4002 4002 4002 4002 Groups: 4003 4004 CapEff: 0000000000000000",
    );
    expect(statusField("Uid")).toBe("0");
  });

  test.skipIf(!isRoot)("enters the folder with the user's rights (needs root)", () => {
    using scratch = new Scratch();
    chmodSync(scratch.root, 0o700);
    expect(() => shell("", { user, cwd: scratch.root })).toThrow(failure("EACCES", "chdir"));
  });
});

test("a pidfd becomes readable when the process ends, and may then give its status", async () => {
  const [readEnd, writeEnd] = native.pipe();
  const pid = shell("read line; exit 5", { fds: [readEnd] });
  const pidfd = native.openPidfd(pid);
  expect(native.poll([pidfd], [POLLIN], 0)).toEqual([0]);
  expect([native.reap(pid), native.pidfdExitStatus(pidfd)]).toEqual([undefined, undefined]);
  closeSync(writeEnd);
  expect(native.poll([pidfd], [POLLIN], 30_000)).toEqual([POLLIN]);
  expect(native.reap(pid)?.code).toBe(5);
  const keepsStatus = release().localeCompare("6.15", "en", { numeric: true }) >= 0;
  expect(native.pidfdExitStatus(pidfd)?.code).toBe(keepsStatus ? 5 : undefined);
  expect(() => native.openPidfd(pid)).toThrow("ESRCH");
  for (const fd of [readEnd, pidfd]) closeSync(fd);
});

test("poll reports each descriptor, and the boot clock counts its wait", () => {
  const [readEnd, writeEnd] = native.pipe();
  native.setNonblocking(readEnd);
  expect(() => readSync(readEnd, Buffer.alloc(1))).toThrow("EAGAIN");
  const startMs = native.bootClockMs();
  expect(native.poll([readEnd], [POLLIN], 5)).toEqual([0]);
  expect(native.bootClockMs()).toBeGreaterThan(startMs);
  writeSync(writeEnd, "x");
  expect(native.poll([writeEnd, readEnd, -1], [POLLIN, POLLIN, POLLIN], -1)).toEqual([0, POLLIN, 0]);
  for (const fd of [readEnd, writeEnd]) closeSync(fd);
});

test("a lock excludes every other opener until its holder is gone, however it went", async () => {
  using scratch = new Scratch({ lock: "" });
  const [held, other] = [openSync(scratch.path("lock"), "r"), openSync(scratch.path("lock"), "r")];
  expect([native.tryLock(held), native.tryLock(held), native.tryLock(other)]).toEqual([true, true, false]);
  const heir = shell("exec sleep 60", { fds: [held] });
  closeSync(held);
  expect(native.tryLock(other)).toBe(false);
  process.kill(heir, "SIGKILL");
  await exitOf(heir);
  expect(native.tryLock(other)).toBe(true);
  closeSync(other);
});

test("accounts and groups are those that getent and id give", async () => {
  const lineOf = async (...argv: string[]) =>
    (await runProcess(argv, { env: { LD_PRELOAD: undefined } })).stdout.trim();
  const account = native.findAccount(userInfo().uid);
  const { name, uid, gid, gecos, home, shell: loginShell } = account;
  expect([name, "x", uid, gid, gecos, home, loginShell].join(":")).toBe(await lineOf("getent", "passwd", name));
  const group = native.findGroup(gid);
  expect([group.name, "x", gid, group.members].join(":")).toBe(await lineOf("getent", "group", String(gid)));
  expect([native.findAccount(name), native.findGroup(group.name)]).toEqual([account, group]);
  expect(native.groupsOf(name, gid).join(" ")).toBe(await lineOf("id", "-G", name));
  for (const key of ["no such name", "", "root\0x", -1, 0.5, 2 ** 32, Number.NaN]) {
    expect([native.findAccount(key), native.findGroup(key)]).toEqual([undefined, undefined]);
  }
});
