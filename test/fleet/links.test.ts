// Links that go silent, idle or elsewhere, and what the master says of hosts that are not there.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { isRoot, runProcess } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { absent, attended, COUNT, HELD, present, release, runs, started, takeDown } from "../support/jobs.ts";
import { Relay } from "../support/relay.ts";

const QUICK_PULSE = { heartbeat_interval: 0.5 };
const SILENT = "went silent for three heartbeats";

async function behindRelay(fleet: Fleet, ...ids: string[]) {
  const relay = await Relay.forLink(fleet);
  await Promise.all(ids.map((id) => fleet.addMinion(id, relay.ports).start()));
  return relay;
}

test("a stopped minion is named without any wait, with when it was last seen and why", async () => {
  await using fleet = await Fleet.start({ minions: ["web1", "web2", "web3"] });
  await takeDown(fleet, "web2");
  await takeDown(fleet, "web3", "SIGKILL");
  const { status, json } = await fleet.run("-t", "3600", "--out=json", "--static", "*", "test.ping");
  const lastSeen = (reason) =>
    expect.stringMatching(`^Minion did not return\\. \\[Not connected\\] Last seen \\d{4}-\\S+Z: ${reason}\\.$`);
  expect(json()).toEqual({
    web1: true,
    web2: lastSeen("the minion shut down"),
    web3: lastSeen("its connection closed"),
  });
  expect(status).toBe(1);
});

test("both ends notice a silent link, and it is made again with no restart", async () => {
  await using fleet = await Fleet.start({ minions: [], master: QUICK_PULSE });
  using relay = await behindRelay(fleet, "web1");
  relay.silence();
  relay.allow();
  await Promise.all([fleet.master.process.says(SILENT), fleet.minion("web1").process.says(SILENT)]);
  await present(fleet, "web1");
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
});

test.each(["up", "down"])("a job sent into a link that loses all that goes %s runs once", async (direction) => {
  await using fleet = await Fleet.start({ minions: [], master: { heartbeat_interval: 1 } });
  using relay = await behindRelay(fleet, "web1");
  relay.silence(direction);
  expect(await fleet.results("-t", "60", "web1", "cmd.run", `${COUNT}; echo hi`)).toEqual({ web1: "hi" });
  expect(runs(fleet)).toEqual([1]);
});

test("the one connection is never idle, so a firewall does not forget it", async () => {
  await using fleet = await Fleet.start({ minions: [], master: QUICK_PULSE });
  using relay = await behindRelay(fleet, "web1");
  relay.idleMsMax = 1000;
  const { connections } = relay;
  const until5s = performance.now() + 5000;
  await until("ten heartbeats to pass", () => performance.now() > until5s);
  expect(await fleet.results("web1", "saltutil.refresh_pillar")).toEqual({ web1: true });
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  expect(relay.connections).toBe(connections);
});

test("presence is known from links, so minions behind one address are told apart", async () => {
  await using fleet = await Fleet.start({ minions: [], master: QUICK_PULSE });
  using _relay = await behindRelay(fleet, "web1", "web2", "web3");
  expect(await fleet.runner("manage.present")).toEqual(["web1", "web2", "web3"]);
  fleet.minion("web2").process.signal("SIGSTOP");
  await absent(fleet, "web2");
  expect(await fleet.runner("manage.present")).toEqual(["web1", "web3"]);
  expect((await fleet.results("web2", "test.ping")).web2).toContain(SILENT);
});

test("a large return that is cut off in mid-transfer arrives whole on the next link", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using relay = await behindRelay(fleet, "web1");
  relay.bytesPerSecond = 1_000_000;
  const results = fleet.results("-t", "60", "web1", "cmd.run", `${COUNT}; yes abc | head -n 500000`);
  await until("the return to be under way", () => relay.carried.up > 300_000);
  relay.cut();
  relay.bytesPerSecond = Number.POSITIVE_INFINITY;
  expect((await results).web1 === "abc\n".repeat(500_000).trimEnd()).toBe(true);
  expect(runs(fleet)).toEqual([1]);
});

test("-t does not bound a running job, but does bound the wait for a host that has become unreachable", async () => {
  await using fleet = await Fleet.start({ minions: ["web1"] });
  using relay = await behindRelay(fleet, "web2");
  const { command, jid } = await attended(fleet, "-t", "2", "--out=json", "--static", "*", "cmd.run", HELD);
  await fleet.reaches(jid, "web1", "running");
  await fleet.reaches(jid, "web2", "running");
  relay.refuse();
  relay.cut();
  // When a command with a longer -t has given up on that host, the time has passed for the first too.
  await fleet.run("-t", "2.5", "--deliver-within", "1m", "web2", "test.ping");
  release(fleet.minion("web1"));
  const { status, stdout } = await command.finished;
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toEqual({
    web1: "done",
    web2: expect.stringMatching(`\\[Not connected\\] .* will be collected .* jobs.status ${jid}$`),
  });

  release(fleet.minion("web2"));
  relay.allow();
  await fleet.reaches(jid, "web2", "returned");
  expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ web1: "done", web2: "done" });
  expect(runs(fleet)).toEqual([1, 1]);
});

test("-t bounds the wait for a host that has not confirmed, which may yet run the job", async () => {
  await using fleet = await Fleet.start();
  const web1 = fleet.minion("web1");
  web1.process.signal("SIGSTOP");
  const { command, jid } = await attended(fleet, "-t", "0.2", "web1", "cmd.run", COUNT);
  expect(await command.finished).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("Minion did not return. [No response] It has not confirmed the job"),
  });
  web1.process.signal("SIGCONT");
  await started(web1);
  await fleet.reaches(jid, "web1", "returned");
});

const hasNamespaces = isRoot && (await runProcess(["sh", "-c", "unshare --mount true"])).status === 0;
if (!hasNamespaces) console.warn("Skipping the test of a master that moves: it needs root and mount namespaces.");

test.skipIf(!hasNamespaces)("a minion follows its master's name to a new address", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const hosts = fleet.scratch.write("hosts", "127.0.0.1 master.test\n");
  const web1 = fleet.addMinion("web1", { master: "master.test" });
  web1.launcher = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts];
  await web1.start();

  await fleet.master.stop();
  await web1.process.says("Cannot reach a master at 127.0.0.1");
  fleet.master.configure({ interface: "127.0.0.2" });
  await fleet.master.start();
  writeFileSync(hosts, "127.0.0.2 master.test\n");
  // Well under the half minute for which Bun would cache the old answer.
  await web1.process.says("Connected to the master. address=127.0.0.2", 15_000);
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
});
