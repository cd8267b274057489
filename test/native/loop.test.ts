// How the addon's waiting fits into the event loop, and local sockets.
import { describe, expect, test } from "bun:test";
import { closeSync, mkdirSync, readSync, statSync, writeSync } from "node:fs";
import { runProcess, Scratch } from "../support/binary.ts";
import { native, openRecorded, program, statusField, textOf, until } from "./support.ts";

describe("the event loop", () => {
  test("calls a watch for as long as there is something to read, and not after it stops", async () => {
    const [readEnd, writeEnd] = native.pipe();
    writeSync(writeEnd, "abcd");
    let text = "";
    const watch = native.watchReadable(readEnd, () => {
      const byte = Buffer.alloc(1);
      readSync(readEnd, byte);
      text += byte;
      if (text.length === 3) watch.stop();
    });
    await until(() => text.length >= 3);
    let laterTurns = 0;
    const later = native.watchReadable(readEnd, () => laterTurns++);
    await until(() => laterTurns > 3);
    for (const each of [later, watch]) each.stop();
    for (const fd of [readEnd, writeEnd]) closeSync(fd);
    expect(text).toBe("abc");
  });

  test("stopping a watch late does not disturb the next user of its descriptor's number", async () => {
    const first = native.socketPair();
    const watch = native.watchReadable(first[0], () => {});
    for (const fd of first) closeSync(fd);
    const [near, far] = native.socketPair();
    using receiver = openRecorded(near);
    using sender = openRecorded(far);
    watch.stop();
    sender.write([Buffer.from("heard")]);
    await until(() => receiver.seen.frames.length > 0);
    expect(textOf(receiver.seen.frames[0])).toBe("heard");
  });

  test("connections that are never quiet starve neither timers, promises nor another connection", async () => {
    using stack = new DisposableStack();
    let echoes = 0;
    for (let count = 0; count < 80; count++) {
      const ends = native.socketPair().map((fd, index) => {
        const onFrame = (frame: Uint8Array) => {
          echoes++;
          ends[index].write([frame]);
        };
        return stack.use(openRecorded(fd, {}, { onFrame }));
      });
      for (let frame = 0; frame < 20; frame++) ends[0].write([Uint8Array.of(frame)]);
    }
    await until(() => echoes > 10_000);

    const [near, far] = native.socketPair();
    const arrival = Promise.withResolvers<Uint8Array>();
    stack.use(openRecorded(far, {}, { onFrame: arrival.resolve }));
    stack.use(openRecorded(near)).write([Buffer.from("quiet")]);
    expect(textOf(await arrival.promise)).toBe("quiet");
  });

  test("a handler that throws is an uncaught exception, and later handlers still run", async () => {
    const caught = await runProcess(program("throwing-handlers.ts", "catch"));
    expect(caught).toMatchObject({ status: 0, stdout: "Error: frame 1\nError: frame 2\nclose\nError: watch\n" });
    const uncaught = await runProcess(program("throwing-handlers.ts"));
    expect(uncaught).toMatchObject({ status: 1, stderr: expect.stringContaining("frame 1") });
  });

  test("an idle connection causes no wake-ups, and keeps the process alive until it closes", async () => {
    await using child = Bun.spawn(program("idle.ts"), { stdin: "pipe" });
    const output = child.stdout.values();
    const thread = `${child.pid}/task/${textOf((await output.next()).value).trim()}`;
    const wakeUps = () => Number(statusField("voluntary_ctxt_switches", thread));
    const before = wakeUps();
    native.poll([], [], 450);
    // The thread may still have been on its way to sleep.
    expect(wakeUps() - before).toBeLessThanOrEqual(2);
    child.stdin.end();
    expect([textOf((await output.next()).value), await child.exited]).toEqual(["peer-closed\n", 0]);
  });
});

describe("local sockets", () => {
  test.each([
    ["a short path", "."],
    ["a path too long for an address", "long-".repeat(40)],
  ])("connect at %s and tell who the peer is", (_, folder) => {
    using scratch = new Scratch();
    mkdirSync(scratch.path(folder), { recursive: true });
    const path = scratch.path(folder, "test.sock");
    const listener = native.listenUnix(path);
    expect([statSync(path).isSocket(), native.acceptUnix(listener)]).toEqual([true, undefined]);
    const client = native.connectUnix(path);
    const server = native.acceptUnix(listener);
    expect(native.peerCredentials(server)).toEqual({ pid: process.pid, uid: process.getuid(), gid: process.getgid() });
    for (const fd of [client, server]) expect(() => readSync(fd, Buffer.alloc(1))).toThrow("EAGAIN");
    for (const fd of [listener, client, server]) closeSync(fd);
  });

  test("fail with the system's code and the path", () => {
    using scratch = new Scratch();
    const path = scratch.path("test.sock");
    expect(() => native.connectUnix(path)).toThrow(`ENOENT: No such file or directory, connect '${path}'`);
    closeSync(native.listenUnix(path));
    expect(() => native.connectUnix(path)).toThrow(expect.objectContaining({ code: "ECONNREFUSED" }));
    expect(() => native.listenUnix(path)).toThrow(expect.objectContaining({ code: "EADDRINUSE", syscall: "bind" }));
    expect(() => native.listenUnix(scratch.path("x".repeat(120)))).toThrow("ENAMETOOLONG");
  });
});
