// Who gets a link, and what each role may ask for.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { MINION_OPERATIONS } from "../../src/master/operations/minion.ts";
import { dict } from "../../src/value/value.ts";
import { LocalClient } from "../../src/wire/local-client.ts";
import { operatorParams } from "../../src/wire/operations.ts";
import { OPTION } from "../../src/wire/zmq.ts";
import { Fleet, Running } from "../support/fleet.ts";
import { newKeyPair, offerKey, TestMinion } from "../support/peer.ts";
import { dial, expectPing, frameOf } from "./support.ts";

const INHERITED_NAMES = ["constructor", "__proto__", "toString", "hasOwnProperty", ""];

test("a key that is unknown, pending, rejected, denied or deleted gets no link, and its host gets no job", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  const ids = ["good", "pending", "rejected", "deleted"];
  const keys = Object.fromEntries([...ids, "denied", "unknown"].map((name) => [name, newKeyPair()]));
  for (const id of ids) await offerKey(fleet.ports, id, keys[id].publicKey);
  for (const decision of ["-a good", "-a deleted", "-r rejected"]) await fleet.key("-y", ...decision.split(" "));
  using good = await TestMinion.join(fleet.ports, "good", { keyPair: keys.good });
  using deleted = await TestMinion.join(fleet.ports, "deleted", { keyPair: keys.deleted });
  expect((await offerKey(fleet.ports, "good", keys.denied.publicKey)).state).toBe("denied");
  await fleet.key("-y", "-d", "deleted");
  await deleted.closed;

  for (const name of ["pending", "rejected", "denied", "deleted", "unknown"]) {
    using peer = new TestMinion(fleet.ports, name === "denied" ? "good" : name, keys[name], good.masterKey);
    expect([name, await peer.hello(), peer.received]).toEqual([name, { type: "closed" }, []]);
  }
  expect(await fleet.results("*", "test.ping")).toEqual({ good: true });
  expect(deleted.received).toEqual([]);
});

test("knowing an accepted public key is not enough", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using owner = await TestMinion.join(fleet.ports, "web1");
  const { publicKey } = owner.keyPair;
  using thief = new TestMinion(fleet.ports, "web1", { publicKey, secretKey: newKeyPair().secretKey }, owner.masterKey);
  expect(await thief.hello()).toEqual({ type: "closed" });
  expect((await offerKey(fleet.ports, "thief", publicKey)).state).toBe("shared");
  await expectPing(fleet, "web1");
});

test("the link has no older or weaker form", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using old = await TestMinion.connect(fleet.ports, "web1");
  expect(await old.hello({ oldestVersion: 0, newestVersion: 0 })).toMatchObject({ type: "refused" });
  expect(await old.request("files.environments")).toEqual({ isClosed: true });

  const hello = frameOf({ type: "hello", oldestVersion: 1, newestVersion: 1, expectedId: "web1", purpose: "call" });
  const signature = Buffer.from("ff00000000000000017f", "hex");
  const greeting = (mechanism) => [signature, Buffer.of(3, 0), Buffer.from(mechanism.padEnd(52, "\0"))];
  const unencrypted = [
    [Buffer.of(1, 0, hello.length + 1, 0), hello],
    [signature, Buffer.of(1, 5, 0, 0, 0, hello.length), hello],
    greeting("NULL"),
    greeting("PLAIN"),
  ];
  for (const parts of unencrypted) {
    const answer = await dial(fleet.ports.link_port, Buffer.concat(parts)).closed;
    expect(answer.length).toBeLessThanOrEqual(64);
  }
});

test("a minion may ask for nothing of an operator's, nor the reverse, and no name is inherited", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using minion = await TestMinion.join(fleet.ports, "web1");
  const keysBefore = (await fleet.key("--out=json", "-F")).stdout;
  const wish = dict({ target: "*", targetType: "glob", fun: "test.ping", arg: [], id: "web1", action: "delete" });
  // Each role has an operation of its own by this name.
  const isOneSided = (name) => name !== "events.fire";
  for (const name of [...Object.keys(operatorParams), ...INHERITED_NAMES].filter(isOneSided))
    expect(await minion.request(name, wish)).toEqual({ failure: `A minion may not ask for '${name}'.` });

  using operator = await LocalClient.connect("master", join(fleet.master.socketPath, ".."));
  for (const name of [...MINION_OPERATIONS, ...INHERITED_NAMES].filter(isOneSided))
    expect(await operator.call(name, undefined).catch(({ message }) => message)).toContain("has no operation");

  for (const name of [...Object.keys(operatorParams), ...MINION_OPERATIONS, ...INHERITED_NAMES]) {
    const url = `http://127.0.0.1:${fleet.ports.join_port}/v1/${name}`;
    expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(404);
  }
  expect((await fleet.key("--out=json", "-F")).stdout).toBe(keysBefore);
  expect(await fleet.runner("jobs.list_jobs")).toEqual({});
});

test("a link must begin with a hello, under a routing id of its own", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using hasty = await TestMinion.connect(fleet.ports, "web1");
  expect(await hasty.request("files.environments")).toEqual({ isClosed: true });

  const { id, keyPair, masterKey } = hasty;
  const routedAs = (route) =>
    new TestMinion(fleet.ports, id, keyPair, masterKey, (raw) => raw.setOption(OPTION.routingId, route));
  // The form of the ids that libzmq hands out.
  using numbered = routedAs(Buffer.of(0, 1, 2, 3, 4));
  expect(await numbered.hello()).toEqual({ type: "closed" });
});

test("a peer that takes another's routing id gets none of its messages", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  async function routedAlike(id) {
    const keyPair = newKeyPair();
    const { masterKey } = await offerKey(fleet.ports, id, keyPair.publicKey);
    const route = Buffer.alloc(16, 7);
    return new TestMinion(fleet.ports, id, keyPair, masterKey, (raw) => raw.setOption(OPTION.routingId, route));
  }
  using victim = await routedAlike("victim");
  await victim.hello();
  await victim.ready();
  using copier = await routedAlike("copier");
  void copier.hello();
  void copier.send({ type: "goodbye" });
  await expectPing(fleet, "victim");
  expect(copier.received).toEqual([]);
  expect(victim.isClosed).toBeFalse();
});

test("the zeromq package under Node enrols, connects and answers a job", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const peer = new Running(["node", join(import.meta.dir, "independent-minion.cjs"), JSON.stringify(fleet.ports)]);
  try {
    await fleet.master.process.says("Minion connected. minion=independent");
    expect(await fleet.results("-G", "runtime:node", "test.echo", "hi")).toEqual({ independent: ["test.echo", "hi"] });
  } finally {
    await peer.stop();
  }
});
