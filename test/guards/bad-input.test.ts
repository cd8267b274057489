// Input that is malformed, oversized or slow costs its own connection, and nobody else anything.
import { expect, test } from "bun:test";
import { limits } from "../../src/config/limits.ts";
import { Encoded, encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { BODY_DEPTH_MAX } from "../../src/wire/checked.ts";
import { withLength } from "../../src/wire/frame.ts";
import { LINK_FRAME_BYTES_MAX } from "../../src/wire/messages.ts";
import { Fleet, until } from "../support/fleet.ts";
import { newKeyPair, RETURNED, TestMaster, TestMinion } from "../support/peer.ts";
import { randomValue, seededRandom } from "../support/random.ts";
import { dial, expectPing, frameOf, jidOf, listen } from "./support.ts";

const nested = (depth) => Buffer.concat([Buffer.alloc(depth, 0x91), Buffer.of(0xc0)]);

/** A list of `count` values of one byte each. */
function listOf(count, byte) {
  const list = Buffer.alloc(5 + count, byte);
  list[0] = 0xdd;
  list.writeUInt32BE(count, 1);
  return list;
}

const heartbeat = frameOf({ type: "heartbeat", clockMs: 1 });

const NOT_FRAMES = {
  text: Buffer.from("not msgpack"),
  truncated: heartbeat.subarray(0, -3),
  "with trailing bytes": Buffer.concat([heartbeat, Buffer.of(0)]),
  "deeply nested": nested(60_000),
  "claiming four billion items": Buffer.from("ddffffffff", "hex"),
  "with a __proto__ key": frameOf(JSON.parse('{"__proto__": {"type": "heartbeat"}}')),
  "of an inherited type": frameOf({ type: "constructor" }),
};

const offer = (stream, bytes, message = { type: "outcome", jid: jidOf(1), ...RETURNED }) =>
  frameOf({ type: "offer", stream, token: 1, bytes, message });

/** Each is a list of messages, and each message a frame or a list of frames. */
const LINK_FAULTS = {
  ...Object.fromEntries(Object.entries(NOT_FRAMES).map(([name, bytes]) => [name, [bytes]])),
  empty: [Buffer.alloc(0)],
  oversized: [Buffer.alloc(LINK_FRAME_BYTES_MAX + 1)],
  "two frames": [[heartbeat, heartbeat]],
  "a thousand frames": [Array(1000).fill(heartbeat)],
  "a large body without credit": [frameOf({ type: "output", jid: jidOf(1) }, Buffer.alloc(20_000))],
  "a chunk without credit": [frameOf({ type: "chunk", stream: 9, token: 0 }, Buffer.alloc(10))],
  "credit for nothing": [frameOf({ type: "credit", stream: 9, token: 0 })],
  "an oversized offer": [offer(0, limits.bodyBytesMax + 1)],
  "an offer of an offer": [offer(0, 10_000, { type: "offer" })],
  "one stream twice": [offer(0, 10_000), offer(0, 10_000)],
  "too many offers": Array.from({ length: limits.offersMax + 1 }, (_, stream) => offer(stream, 10_000)),
};

test("a bad message on the link closes that link alone, before its hello or after", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using bystander = await TestMinion.join(fleet.ports, "bystander");
  for (const [name, messages] of Object.entries(LINK_FAULTS)) {
    const id = name.replaceAll(" ", "-");
    for (const connect of [TestMinion.join, TestMinion.connect]) {
      using peer = await connect(fleet.ports, `${id}-${connect.name}`);
      // Credit for its offers would otherwise upset the test's own end.
      peer.isDeaf = true;
      for (const frames of messages) peer.sendRaw(...[frames].flat());
      await until(`the link to close for: ${name}`, () => peer.isClosed, 10_000);
    }
  }
  await expectPing(fleet, "bystander");
  expect(bystander.isClosed).toBeFalse();
  expect((await fleet.master.status()).queues).toMatchObject({ intake_bytes: 0, intake_waiting: 0 });
});

test("a bad message from the master costs the minion that link, and it comes back", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using master = new TestMaster();
  fleet.addMinion("web1", master.ports).spawn();
  const deadlines = { deliverByMs: 1e15, startByMs: 1e15 };
  const order = { type: "job", jid: jidOf(1), fun: "test.ping", user: "", follow: false, ...deadlines };
  for (const frame of [NOT_FRAMES["deeply nested"], LINK_FAULTS.oversized[0], frameOf(order, Buffer.of(0xc1))])
    (await master.nextSession()).sendRaw(frame);
  const session = await master.nextSession();
  await session.order(jidOf(2), "test.ping");
  expect((await session.next("outcome", ({ jid }) => jid === jidOf(2))).message.status).toBe("returned");
});

test("grains or an inventory that would be costly to decode are refused", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const costly = new Encoded(listOf(3_000_000, 0x80));
  const keyPair = newKeyPair();
  for (const ready of [
    { jobs: { a: costly } },
    { grains: { a: costly } },
    { grains: { a: new Encoded(nested(300)) } },
  ]) {
    using peer = await TestMinion.join(fleet.ports, "web1", { keyPair, ...ready });
    await peer.closed;
  }
  expect(fleet.master.process.stderr).not.toContain("Minion connected.");
});

test("a return that cannot be read is recorded as such, and no return ends a listener", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const returns = {
    cut: Buffer.from("dc0010", "hex"),
    deep: nested(BODY_DEPTH_MAX + 1),
    many: listOf(limits.bodyValuesMax, 0x80),
    deepest: nested(BODY_DEPTH_MAX),
    sound: encode(true),
  };
  using peers = new DisposableStack();
  for (const [id, body] of Object.entries(returns))
    peers.use(await TestMinion.join(fleet.ports, id, { answer: () => body }));
  const events = await listen(fleet);
  const { cut, deep, many, sound } = await fleet.results("*", "test.ping");
  expect([cut, deep, many, sound]).toEqual([...Array(3).fill(expect.stringContaining("Its return is damaged")), true]);
  await until("an event for each host", () => events().filter(([, { fun, id }]) => fun && id).length === 5);
  const [jid] = Object.keys(await fleet.runner("jobs.list_jobs"));
  expect((await fleet.runner("jobs.list_job", jid)).Result.sound.return).toBeTrue();
});

/** Sound msgpack that no minion of ours would write. */
const EXOTIC = [
  "8191c0c0", // a list as a key
  "818101c0c0", // a mapping as a key
  "81c401ffc0", // bytes as a key
  "82cb7ff8000000000000c0a161cb7ff0000000000000", // NaN as a key, and infinity
  "a2c328", // text that is not UTF-8
  "d4ff00", // an unknown extension
  `c8c35002${"39".repeat(50_000)}`, // an integer of 50,000 digits
].map((hex) => new Encoded(Buffer.from(hex, "hex")));

test("odd values in any request, grain or return trouble neither the master nor an operator's command", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const random = seededRandom(7);
  const oddValue = () => (random.chance(0.3) ? random.pick(EXOTIC) : randomValue(random));
  const odd = (...keys) => Object.fromEntries(keys.filter(() => random.chance(0.7)).map((key) => [key, oddValue()]));
  using peers = new DisposableStack();
  for (let index = 0; index < 40; index++) {
    const peer = peers.use(
      await TestMinion.join(fleet.ports, `odd${index}`, { grains: odd("os", "ipv4", "ipv6", "0") }),
    );
    peer.answer = ({ jid }) => {
      const state = dict(
        odd("result", "changes", "comment", "name", "duration", "start_time", "__run_num__", "warnings"),
      );
      const value = random.chance(0.7) ? dict({ "a_|-b_|-c_|-d": state }) : oddValue();
      const outputter = random.pick(["highstate", "highstate", "key", "no_return", "txt", "yaml", "constructor"]);
      return void peer.sendReturn(jid, encode(value), { outputter });
    };
    const fields = ["saltenv", "pillarenv", "paths", "files", "offset", "prefix", "override", "tag", "data", "arg"];
    for (const operation of [
      "files.find",
      "files.read",
      "files.list",
      "pillar.compile",
      "events.fire",
      "jobs.record",
    ]) {
      const request = random.chance(0.8) ? dict(odd(random.pick(fields), "saltenv")) : oddValue();
      const { isClosed, failure = "" } = await peer.request(operation, encode(request));
      expect([isClosed, /internal error/i.test(failure)]).toEqual([undefined, false]);
    }
  }
  using _sound = await TestMinion.join(fleet.ports, "sound", { grains: { os: "Debian", ipv4: ["10.0.0.1"], 0: "a" } });
  for (const target of ["-G os:Debian", "-P os:^Deb", "-S 10.0.0.0/24", "-G *:Debian"])
    expect(await fleet.results(...target.split(" "), "test.ping")).toMatchObject({ sound: true });
  const outputs = ["highstate", "json", "yaml", "txt", "pprint"].map((name) => `--out=${name}`);
  for (const flag of [...outputs, "--summary", "--state-output=terse", "--static"]) {
    const { stdout, stderr } = await fleet.run(flag, "*", "state.apply");
    expect([new Set(stdout.match(/odd\d+|sound/g)).size, flag, stderr]).toEqual([41, flag, expect.any(String)]);
  }
});

test("a bad or slow request at the join port is refused, and makes no key", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const port = fleet.ports.join_port;
  using slow = dial(port, "POST /v1/join HTTP/1.1\r\nX: ");
  const drip = setInterval(() => slow.socket.write("x"), 200);
  slow.closed.then(() => clearInterval(drip));

  const post = (body, length = body.length) => `POST /v1/join HTTP/1.1\r\nContent-Length: ${length}\r\n\r\n${body}`;
  const { publicKey } = newKeyPair();
  const requests = [
    "\0\xff\r\n\r\n",
    "x".repeat(100_000),
    post("x".repeat(100_000)),
    post("[".repeat(5000), "9".repeat(400)),
    ...["", "{", "null", "[".repeat(3000), '{"id": "a"}'].map((body) => post(body)),
    ...[7, "", "a b", "a\nb", "\x1b[2J", "x".repeat(256)].map((id) => post(JSON.stringify({ id, publicKey }))),
  ];
  for (const request of requests) expect(String(await dial(port, request).closed)).toMatch(/^(HTTP\/1.1 4|$)/);
  using _minion = await TestMinion.join(fleet.ports, "web1");
  expect(String(await slow.closed)).toBe("");
  expect((await fleet.key("--out=json")).json()).toMatchObject({ minions: ["web1"], minions_pre: [] });
});

test("a bad frame on a local socket closes that connection alone", async () => {
  await using fleet = await Fleet.start();
  const frames = Object.values(NOT_FRAMES).map((bytes) => Buffer.concat(withLength([bytes])));
  for (const daemon of [fleet.master, fleet.minion("web1")]) {
    using bystander = dial(daemon.socketPath, Buffer.of(0, 0));
    for (const bytes of [...frames, Buffer.alloc(4), Buffer.alloc(4, 0xff)])
      expect(await dial(daemon.socketPath, bytes).closed).toHaveLength(0);
    await daemon.process.says("reason=frame-too-large");
    expect(bystander.socket.destroyed).toBeFalse();
  }
  expect(await fleet.results("web1", "cmd.run", "echo hi")).toEqual({ web1: "hi" });
});
