// Neither one minion nor a crowd of strangers can use up what the others need.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { runProcess } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { newKeyPair, offerKey, RETURNED, returnOfSize, TestMinion } from "../support/peer.ts";
import { Relay } from "../support/relay.ts";
import { dial, expectPing, inParallel, jidOf } from "./support.ts";

const MiB = 2 ** 20;

/** As many links as one key may have. */
async function everyLink(fleet: Fleet, stack: DisposableStack) {
  const keyPair = newKeyPair();
  const links = [];
  while (links.length < limits.linksPerMinionMax) {
    const link = stack.use(await TestMinion.connect(fleet.ports, "greedy", keyPair));
    expect((await link.hello()).type).toBe("welcome");
    links.push(link);
  }
  return links;
}

test("a minion that offers returns on all its links and sends none holds only its own share", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using stack = new DisposableStack();
  const links = await everyLink(fleet, stack);
  using extra = await TestMinion.connect(fleet.ports, "greedy", links[0].keyPair);
  expect(await extra.hello()).toEqual({ type: "closed" });
  for (const link of links) {
    link.isDeaf = true;
    for (const [stream, bytes] of [MiB, limits.bodyBytesMax].entries())
      await link.send({
        type: "offer",
        stream,
        token: 0,
        bytes,
        message: { type: "outcome", jid: jidOf(1), ...RETURNED },
      });
  }
  using _honest = await TestMinion.join(fleet.ports, "honest", { answer: () => returnOfSize(3 * MiB) });
  const { queues } = await fleet.master.status();
  expect(queues.intake_bytes).toBeWithin(1, limits.transfersAtOnce * MiB + 1);
  expect((await fleet.results("honest", "test.ping")).honest).toHaveLength(3 * MiB);
});

test("a minion that asks for files on all its links and reads none holds only its own share", async () => {
  const content = "x".repeat(MiB);
  await using fleet = await Fleet.start({ minions: [], files: { "salt/big": content } });
  const hash = new Bun.CryptoHasher("sha256").update(content).digest("hex");
  const request = dict({ saltenv: "base", files: [["big", hash]] });
  using stack = new DisposableStack();
  for (const link of await everyLink(fleet, stack)) {
    link.isDeaf = true;
    for (let asked = 0; asked < 3; asked++) void link.request("files.read", request);
  }
  using honest = await TestMinion.join(fleet.ports, "honest");
  expect((await fleet.master.status()).queues.reply_bytes).toBeWithin(1, 3 * MiB);
  expect((await honest.request("files.read", request)).value[0]).toHaveLength(MiB);
});

test("a large request whose reply is never read does not hold up the largest returns", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using greedy = await TestMinion.join(fleet.ports, "greedy");
  const request = encode(dict({ override: dict({ text: "x".repeat(2 * MiB) }) }));
  await greedy.send({ type: "request", id: 99, operation: "pillar.compile" }, request);
  greedy.isDeaf = true;
  using _honest = await TestMinion.join(fleet.ports, "honest", {
    answer: () => returnOfSize(limits.largeBodiesBytesMax),
  });
  await fleet.reaches(await fleet.submit("honest", "test.ping"), "honest", "returned");
  expect(greedy.isClosed).toBeFalse();
});

test("requests beyond a minion's limit are turned away, not queued", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using greedy = await TestMinion.join(fleet.ports, "greedy");
  const updates = Array.from({ length: 1000 }, (_, n) =>
    greedy.request("grains.update", dict({ grains: dict({ n }) })),
  );
  const failures = new Set((await Promise.all(updates)).map(({ failure }) => failure));
  expect(failures).toEqual(new Set([undefined, "The minion has too many requests at the master."]));
});

test("a key that keeps connecting without a hello is turned away", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using stack = new DisposableStack();
  const { keyPair, masterKey } = stack.use(await TestMinion.connect(fleet.ports, "mute"));
  const links = Array.from({ length: 100 }, () => stack.use(new TestMinion(fleet.ports, "mute", keyPair, masterKey)));
  await until("most to be closed", () => links.filter((link) => !link.isClosed).length <= limits.linksPerMinionMax);
  using _honest = await TestMinion.join(fleet.ports, "honest");
  await expectPing(fleet, "honest");
});

// libzmq gathers a message whole, whatever its number of frames, so only time can bound it.
test("a message that does not end counts as silence, and its link is dropped", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { heartbeat_interval: 1 } });
  using relay = await Relay.forLink(fleet);
  using greedy = await TestMinion.join(relay.ports, "greedy");
  relay.bytesPerSecond = MiB;
  greedy.sendRaw(...Array(1000).fill(Buffer.alloc(limits.chunkBytes)));
  await fleet.master.process.says("went silent for three heartbeats");
  await greedy.closed;
  expect(relay.carried.up).toBeLessThan(1000 * limits.chunkBytes);
});

test("10,000 key offers leave a bounded number of keys, and jobs go on meanwhile", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  const keyPair = newKeyPair();
  await offerKey(fleet.ports, "honest", keyPair.publicKey);
  await fleet.key("-y", "-a", "honest");
  using honest = await TestMinion.join(fleet.ports, "honest", { keyPair });
  const before = await fleet.master.status();
  const states = { pending: 0, full: 0 };
  await inParallel(10_000, 32, async (index) => {
    states[(await offerKey(fleet.ports, `stranger${index}`, randomBytes(32).toString("hex"))).state]++;
    if (index % 2500 === 1000) await expectPing(fleet, "honest");
  });
  expect(states).toEqual({ pending: limits.pendingKeysMax, full: 10_000 - limits.pendingKeysMax });
  const after = await fleet.master.status();
  expect(after.resident_bytes - before.resident_bytes).toBeLessThan(64 * MiB);
  expect(after.store_bytes).toBeLessThan(16 * MiB);
  expect(honest.isClosed).toBeFalse();
});

test("silent strangers on both ports leave the master descriptors to work with", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  await fleet.master.stop();
  fleet.master.launcher = ["prlimit", "--nofile=256:256"];
  await fleet.master.start();
  using honest = await TestMinion.join(fleet.ports, "honest");
  using stack = new DisposableStack();
  const strangers = Object.values(fleet.ports).flatMap((port) =>
    Array.from({ length: 400 }, () => stack.use(dial(port))),
  );
  await until("most to be closed", () => strangers.filter(({ socket }) => !socket.destroyed).length < 200, 9000);
  using _late = await TestMinion.join(fleet.ports, "late");
  expect(await fleet.results("*", "test.ping")).toEqual({ honest: true, late: true });
  expect(honest.isClosed).toBeFalse();
});

test("a master with no descriptor to spare lives on, and can still drop a link", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using honest = await TestMinion.join(fleet.ports, "honest");
  using faulty = await TestMinion.join(fleet.ports, "faulty");
  const { pid } = fleet.master.process;
  const setLimit = (soft) => runProcess(["prlimit", `--pid=${pid}`, `--nofile=${soft}:`]);
  const inUse = readdirSync(`/proc/${pid}/fd`).map(Number);
  const limit = Math.max(...inUse) + 1;
  await setLimit(limit);
  using stack = new DisposableStack();
  for (let free = limit - inUse.length + 10; free > 0; free--) stack.use(dial(fleet.ports.link_port));
  await until("the last descriptor to go", () => readdirSync(`/proc/${pid}/fd`).length === limit);
  faulty.sendRaw(Buffer.from("malformed"));
  await faulty.closed;
  expect((await honest.roundTrip()).isClosed).toBeUndefined();
  await setLimit(limit + 100);
  await expectPing(fleet, "honest");
});
