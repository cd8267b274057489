// libzmq through the addon, on loopback.
import { describe, expect, test } from "bun:test";
import { closeSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runProcess } from "../support/binary.ts";
import { isSanitized } from "./sanitizer.ts";
import { MB, native, program, statusField, textOf } from "./support.ts";
import { framesOf, openSocket, textsOf, ZMQ } from "./zmq-support.ts";

async function routerAndDealer(routerOptions: [number, number | bigint][] = []) {
  const [router, dealer] = [openSocket(ZMQ.ROUTER), openSocket(ZMQ.DEALER)];
  for (const [option, value] of routerOptions) router.setOption(option, value);
  const endpoint = await router.listen();
  dealer.setOption(ZMQ.ROUTING_ID, Buffer.from("web1"));
  dealer.connect(endpoint);
  const close = () => {
    router.close();
    dealer.close();
  };
  return { router, dealer, endpoint, [Symbol.dispose]: close };
}

describe("messages", () => {
  test("keep their frames, each of which is its parts joined", async () => {
    using link = await routerAndDealer();
    expect(link.router.receive()).toBeUndefined();
    const large = "x".repeat(100_000);
    expect(link.dealer.send([[], [Buffer.from("a"), new Uint8Array(), Buffer.from(large)]])).toBe("sent");
    const message = await link.router.next();
    link.router.close();
    Bun.gc(true);
    expect([textsOf(message), message.userId]).toEqual([["web1", "", `a${large}`], undefined]);
  });

  test("lose their frames past the sixteenth, and the next is unharmed", async () => {
    using link = await routerAndDealer();
    const numbers = Array.from({ length: 40 }, (_, index) => String(index));
    link.dealer.send(framesOf(...numbers));
    link.dealer.send(framesOf("next"));
    expect(textsOf(await link.router.next())).toEqual(["web1", ...numbers.slice(0, 15)]);
    expect(textsOf(await link.router.next())).toEqual(["web1", "next"]);
  });

  test("that are unroutable or malformed leave nothing half sent", async () => {
    using link = await routerAndDealer([[ZMQ.ROUTER_MANDATORY, 1]]);
    link.dealer.send(framesOf("here"));
    await link.router.next();
    expect(link.router.send(framesOf("nobody", "web1", "lost"))).toBe("unroutable");
    expect(() => link.router.send([...framesOf("web1", "lost"), ["text"]])).toThrow(TypeError);
    link.router.send(framesOf("web1", "one", "two"));
    expect(textsOf(await link.dealer.next())).toEqual(["one", "two"]);
  });

  test("are refused whole when the queue is full", async () => {
    using sender = openSocket(ZMQ.DEALER);
    using receiver = openSocket(ZMQ.DEALER);
    sender.setOption(ZMQ.SNDHWM, 2);
    receiver.setOption(ZMQ.RCVHWM, 2);
    receiver.bind("inproc://full");
    sender.connect("inproc://full");
    let sent = 0;
    while (sender.send(framesOf("head", String(sent))) === "sent") sent++;
    expect([sent, sender.getIntOption(ZMQ.SNDHWM)]).toEqual([4, 2]);
    for (let index = 0; index < sent; index++) expect(textsOf(receiver.receive())).toEqual(["head", String(index)]);
    expect(receiver.receive()).toBeUndefined();
  });

  test("over the size limit cost their connection", async () => {
    using link = await routerAndDealer([[ZMQ.MAXMSGSIZE, 1000n]]);
    using events = link.router.openMonitor(ZMQ.EVENT_DISCONNECTED);
    link.dealer.send([[new Uint8Array(1001)]]);
    expect(textOf((await events.next()).frames[1])).toBe(link.endpoint);
    expect(link.router.receive()).toBeUndefined();
  });

  // The sanitizer holds freed memory back, which spoils these two measurements.
  test.skipIf(isSanitized)("are not copied when large: the peak holds one sent and one received", async () => {
    const { stdout } = await runProcess(program("stream.ts", "zmq", String(96 * MB), "1"));
    expect(Number(stdout)).toBeWithin(90 * MB, 240 * MB);
  });

  test.skipIf(isSanitized)("are collected as a stream of them passes", async () => {
    const { stdout } = await runProcess(program("stream.ts", "zmq", "284000", "1500"));
    expect(Number(stdout)).toBeWithin(1, 80 * MB);
  });
});

test("a peer is dropped by its descriptor only if the cookie still matches", async () => {
  using link = await routerAndDealer([[ZMQ.ROUTER_NOTIFY, ZMQ.NOTIFY_DISCONNECT]]);
  link.dealer.send(framesOf("here"));
  const { sourceFd } = await link.router.next();
  const identity = native.socketIdentity(sourceFd);
  expect(`tcp://${identity.peerAddress}:${identity.localPort}`).toBe(link.endpoint);
  expect(identity.peerPort).not.toBe(identity.localPort);
  expect(native.shutdownSocket(sourceFd, identity.cookie + 1n)).toBe(false);
  expect(native.shutdownSocket(sourceFd, identity.cookie)).toBe(true);
  expect(textsOf(await link.router.next())).toEqual(["web1", ""]);
});

test("only a connected TCP socket has an identity", () => {
  const others = [...native.socketPair(), ...native.pipe()];
  for (const fd of [...others, -1, 999_999]) expect(native.socketIdentity(fd)).toBeUndefined();
  for (const fd of others) closeSync(fd);
});

test("failures carry the system's code", async () => {
  using link = await routerAndDealer();
  expect(() => link.dealer.bind(link.endpoint)).toThrow(expect.objectContaining({ code: "EADDRINUSE" }));
  expect(() => link.dealer.connect("nonsense")).toThrow("EINVAL");
  expect(() => link.dealer.setOption(ZMQ.LINGER, 1n)).toThrow("EINVAL");
  expect(() => native.zmqSocket(999)).toThrow("EINVAL");
  link.dealer.close();
  expect(() => link.dealer.receive()).toThrow("ENOTSOCK");
});

test("libzmq's threads take no signals", async () => {
  using _link = await routerAndDealer();
  const tasks = readdirSync("/proc/self/task").map((id) => `self/task/${id}`);
  const masks = tasks.filter((task) => statusField("Name", task)?.startsWith("ZMQbg/IO"));
  // Signals 1 to 31, less the two that cannot be blocked. Each test file of this process has loaded its own libzmq.
  expect(new Set(masks.map((task) => statusField("SigBlk", task)?.slice(-8)))).toEqual(new Set(["7ffbfeff"]));
});

describe("CURVE, with the zeromq package under Node as the peer", () => {
  async function handshake(status: string) {
    const stack = new DisposableStack();
    const [server, client] = [native.curveKeyPair(), native.curveKeyPair()];
    const zap = stack.use(openSocket(ZMQ.REP));
    zap.bind("inproc://zeromq.zap.01");
    const router = stack.use(openSocket(ZMQ.ROUTER));
    router.setOption(ZMQ.CURVE_SERVER, 1);
    router.setOption(ZMQ.CURVE_SECRETKEY, Buffer.from(server.secretKey));
    const settings = JSON.stringify({ endpoint: await router.listen(), serverKey: server.publicKey, ...client });
    const peer = runProcess(["node", join(import.meta.dir, "programs/curve-peer.cjs"), settings], {
      env: { LD_PRELOAD: undefined },
    });
    const early = peer.then((result) => Promise.reject(new Error(`The peer ended early: ${result.stderr}`)));
    const [version, id, , address, , mechanism, key] = (await Promise.race([zap.next(), early])).frames;
    expect([textOf(address), textOf(mechanism), key?.length]).toEqual(["127.0.0.1", "CURVE", 32]);
    zap.send([[version], [id], ...framesOf(status, "", "web1", "")]);
    return Object.assign(stack, { router, peer });
  }

  test("an admitted key's messages carry the User-Id that the handler gave", async () => {
    using session = await handshake("200");
    const { frames, userId } = await session.router.next();
    expect([userId, textOf(frames[1]), frames[2]]).toEqual(["web1", "hello", new Uint8Array(300_000).fill(7)]);
    session.router.send([[frames[0]], ...framesOf("welcome", "web1")]);
    expect((await session.peer).stdout).toBe("welcome web1\n");
  });

  test("a refused key gets nothing through", async () => {
    using session = await handshake("400");
    expect([(await session.peer).stdout, session.router.receive()]).toEqual(["refused with 400\n", undefined]);
  });
});
