import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { runProgram } from "../../src/host/run.ts";
import { systemText } from "../../src/host/system-file.ts";
import { ScratchMinion } from "../modules/scratch-minion.ts";
import { isRoot } from "../support/binary.ts";

const sh = (script: string, options?: Parameters<typeof runProgram>[1]) => runProgram(["sh", "-c", script], options);
const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();
const isAlive = (pid: number) => /\) [^Z]/.test(systemText(`/proc/${pid}/stat`) ?? "");

async function until(holds: () => boolean): Promise<void> {
  const deadline = Date.now() + 10_000;
  while (!holds() && Date.now() < deadline) await Bun.sleep(5);
  expect(holds()).toBe(true);
}

/** Another process that runs `script` through runProgram, and passes its output on. */
function startCaller(script: string) {
  const code = `require("${import.meta.dir}/../../src/host/run.ts")
    .runProgram(["sh", "-c", process.env.SCRIPT], { onOutput: (piece) => require("node:fs").writeSync(1, piece) })`;
  return Bun.spawn([process.execPath, "-e", code], { env: { ...process.env, SCRIPT: script } });
}

test("gives the status and both streams, apart or merged in order", () => {
  const apart = sh("echo a; echo b >&2; echo c; exit 3");
  expect([apart.retcode, text(apart.stdout), text(apart.stderr), apart.timedOut]).toEqual([3, "a\nc\n", "b\n", false]);
  expect(text(sh("echo a; echo b >&2; echo c", { mergeStderr: true }).stdout)).toBe("a\nb\nc\n");
  expect(sh("kill -TERM $$").retcode).toBe(-15);
});

test("sets the environment, folder and umask, and searches the given PATH", () => {
  using scratch = new ScratchMinion();
  scratch.write("bin/probe", '#!/bin/sh\necho "$WORD $HOME $(pwd) $(umask)"', 0o755);
  const { stdout } = runProgram(["probe"], {
    env: { PATH: scratch.path("bin"), WORD: "a b" },
    cwd: scratch.root,
    umask: 0o027,
  });
  expect(text(stdout)).toBe(`a b  ${scratch.root} 0027\n`);
});

test.skipIf(!isRoot)("changes user (needs root)", () => {
  expect(text(sh("id -u; id -G", { user: { uid: 4242, gid: 4343, groups: [4343, 7] }, cwd: "/" }).stdout)).toBe(
    "4242\n4343 7\n",
  );
});

test("passes more input and output than a pipe holds, and lets a program leave its input unread", () => {
  const stdin = Buffer.alloc(
    3_000_000,
    Uint8Array.from({ length: 256 }, (_, byte) => byte),
  );
  expect(stdin.equals(runProgram(["cat"], { stdin }).stdout)).toBe(true);
  expect(runProgram(["true"], { stdin }).retcode).toBe(0);
});

test("cuts output at the limit, says so, and lets the program finish", () => {
  const { retcode, stdout } = sh("head -c 200000 /dev/zero | tr '\\0' x", { outputBytesMax: 4 });
  expect([retcode, text(stdout)]).toEqual([0, "xxxx\n[saltbox kept the first 4 of 200000 bytes of output]"]);
});

test("shows output while the program still runs", () => {
  using scratch = new ScratchMinion();
  const { stdout } = sh(`echo ready; until [ -e ${scratch.path("go")} ]; do sleep 0.01; done; echo done`, {
    timeoutMs: 10_000,
    onOutput: () => scratch.write("go", ""),
  });
  expect(text(stdout)).toBe("ready\ndone\n");
});

test("names a program that cannot start, and leaks no descriptor", () => {
  sh("true");
  const open = readdirSync("/proc/self/fd").length;
  expect(() => runProgram(["no-such-program"], { stdin: "x" })).toThrow("'no-such-program': there is no such program");
  expect(() => runProgram(["/etc/passwd"])).toThrow("Cannot run '/etc/passwd'");
  expect(() => runProgram(["echo", "a\0b"])).toThrow("NUL");
  sh("cat", { stdin: "x" });
  expect(readdirSync("/proc/self/fd").length).toBe(open);
});

test("returns at exit, though a child holds the pipe, and leaves no zombie", () => {
  const { pid, stdout } = sh("sleep 300 & echo $!");
  const child = Number(text(stdout));
  expect([isAlive(child), existsSync(`/proc/${pid}`)]).toEqual([true, false]);
  process.kill(child);
});

test("a child that is left behind can still write after the caller has exited", async () => {
  using scratch = new ScratchMinion();
  const [go, done] = [scratch.path("go"), scratch.path("done")];
  const caller = startCaller(
    `(until [ -e ${go} ]; do sleep 0.01; done; seq 100000 && seq 100000 >&2 && touch ${done}) &`,
  );
  expect(await caller.exited).toBe(0);
  scratch.write("go", "");
  await until(() => existsSync(done));
});

test("a timeout ends a grandchild that ignores SIGTERM, and keeps the output so far", async () => {
  const { stdout, timedOut } = sh(`sh -c 'trap "" TERM; echo $$; exec sleep 300' & wait`, { timeoutMs: 500 });
  expect([timedOut, text(stdout)]).toEqual([true, expect.stringMatching(/^\d+\n$/)]);
  await until(() => !isAlive(Number(text(stdout))));
}, 15_000);

test.each(["SIGINT", "SIGTERM", "SIGKILL"] as const)(
  "%s to the caller ends the command and its children",
  async (signal) => {
    const caller = startCaller("sleep 300 & echo $!; wait");
    const { value = new Uint8Array() } = await caller.stdout.getReader().read();
    const grandchild = Number(text(value));
    expect(isAlive(grandchild)).toBe(true);
    caller.kill(signal);
    await caller.exited;
    await until(() => !isAlive(grandchild));
  },
);

test("a caller that is killed in the instant that its command starts still takes the command with it", async () => {
  using scratch = new ScratchMinion();
  const pidFile = scratch.path("pid");
  await startCaller(`trap "" TERM; kill -KILL $PPID; echo $$ >${pidFile}; exec sleep 300`).exited;
  await until(() => Boolean(systemText(pidFile)));
  await until(() => !isAlive(Number(systemText(pidFile))));
}, 15_000);
