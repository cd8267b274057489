// Two hosts with one id and key, and the hosts that only look like that.
import { expect, test } from "bun:test";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { Fleet, until } from "../support/fleet.ts";
import { TestMinion } from "../support/peer.ts";
import { Relay } from "../support/relay.ts";

/** As from a disk image: the same key, id and journal. */
function cloneOf(fleet, original) {
  const clone = fleet.addMinion("copy", { id: original.name });
  for (const folder of ["etc/saltbox", "var/lib"])
    cpSync(`${original.root}/${folder}`, `${clone.root}/${folder}`, { recursive: true });
  return clone;
}

test("a clone is named and refused through restarts of both daemons, and takes over when the first is gone", async () => {
  await using fleet = await Fleet.start();
  const first = fleet.minion("web1");
  const copy = cloneOf(fleet, first);
  const answerer = async () => (await fleet.results("web1", "config.get", "root_dir")).web1;
  const listener = fleet.background([
    "runner",
    "-c",
    fleet.master.configDir,
    "state.event",
    "saltbox/clone/*",
    "count=1",
  ]);
  await until("the listener", async () => (await fleet.master.status()).queues.event_listeners > 0);
  const gate = fleet.scratch.path("gate");
  const jid = await fleet.submit("web1", "cmd.run", `touch ${gate}.waits; until test -e ${gate}; do sleep 0.1; done`);
  await until("the job to start", () => existsSync(`${gate}.waits`));

  const host = { address: "127.0.0.1", host: hostname() };
  await copy.spawn().says(`same id and key has the link: ${host.host} at 127.0.0.1`);
  await fleet.master.process.says("Two hosts have the same id and key");
  expect(JSON.parse((await listener.finished).stdout.split("\t")[1])).toMatchObject({ id: "web1", refused: host });
  expect((await fleet.master.status()).clones).toEqual({ web1: { holder: host, refused: [host] } });
  for (const { role, configDir } of [fleet.master, copy]) {
    const report = (await fleet.command(["doctor", "-c", configDir, "--out=json"])).json();
    expect(report[role].clones).toMatchObject({ status: "fault", detail: expect.stringContaining(host.host) });
  }
  expect(fleet.master.process.stderr).not.toContain("Link closed");

  // The clone is the first to call, both times.
  await first.stop();
  await copy.stop();
  await copy.spawn().says("is given time to come back");
  await first.start();
  await copy.stop();
  await fleet.master.stop();
  await first.stop();
  await fleet.master.start();
  await copy.spawn().says("is given time to come back");
  await first.start();
  writeFileSync(gate, "");
  await fleet.reaches(jid, "web1", "returned");
  expect(await answerer()).toBe(first.root);

  first.process.signal("SIGSTOP");
  const unconfirmed = await fleet.submit("web1", "test.ping");
  await fleet.reaches(unconfirmed, "web1", "sent");
  await first.stop("SIGKILL");
  await copy.process.says("Connected to the master");
  await fleet.reaches(unconfirmed, "web1", "died");
  await until("the clone to answer", async () => (await answerer()) === copy.root);
  expect((await fleet.master.status()).clones).toEqual({});

  await copy.call("schedule.add", "own", "function=test.sleep", "job_args=[0.5]", "seconds=1");
  const ended = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "salt/job/*"]);
  await until("a scheduled job to return", () => /\/ret\/web1.*"schedule"/.test(ended.stdout));
});

test("a minion whose old link is half-open gets in long before the heartbeats would end that", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { heartbeat_interval: 600 } });
  using relay = await Relay.forLink(fleet);
  const minion = fleet.addMinion("web1", relay.ports);
  await minion.start();
  relay.silence();
  relay.allow();
  await minion.stop("SIGKILL");
  await minion.start();
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  expect(fleet.master.process.stderr).not.toContain("same id and key");
});

test("a link is replaced by the one that names it, but not by a second copy of the same running host", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const minion = await TestMinion.connect(fleet.ports, "web1");
  const host = (link, lastLink) => ({ host: { name: "vm\nx", mark: "same", link, lastLink, wallMs: Date.now() } });
  await minion.hello(host("a", ""));
  await minion.ready();
  using next = await TestMinion.connect(fleet.ports, "web1", minion.keyPair);
  expect(await next.hello(host("b", "a"))).toMatchObject({ type: "welcome" });
  await next.ready();
  await minion.closed;
  using twin = await TestMinion.connect(fleet.ports, "web1", minion.keyPair);
  expect((await twin.hello(host("c", "a"))).reason).toContain("has the link: vm?x at 127.0.0.1");
});

test("a minion that knows no probes keeps its link too, and an unknown protocol is refused with both versions", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using older = await TestMinion.join(fleet.ports, "web1");
  using copy = await TestMinion.connect(fleet.ports, "web1", older.keyPair);
  expect((await copy.hello()).reason).toContain("same id and key");
  using newer = await TestMinion.connect(fleet.ports, "web2");
  const versions = /minion speaks link protocol 98 to 99, and the master 1 to \d/;
  expect((await newer.hello({ oldestVersion: 98, newestVersion: 99 })).reason).toMatch(versions);
  await fleet.master.process.says(versions);
});
