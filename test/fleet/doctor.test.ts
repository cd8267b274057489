// `saltbox doctor` against real daemons, sound and broken.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { Daemon, Fleet, freePort } from "../support/fleet.ts";
import { newKeyPair } from "../support/peer.ts";
import { canMount, SmallDisk } from "../support/small-disk.ts";

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start();
});
afterAll(() => fleet[Symbol.asyncDispose]());

/** The faults by check, each as its detail and its remedy. */
async function faultsOf({ role, configDir }) {
  const { status, json } = await fleet.command(["doctor", "-c", configDir, "--out=json"]);
  expect(Object.keys(json())).toEqual([role]);
  const faults = Object.entries<Record<string, string>>(json()[role]).filter(([, found]) => found.status === "fault");
  expect(status).toBe(faults.length > 0 ? 1 : 0);
  for (const [, { remedy }] of faults) expect(remedy).not.toBeEmpty();
  return Object.fromEntries(faults.map(([name, { detail, remedy }]) => [name, `${detail} ${remedy}`]));
}

const saying = expect.stringContaining;
/** Another configuration for web1's folders, and so for its running daemon. */
const web1With = (settings) =>
  fleet.addMinion("view", { id: "web1", root_dir: fleet.minion("web1").root, ...settings });

test("a sound master and minion have no fault", async () => {
  for (const daemon of [fleet.master, fleet.minion("web1")]) expect(await faultsOf(daemon)).toEqual({});
  const { stdout } = await fleet.command(["doctor", "minion", "-c", fleet.minion("web1").configDir]);
  expect(stdout).toMatch(/ok +key +The key of 'web1'.* is accepted[\s\S]*No faults/);
});

test("on a new host it makes no folder and offers no key, and it contacts no master that is not named", async () => {
  const fresh = fleet.addMinion("fresh");
  expect(await faultsOf(fresh)).toEqual({ daemon: saying("No minion is running"), key: saying("no key") });
  expect(readdirSync(fresh.root, { recursive: true }).sort()).toEqual(["etc", "etc/minion"]);
  expect((await fleet.key()).stdout).not.toContain("fresh");
  fresh.configure({ master: undefined });
  const { minion } = (await fleet.command(["doctor", "-c", fresh.configDir, "--out=json"])).json();
  expect(minion).toMatchObject({ configuration: { status: "fault" }, lookup: { status: "skipped" } });
  expect((await fleet.command(["doctor", "-c", fresh.root])).stderr).toContain("No master or minion is configured");
});

test("a bad file, an open key and a closed port are each named", async () => {
  expect(await faultsOf(web1With({ link_port: "x" }))).toEqual({ configuration: saying("etc/minion:1") });
  for (const key of ["link_port", "join_port"])
    expect(await faultsOf(web1With({ [key]: freePort() }))).toEqual({ [key]: saying("ECONNREFUSED") });
  expect(await faultsOf(web1With({ master_finger: "00" }))).toEqual({ key: saying("master_finger") });
  const key = `${fleet.minion("web1").root}/etc/saltbox/pki/minion/link.key`;
  chmodSync(key, 0o644);
  expect(await faultsOf(fleet.minion("web1"))).toEqual({ permissions: saying(`chmod 600 ${key}`) });
  chmodSync(key, 0o600);
});

test("another master's key, a far clock and a port that says nothing are faults", async () => {
  const answer = () => Response.json({ masterKey: newKeyPair().publicKey, timeMs: Date.now() + 3_600_000 });
  await using other = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: answer });
  expect(await faultsOf(web1With({ join_port: other.port, link_port: other.port }))).toEqual({
    link_port: saying("no answer"),
    key: saying("not the one that this minion trusts"),
    clock: expect.stringMatching(/(359\d|3600) s behind/),
  });
});

test("a rejected key is told with the command that undoes it", async () => {
  const minion = fleet.addMinion("web2");
  await minion.start();
  await fleet.key("-r", "web2", "--include-accepted", "-y");
  await minion.stop();
  expect((await faultsOf(minion)).key).toContain("saltbox key -d web2");
});

test("a master that is down is told of a taken port, a lost key and a damaged store", async () => {
  const settings = { interface: "127.0.0.1", link_port: fleet.ports.link_port, join_port: freePort() };
  const second = new Daemon(fleet, "master", "second", settings);
  mkdirSync(second.dataDir, { recursive: true, mode: 0o700 });
  writeFileSync(`${second.dataDir}/store.sqlite`, "not a database");
  expect(await faultsOf(second)).toEqual({
    daemon: saying("No master is running"),
    link_port: saying("EADDRINUSE"),
    key: saying("is missing"),
    store: saying("is damaged"),
  });
});

test.skipIf(!canMount)("a full disk is a fault (needs root, to mount one)", async () => {
  const minion = fleet.addMinion("full");
  await using disk = await SmallDisk.under(minion, 2 ** 20);
  disk.fill();
  const { stdout } = await fleet.background(["doctor", "-c", minion.configDir], {}, minion.launcher).finished;
  expect(stdout).toMatch(/FAULT +disk +The disk of \S+ has 0 MiB free/);
});

test.each([
  [-3_600_000, "ahead of"],
  [3_600_000, "behind"],
])("a master whose clock is off by %d ms is a fault", async (offsetMs, side) => {
  using front = Bun.serve({
    hostname: "127.0.0.1",
    port: freePort(),
    async fetch(request) {
      const url = `http://127.0.0.1:${fleet.ports.join_port}${new URL(request.url).pathname}`;
      const answer = await (await fetch(url, { method: request.method, body: await request.text() })).json();
      return Response.json({ ...answer, timeMs: answer.timeMs + offsetMs }, { headers: { connection: "close" } });
    },
  });
  expect(await faultsOf(web1With({ join_port: front.port }))).toEqual({ clock: saying(`3600 s ${side} the master's`) });
});
