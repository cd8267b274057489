// Framed connections on real sockets.
import { describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { closeSync, readSync, writeSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";
import { frameHeader, MB, native, openRecorded, program, ROOMY, residentBytes, textOf, until } from "./support.ts";

/** A connection whose other end is a bare descriptor. */
function withRawPeer(limits = {}, handlers = {}) {
  const [near, peer] = native.socketPair();
  const connection = openRecorded(near, limits, handlers);
  let isOpen = true;
  const closePeer = () => {
    if (isOpen) closeSync(peer);
    isOpen = false;
  };
  const dispose = () => {
    connection.close();
    closePeer();
  };
  return { ...connection, peer, closePeer, [Symbol.dispose]: dispose };
}

const wire = (text: string) => Buffer.concat([frameHeader(text.length), Buffer.from(text)]);
const nextTurn = () => new Promise((resolve) => setImmediate(resolve));

describe("frames", () => {
  test("arrive whole and in order through partial writes, whatever their size and parts", async () => {
    const random = seededRandom(1);
    const [near, far] = native.socketPair();
    using sender = openRecorded(near);
    using receiver = openRecorded(far);
    const pool = randomBytes(MB);
    const part = () => pool.subarray(random.below(9)).subarray(0, random.pick([0, 1, 300, 32_767, 32_768, 400_000]));
    const frames = Array.from({ length: 60 }, () => Array.from({ length: random.below(4) }, part));
    frames.push(Array.from({ length: 2000 }, (_, index) => pool.subarray(index, index + 3)));

    for (const parts of frames) expect(sender.write(parts)).toBe("queued");
    expect(sender.pendingBytes()).toBeGreaterThan(0);
    await until(() => receiver.seen.frames.length === frames.length);
    expect(frames.filter((parts, index) => !Buffer.concat(parts).equals(receiver.seen.frames[index]))).toEqual([]);
    expect([sender.pendingBytes(), sender.seen.drains]).toEqual([0, 1]);
  });

  test("are a big-endian length and then the parts, written at once if there is room", () => {
    using connection = withRawPeer();
    connection.write([Buffer.from("ab"), Buffer.from("c")]);
    const received = Buffer.alloc(100);
    expect(received.subarray(0, readSync(connection.peer, received))).toEqual(wire("abc"));
  });

  test("may come a byte at a time", async () => {
    using connection = withRawPeer();
    for (const byte of Buffer.concat([wire("hello"), wire(""), wire("x")])) {
      writeSync(connection.peer, Uint8Array.of(byte));
      await nextTurn();
    }
    await until(() => connection.seen.frames.length === 3);
    expect(connection.seen.frames.map(textOf)).toEqual(["hello", "", "x"]);
  });

  test("wait when the socket is already full", async () => {
    const [near, far] = native.socketPair();
    let stuffed = 0;
    expect(() => {
      for (; ; stuffed++) writeSync(near, wire("filler"));
    }).toThrow("EAGAIN");
    using sender = openRecorded(near);
    expect([sender.write([Buffer.from("last")]), sender.pendingBytes()]).toEqual(["queued", 8]);

    using receiver = openRecorded(far);
    await until(() => receiver.seen.frames.length > stuffed);
    expect([textOf(receiver.seen.frames.at(-1)), sender.seen.drains]).toEqual(["last", 1]);
  });
});

describe("limits", () => {
  test("an oversized frame closes the connection on its header alone", async () => {
    using connection = withRawPeer({ frameBytesMax: 3 });
    writeSync(connection.peer, Buffer.concat([wire("abc"), frameHeader(4)]));
    expect(await connection.closed).toBe("frame-too-large");
    expect(connection.seen.frames.map(textOf)).toEqual(["abc"]);
  });

  test("new limits apply to the very next frame", async () => {
    const sizes: number[] = [];
    const onFrame = (frame: Uint8Array) => {
      sizes.push(frame.length);
      connection.setLimits({ ...ROOMY, frameBytesMax: 5 });
    };
    using connection = withRawPeer({ frameBytesMax: 1 }, { onFrame });
    writeSync(connection.peer, Buffer.concat([wire("a"), wire("abcde"), wire("abcdef")]));
    expect([await connection.closed, sizes]).toEqual(["frame-too-large", [1, 5]]);
  });

  test("a reader that never reads costs no more than the byte limit", async () => {
    using connection = withRawPeer({ outboxBytesMax: MB });
    const part = new Uint8Array(10_000);
    let mostPending = 0;
    while (connection.write([part]) === "queued") mostPending = Math.max(mostPending, connection.pendingBytes());
    expect(mostPending).toBeWithin(MB - 10_004, MB + 1);
    expect([connection.pendingBytes(), connection.seen.closes]).toEqual([0, []]);
    expect(await connection.closed).toBe("outbox-full");
  });

  test("one frame may exceed the byte limit if nothing else waits", () => {
    using connection = withRawPeer({ outboxBytesMax: 10 });
    expect([connection.write([new Uint8Array(8 * MB)]), connection.write([])]).toEqual(["queued", "closed"]);
  });

  test("a header's claim costs no memory", async () => {
    using connection = withRawPeer({ frameBytesMax: 1024 * MB, readMsMax: 200 });
    const before = residentBytes();
    writeSync(connection.peer, frameHeader(1024 * MB));
    let most = 0;
    await until(() => {
      most = Math.max(most, residentBytes());
      return connection.seen.closes.length > 0;
    });
    expect(connection.seen.closes).toEqual(["read-deadline"]);
    expect(most - before).toBeLessThan(32 * MB);
  });
});

describe("deadlines", () => {
  test("a reader that never reads passes the write deadline", async () => {
    using connection = withRawPeer({ writeMsMax: 30 });
    connection.write([new Uint8Array(8 * MB)]);
    expect(await connection.closed).toBe("write-deadline");
  });

  test("half a header passes the read deadline, and an idle connection has none", async () => {
    using idle = withRawPeer({ readMsMax: 5, writeMsMax: 5 });
    using stalled = withRawPeer({ readMsMax: 50 });
    writeSync(idle.peer, wire("whole"));
    writeSync(stalled.peer, Uint8Array.of(0, 0));
    expect([await stalled.closed, idle.seen.closes]).toEqual(["read-deadline", []]);
  });

  test("a trickle of bytes does not put the read deadline off", async () => {
    using connection = withRawPeer({ readMsMax: 40 });
    writeSync(connection.peer, frameHeader(MB));
    const trickle = () => until(() => writeSync(connection.peer, "x") === 0);
    await expect(trickle()).rejects.toThrow("EPIPE");
    expect(await connection.closed).toBe("read-deadline");
  });

  test("time in which this process did not run is not held against the peer", async () => {
    const [near, far] = native.socketPair();
    using sender = openRecorded(near, { writeMsMax: 600 });
    using receiver = openRecorded(far, { readMsMax: 600 });
    const size = 2 * MB;
    sender.write([new Uint8Array(size)]);
    const firstPending = sender.pendingBytes();
    await until(() => sender.pendingBytes() < firstPending);
    native.poll([], [], 700);
    await until(() => receiver.seen.frames.length + receiver.seen.closes.length > 0);
    expect([receiver.seen.frames[0]?.length, sender.seen.closes]).toEqual([size, []]);
  });
});

describe("closing", () => {
  test.each([
    ["between frames", wire("ab"), "peer-closed"],
    ["in a header", wire("ab").subarray(0, 3), "peer-closed-mid-frame"],
    ["in a body", wire("ab").subarray(0, 5), "peer-closed-mid-frame"],
    ["in a large body", Buffer.concat([frameHeader(MB), Buffer.alloc(100)]), "peer-closed-mid-frame"],
  ])("by the peer %s", async (_, bytes, reason) => {
    using connection = withRawPeer();
    writeSync(connection.peer, bytes);
    connection.closePeer();
    expect(await connection.closed).toBe(reason);
  });

  test("a peer's last frame is delivered even though a write to it fails", async () => {
    using connection = withRawPeer();
    connection.write([Buffer.from("never read")]);
    writeSync(connection.peer, wire("goodbye"));
    connection.closePeer();
    expect(connection.write([Buffer.from("too late")])).toBe("closed");
    expect([await connection.closed, connection.seen.frames.map(textOf)]).toEqual(["peer-closed", ["goodbye"]]);
  });

  test("by this side is reported once, later, and stops further frames", async () => {
    const calls: string[] = [];
    const onFrame = (frame: Uint8Array) => {
      connection.close();
      connection.close();
      calls.push(`${textOf(frame)}, with ${connection.seen.closes.length} closes`);
    };
    using connection = withRawPeer({}, { onFrame });
    writeSync(connection.peer, Buffer.concat([wire("first"), wire("second")]));
    await connection.closed;
    connection.close();
    connection.setLimits(ROOMY);
    await nextTurn();
    expect([calls, connection.seen.closes]).toEqual([["first, with 0 closes"], ["closed"]]);
    expect([connection.write([]), connection.pendingBytes()]).toEqual(["closed", 0]);
  });

  test("a waiting part whose buffer is taken away is an error, and is not read", async () => {
    const [near, far] = native.socketPair();
    using sender = openRecorded(near);
    const part = new Uint8Array(4 * MB);
    sender.write([part]);
    part.buffer.transfer(0);
    using receiver = openRecorded(far);
    expect([await sender.closed, await receiver.closed]).toEqual(["io-error", "peer-closed-mid-frame"]);
  });
});

describe("large buffers", () => {
  test("are not copied on the way out: a later change to the unsent end is what arrives", async () => {
    const [near, far] = native.socketPair();
    using sender = openRecorded(near);
    const part = new Uint8Array(8 * MB);
    sender.write([part]);
    part[0] = part[part.length - 1] = 7;
    using receiver = openRecorded(far);
    await until(() => receiver.seen.frames.length > 0);
    expect([receiver.seen.frames[0]?.at(0), receiver.seen.frames[0]?.at(-1)]).toEqual([0, 7]);
  });

  test("stay alive while they wait, with no other reference", async () => {
    const [near, far] = native.socketPair();
    using sender = openRecorded(near);
    for (let index = 0; index < 4; index++) sender.write([new Uint8Array(MB).fill(index)]);
    Bun.gc(true);
    using receiver = openRecorded(far);
    await until(() => receiver.seen.frames.length === 4);
    expect(receiver.seen.frames.map((frame) => frame.at(-1))).toEqual([0, 1, 2, 3]);
  });

  test("are not copied on the way in: the peak of memory holds one frame, not two", async () => {
    const { stdout } = await runProcess(program("stream.ts", "framed", String(96 * MB), "1"));
    expect(Number(stdout)).toBeWithin(90 * MB, 140 * MB);
  });

  test("are collected as a stream of them passes", async () => {
    const { stdout } = await runProcess(program("stream.ts", "framed", "284000", "1500"));
    expect(Number(stdout)).toBeWithin(1, 80 * MB);
  });
});
