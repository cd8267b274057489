// The watchdog, in processes of its own.
import { expect, test } from "bun:test";
import { closeSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { native, POLLOUT, program, statusField, until } from "./support.ts";

const STALL_LINE = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z stalled 0s in sorting, 100%\n/m;

test("a stuck loop is reported with its activity, and then ended", async () => {
  const { status, stderr } = await runProcess(program("watched.ts", "60000", "15"));
  expect(stderr).toMatch(STALL_LINE);
  expect(stderr).toEndWith("gave up in sorting\n");
  expect(status).toBe(70);
});

test("a loop that recovers learns how long the probe waited, and the watchdog does not keep it alive", async () => {
  const { status, stdout, stderr } = await runProcess(program("watched.ts", "400", "1000"));
  expect(stderr).toMatch(STALL_LINE);
  expect(Math.max(...stdout.split("\n").map(Number))).toBeGreaterThanOrEqual(3 * 20);
  expect(status).toBe(0);
});

test("a process that was stopped for longer than the limit is not ended for it", async () => {
  await using child = Bun.spawn(program("watched.ts", "0", "25"), { stderr: "ignore" });
  await until(() => statusField("State", String(child.pid)) === "T");
  native.poll([], [], 700);
  child.kill("SIGCONT");
  expect(await child.exited).toBe(0);
});

test("a full stderr does not keep a stuck process alive", async () => {
  const [readEnd, writeEnd] = native.pipe();
  const filler = Bun.spawn(["cat", "/dev/zero"], { stdout: writeEnd, env: { PATH: process.env.PATH } });
  await until(() => native.poll([writeEnd], [POLLOUT], 0)[0] === 0);
  filler.kill();
  await using child = Bun.spawn(program("watched.ts", "60000", "5"), { stderr: writeEnd });
  expect(await child.exited).toBe(70);
  for (const fd of [readEnd, writeEnd]) closeSync(fd);
});
