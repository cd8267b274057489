// How minions get in and are put out: `saltbox key`, and the settings that decide for it.
import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";

const FINGERPRINT = /(?:[0-9a-f]{2}:){31}[0-9a-f]{2}/;
const WAITING = "Waiting for the master to accept this minion's key";
const CONNECTED = "Connected to the master";
const NONE = { minions: [], minions_pre: [], minions_rejected: [], minions_denied: [] };

const keysOf = async (fleet: Fleet) => (await fleet.key("--out=json")).json();

/** A master that accepts nobody unasked, and minions that have offered their keys. */
async function waitingFleet(ids: string[], master = {}) {
  const fleet = await Fleet.start({ minions: [], master: { auto_accept: false, ...master } });
  await Promise.all(ids.map((id) => fleet.addMinion(id).spawn().says(WAITING)));
  return fleet;
}

test("a waiting minion gives the fingerprint that the master shows, and joins when accepted", async () => {
  await using fleet = await waitingFleet(["web1"]);
  const { process } = fleet.minion("web1");
  const fingerprint = FINGERPRINT.exec(process.stderr.slice(process.stderr.indexOf(WAITING)))[0];
  expect((await fleet.key("-f", "web1")).stdout).toBe(`Unaccepted Keys:\nweb1:  ${fingerprint}\n`);
  expect((await fleet.key()).stdout).toBe("Accepted Keys:\nDenied Keys:\nUnaccepted Keys:\nweb1\nRejected Keys:\n");
  expect((await fleet.run("*", "test.ping")).status).toBe(2);

  expect(await fleet.key("-a", "web1", "-y")).toMatchObject({
    status: 0,
    stdout: "The following keys are going to be accepted:\nUnaccepted Keys:\nweb1\nKey for minion web1 accepted.\n",
  });
  await fleet.master.process.says("Minion connected. minion=web1 ");
  expect(await fleet.results("*", "test.ping")).toEqual({ web1: true });
});

describe.each(["running", "stopped"])("with the master %s", (state) => {
  test("every action works on globs, and holds across a restart", async () => {
    await using fleet = await waitingFleet(["web1", "web2", "db1", "mail"]);
    for (const minion of fleet.minions.values()) await minion.stop();
    if (state === "stopped") await fleet.master.stop();
    const after = async (...words) => {
      expect(await fleet.key("-y", "-q", ...words)).toMatchObject({ status: 0, stdout: "", stderr: "" });
      return keysOf(fleet);
    };
    expect(await after("-a", "web*")).toEqual({ ...NONE, minions: ["web1", "web2"], minions_pre: ["db1", "mail"] });
    expect(await after("-r", "web1,db?")).toMatchObject({ minions: ["web1", "web2"], minions_rejected: ["db1"] });
    expect(await after("-r", "web1", "--include-accepted")).toMatchObject({ minions_rejected: ["db1", "web1"] });
    expect(await after("-A")).toMatchObject({ minions: ["mail", "web2"], minions_pre: [] });
    expect(await after("-a", "db1", "--include-rejected")).toMatchObject({ minions: ["db1", "mail", "web2"] });
    expect(await after("-d", "mail")).toEqual({ ...NONE, minions: ["db1", "web2"], minions_rejected: ["web1"] });

    expect((await fleet.key("-l", "rej")).stdout).toBe("Rejected Keys:\nweb1\n");
    expect((await fleet.key("-p", "db1")).stdout).toMatch(/^Accepted Keys:\ndb1: {2}[0-9a-f]{64}\n$/);
    const fingers = (await fleet.key("-F", "--out=json")).json();
    expect(Object.keys(fingers).sort()).toEqual(["local", "minions", "minions_rejected"]);
    expect(fleet.master.process.stderr).toContain(fingers.local["master.pub"]);
    expect(await fleet.key("-a", "nobody")).toMatchObject({
      status: 0,
      stdout: "The key glob 'nobody' does not match any unaccepted keys.\n",
    });

    await fleet.master.stop();
    await fleet.master.start();
    await fleet.minion("db1").start();
    expect(await fleet.results("db1", "test.ping")).toEqual({ db1: true });
    expect(await after("-R", "--include-all")).toEqual({ ...NONE, minions_rejected: ["db1", "web1", "web2"] });
    await fleet.minion("db1").stop();
    expect(await after("-D")).toEqual(NONE);
  });
});

test("a prompt takes Enter as yes to accept and as no to delete, and silence as no answer", async () => {
  await using fleet = await waitingFleet(["web1"]);
  const answer = async (stdin, ...words) => {
    const { status, stderr } = await fleet.command(["key", "-c", fleet.master.configDir, ...words], { stdin });
    return [status, stderr, (await keysOf(fleet)).minions];
  };
  expect(await answer(undefined, "-A")).toEqual([1, expect.stringContaining("Give -y"), []]);
  expect(await answer("n\n", "-A")).toEqual([0, "Proceed? [n/Y] ", []]);
  expect(await answer("\n", "-A")).toEqual([0, "Proceed? [n/Y] ", ["web1"]]);
  expect(await answer("\n", "-D")).toEqual([0, "Proceed? [N/y] ", ["web1"]]);
  expect(await answer("yes\n", "-D")).toEqual([0, "Proceed? [N/y] ", []]);
});

test("a rejected minion says so, and offers its key again once that is deleted", async () => {
  await using fleet = await waitingFleet(["web1"]);
  await fleet.key("-R", "-y");
  await fleet.minion("web1").process.says(/has rejected this minion's key.* saltbox key -d web1/);
  await fleet.key("-d", "web1", "-y");
  await until("a new offer", async () => (await keysOf(fleet)).minions_pre.includes("web1"));
});

test("a second key for an id is denied, even with auto_accept, until it is put in the first one's place", async () => {
  await using fleet = await Fleet.start();
  const rebuilt = fleet.addMinion("rebuilt", { id: "web1", grains: { is_rebuilt: true } }).spawn();
  await rebuilt.says("The master has another key for the id 'web1'");
  expect(await keysOf(fleet)).toEqual({ ...NONE, minions: ["web1"], minions_denied: ["web1"] });
  expect(await fleet.results("web1", "grains.get", "is_rebuilt")).toEqual({ web1: "" });

  const mark = fleet.master.process.stderr.length;
  await fleet.key("-a", "web1", "--include-denied", "-y");
  await until("the new host", () => fleet.master.process.stderr.includes("Minion connected. minion=web1 ", mark));
  expect(await fleet.results("web1", "grains.get", "is_rebuilt")).toEqual({ web1: true });
  await fleet.minion("web1").process.says("The master has another key for the id 'web1'");
});

test("autosign_file and autoreject_file decide by name, glob and expression, and are followed as they change", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  const list = (name, text) => {
    const path = fleet.scratch.write(name, text);
    chmodSync(path, 0o644);
    return path;
  };
  await fleet.master.stop();
  fleet.master.configure({
    autosign_file: list("autosign", "\uFEFFweb*\r\n# mail\r\ndb\\d+\r\na.example"),
    autoreject_file: list("autoreject", "web13\n"),
  });
  await fleet.master.start();
  const ids = ["web1", "web13", "db7", "a-example"];
  const settled = new RegExp(`${CONNECTED}|${WAITING}|has rejected`);
  await Promise.all(ids.map((id) => fleet.addMinion(id).spawn().says(settled)));
  expect(await keysOf(fleet)).toEqual({
    ...NONE,
    minions: ["db7", "web1"],
    minions_pre: ["a-example"],
    minions_rejected: ["web13"],
  });
  list("autosign", "a-example");
  await fleet.minion("a-example").process.says(CONNECTED);
});

test("master_finger keeps a minion from a master with another key", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const [fingerprint] = FINGERPRINT.exec((await fleet.key("-f", "master.pub")).stdout);
  const minion = fleet.addMinion("web1", { master_finger: Array(32).fill("ab").join(":") });
  await minion.spawn().says(`The master's key has the fingerprint ${fingerprint}, but master_finger is ab:ab`);
  expect(await fleet.runner("manage.present")).toEqual([]);
  await minion.stop();
  minion.configure({ master_finger: fingerprint.toUpperCase() });
  await minion.start();
  expect(await fleet.results("*", "test.ping")).toEqual({ web1: true });
});
