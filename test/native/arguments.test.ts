// Wrong arguments throw. They never crash, and never reach a system call.
import { expect, test } from "bun:test";
import { closeSync, readFileSync } from "node:fs";
import { native, openRecorded, ROOMY } from "./support.ts";
import { openSocket, ZMQ } from "./zmq-support.ts";

const WRONG = [undefined, null, true, Symbol(), {}, [[{}]], new Float64Array(2), new ArrayBuffer(2)];

function expectRefusals(object: object, names: string[]) {
  for (const name of names) {
    for (const value of WRONG) expect(() => object[name](value, value, value), name).toThrow(/ must /);
  }
}

test("the addon has exactly the functions that its interface declares", () => {
  const declared = readFileSync(`${import.meta.dir}/../../src/host/native/addon.d.ts`, "utf8").split(
    "interface Addon",
  )[1];
  expect(Object.keys(native).sort()).toEqual(declared.match(/(?<=^ {2})\w+(?=\()/gm).sort());
});

test("the addon's functions refuse values of the wrong type", () => {
  const takeNothing = ["socketPair", "openInotify", "pipe", "curveKeyPair", "bootClockMs", "monotonicClockMs"];
  expectRefusals(
    native,
    Object.keys(native).filter((name) => !takeNothing.includes(name)),
  );
});

test("so do the methods of connections and sockets", () => {
  const [near, far] = native.socketPair();
  using connection = openRecorded(near);
  expectRefusals(connection, ["write", "setLimits"]);
  closeSync(far);
  using socket = openSocket(ZMQ.DEALER);
  expectRefusals(socket, ["setOption", "getIntOption", "bind", "connect", "monitor", "send"]);
  expect(() => socket.receive.call({})).toThrow();
});

test("numbers must be whole and in range", () => {
  for (const number of [-1, 1.5, 2 ** 40, Number.NaN, Number.POSITIVE_INFINITY]) {
    expect(() => native.tryLock(number)).toThrow(RangeError);
    expect(() => native.checkMsgpack(new Uint8Array(), number)).toThrow(RangeError);
  }
  expect(() => native.reap(0)).toThrow(RangeError);
  expect(() => native.poll([0], [], 0)).toThrow(RangeError);
  const request = { path: "/bin/true", argv: ["true"], env: [], fds: [], isolation: "none" };
  expect(() => native.spawn({ ...request, user: { uid: 2 ** 32 - 1, gid: 0, groups: [] } })).toThrow(RangeError);
  expect(() => native.spawn({ ...request, isolation: "other" })).toThrow(RangeError);
});

test("a descriptor that is refused stays the caller's", () => {
  const [socket, peer] = native.socketPair();
  const pipe = native.pipe();
  expect(() => openRecorded(pipe[0])).toThrow("ENOTSOCK");
  expect(() => native.openFramed(socket, ROOMY, {})).toThrow("onFrame must be a function");
  expect(() => openRecorded(socket, { readMsMax: 0 })).toThrow(RangeError);
  for (const fd of [socket, peer, ...pipe]) expect(() => closeSync(fd)).not.toThrow();
});
