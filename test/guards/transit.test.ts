// Somebody on the network, who can read, change and repeat bytes, or stand in for the master.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { Fleet, until } from "../support/fleet.ts";
import { TestMaster } from "../support/peer.ts";
import { Relay } from "../support/relay.ts";
import { dial, expectPing, jidOf } from "./support.ts";

const COUNT = "echo ran >> $HOST_DIR/counter";
const runsOn = (minion) => {
  const path = `${minion.root}/counter`;
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").length - 1 : 0;
};

test("a capture of both ports shows no job, return, file, pillar or grain", async () => {
  await using fleet = await Fleet.start({
    minions: [],
    files: { "pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "key: marker-pillar", "salt/f": "marker-file" },
  });
  using relay = await Relay.forLink(fleet);
  relay.record();
  await fleet.addMinion("web1", { ...relay.ports, grains: { role: "marker-grain" } }).start();
  expect(await fleet.results("web1", "cmd.run", "echo marker-job")).toEqual({ web1: "marker-job" });
  expect(await fleet.results("web1", "pillar.get", "key")).toEqual({ web1: "marker-pillar" });
  expect(await fleet.results("web1", "cp.get_file_str", "salt://f")).toEqual({ web1: "marker-file" });
  for (const direction of ["up", "down"] as const) {
    const capture = relay.recorded(direction).toString("latin1");
    expect(capture).toContain("CURVE");
    expect(capture).not.toMatch(/marker-|cmd\.run|pillar\.get/);
  }
});

test("a minion tells a master with another key nothing, keeps trying, and rejoins its own", async () => {
  await using fleet = await Fleet.start();
  const minion = fleet.minion("web1");
  await fleet.master.stop();
  {
    using impostor = new TestMaster(fleet.ports);
    await minion.process.says("not the one that this minion trusts");
    await until("a second try", () => impostor.offers.length > 1);
    expect(impostor.sessions.size).toBe(0);
    expect(Object.keys(impostor.offers[0])).toEqual(["id", "publicKey"]);
  }
  await until(
    "the impostor's port to close",
    async () => (await dial(fleet.ports.link_port, "xx").closed).length === 0,
  );
  await fleet.master.start();
  await fleet.master.process.says("Minion connected.");
  await expectPing(fleet, "web1");
});

test("with master_finger, a stranger is not trusted even at first contact", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const [, master_finger] = await fleet.master.process.says(/fingerprint=(\S+)/);
  using impostor = new TestMaster();
  const minion = fleet.addMinion("web1", { ...impostor.ports, master_finger });
  await minion.spawn().says("but master_finger is");
  expect(impostor.sessions.size).toBe(0);
  await minion.stop();
  minion.configure(fleet.ports);
  await minion.start();
});

test.each(["down", "up"] as const)(
  "one flipped bit on the way %s ends the link, and the job runs once",
  async (way) => {
    await using fleet = await Fleet.start({ minions: [] });
    using relay = await Relay.forLink(fleet);
    const minion = fleet.addMinion("web1", relay.ports);
    await minion.start();
    relay.flipBit(way);
    const jid = await fleet.submit("--deliver-within", "1m", "web1", "cmd.run", `${COUNT}; echo whole`);
    await minion.process.says("was lost");
    await fleet.reaches(jid, "web1", "returned");
    expect([await fleet.runner("jobs.lookup_jid", jid), runsOn(minion)]).toEqual([{ web1: "whole" }, 1]);
  },
);

test("a recorded session does nothing at either end, before or after restarts", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using relay = await Relay.forLink(fleet);
  const minion = fleet.addMinion("web1");
  await minion.start();
  await minion.stop();
  minion.configure(relay.ports);
  relay.record();
  await minion.start();
  await fleet.run("web1", "cmd.run", COUNT);
  const [up, down] = [relay.recorded("up"), relay.recorded("down")];
  relay[Symbol.dispose]();

  let replays = 0;
  const player = createServer((socket) => {
    socket.on("error", () => {}).on("close", () => replays++);
    socket.resume().write(down);
  }).listen(relay.ports.link_port, "127.0.0.1");
  try {
    for (const isRestarted of [false, true]) {
      if (isRestarted) {
        await Promise.all([minion.stop("SIGKILL"), fleet.master.stop("SIGKILL")]);
        await fleet.master.start();
        minion.spawn();
      }
      const seen = replays;
      await until("the minion to drop two replays", () => replays > seen + 1);
      await dial(fleet.ports.link_port, up).closed;
      expect((await fleet.master.status()).links.connected).toBe(0);
      expect((await minion.status()).link.connected).toBeFalse();
    }
  } finally {
    player.close();
  }
  expect(runsOn(minion)).toBe(1);
  expect(Object.keys(await fleet.runner("jobs.list_jobs"))).toHaveLength(1);
});

test("a job that comes again on a sound link runs once: at once, after 1,000 others, and after a restart", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using master = new TestMaster();
  const minion = fleet.addMinion("web1", master.ports);
  minion.spawn();
  let session = await master.nextSession();
  let next = 1;
  async function finish(count, fun, arg) {
    for (let sent = 0; sent < count; sent++) void session.order(jidOf(next++), fun, arg);
    for (let done = 0; done < count; done++) {
      const { jid } = (await session.next("outcome")).message;
      void session.send({ type: "ack", jid });
    }
  }
  const repeat = () => session.order(jidOf(1), "cmd.run", [COUNT]);
  /** The minion answers a repeat without running it, or else a later job shows that it has been passed over. */
  async function repeatAndSettle() {
    await repeat();
    await session.order(jidOf(next), "cmd.run", ["true"]);
    await session.next("outcome", ({ jid }) => jid === jidOf(next));
    await session.send({ type: "ack", jid: jidOf(next++) });
    await until("the minion to be idle", async () => (await minion.status()).jobs.running === 0);
    for (const { message } of session.received.splice(0))
      if (message.type === "outcome") await session.send({ type: "ack", jid: message.jid });
    expect(runsOn(minion)).toBe(1);
  }

  await repeat();
  await finish(1, "cmd.run", [COUNT]);
  await repeatAndSettle();
  await finish(1000, "test.ping", []);
  await repeatAndSettle();
  await minion.stop("SIGKILL");
  minion.spawn();
  session = await master.nextSession();
  await repeatAndSettle();

  await session.order(jidOf(next), "cmd.run", [COUNT], { deliverByMs: session.clockMs - 1 });
  expect((await session.next("outcome", ({ jid }) => jid === jidOf(next))).message.status).toBe("expired");
  expect(runsOn(minion)).toBe(1);
});
