// A minion sees only its own jobs and pillar, and can speak only as itself.
import { expect, test } from "bun:test";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { Fleet, until } from "../support/fleet.ts";
import { newKeyPair, TestMinion } from "../support/peer.ts";
import { expectPing, jidOf, listen } from "./support.ts";

const silent = { answer: () => undefined };

test("an untargeted minion gets no frame, and a targeted one does not learn a list's other names", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using web1 = await TestMinion.join(fleet.ports, "web1", { grains: { role: "web" } });
  using _web2 = await TestMinion.join(fleet.ports, "web2");
  using db1 = await TestMinion.join(fleet.ports, "db1", { grains: { id: "web1" } });
  for (const target of ["web1", "-E web1", "-L web1,web2", "-G role:web", "-G id:web1", "-C web*"])
    expect((await fleet.results(...target.split(" "), "test.echo", "secret")).web1).toBeTrue();
  await db1.roundTrip();
  expect(db1.received).toEqual([]);
  expect(web1.all("job").filter(({ body }) => Buffer.from(body).includes("web2"))).toEqual([]);
});

test("a minion gets its own pillar, whatever id or label it claims", async () => {
  await using fleet = await Fleet.start({
    minions: [],
    files: {
      "pillar/top.sls": "base: {'*': [own], db1: [secret], 'G@id:db1': [secret], 'T@role:db': [secret]}",
      "pillar/own.sls": "own: {{ grains.id }} {{ opts.id }}",
      "pillar/secret.sls": "secret: hunter2",
    },
  });
  using web1 = await TestMinion.join(fleet.ports, "web1");
  using db1 = await TestMinion.join(fleet.ports, "db1");
  await fleet.runner("labels.set", "db1", "role=db");
  expect((await db1.request("pillar.compile")).value.get("secret")).toBe("hunter2");

  const labels = dict({ role: "db" });
  const grains = dict({ id: "db1", role: "db", labels });
  for (const operation of ["pillar.compile", "pillar.refresh"])
    expect(await web1.request(operation, dict({ grains }))).toEqual({ value: dict({ own: "web1 web1" }) });
  for (const claim of [{ id: "db1" }, { minion: "db1" }, { labels }])
    expect((await web1.request("pillar.compile", dict(claim))).failure).toBeString();

  using twin = await TestMinion.connect(fleet.ports, "web1", web1.keyPair);
  expect(await twin.hello({ expectedId: "db1" })).toMatchObject({ type: "refused" });
});

test("what a minion says of another's job changes nothing", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using web1 = await TestMinion.join(fleet.ports, "web1");
  using db1 = await TestMinion.join(fleet.ports, "db1", silent);
  const jid = await fleet.submit("db1", "test.ping");
  await db1.next("job");
  await web1.send({ type: "receipt", jid, phase: "running", id: "db1", minion: "db1" });
  await web1.sendReturn(jid, encode("forged"), { id: "db1", minion: "db1" });
  await web1.next("ack");
  const statuses = await fleet.runner("jobs.status", jid);
  expect([Object.keys(statuses), statuses.db1.status]).toEqual([["db1"], "sent"]);

  for (const text of ["first", "second"]) {
    await db1.sendReturn(jid, encode(text));
    await db1.next("ack");
  }
  const record = { requestId: "1", fun: "test.ping", user: "root", retcode: 0, success: true, arg: [], return: "own" };
  const { value: recorded } = await web1.request("jobs.record", dict({ ...record, id: "db1", tgt: "db1", jid }));
  expect(await fleet.runner("jobs.lookup_jid", recorded)).toEqual({ web1: "own" });
  expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ db1: "first" });
});

test("deleting a key closes its link, and a new key with that id inherits no jobs, grains or labels", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using former = await TestMinion.join(fleet.ports, "web1", { ...silent, grains: { role: "db" } });
  await fleet.runner("labels.set", "web1", "role=db");
  const jid = await fleet.submit("--deliver-within", "1h", "web1", "test.echo", "secret");
  await former.next("job");
  await fleet.key("-y", "-d", "web1");
  expect(await former.request("pillar.compile")).toEqual({ isClosed: true });

  using successor = await TestMinion.connect(fleet.ports, "web1", newKeyPair());
  expect((await fleet.run("--preview-target", "-C", "G@role:db or T@role:db", "test.ping")).stdout).not.toContain(
    "web1",
  );
  await successor.hello();
  await successor.ready({ jobs: { [jid]: "running" } });
  await successor.sendReturn(jid, encode("inherited"));
  await successor.next("ack");
  expect((await successor.request("config.state")).value.get("labels")).toEqual(dict({}));
  expect((await fleet.runner("jobs.status", jid)).web1.status).toBe("cancelled");
  expect(successor.all("job")).toEqual([]);
  await expectPing(fleet, "web1");
});

test("a minion cannot fire the master's tags or another's, and its events carry its own id", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using web1 = await TestMinion.join(fleet.ports, "web1");
  const events = await listen(fleet);
  const jid = jidOf(1);
  const fire = (tag) =>
    web1.request("events.fire", dict({ tag, id: "db1", data: dict({ id: "db1", fun: "cmd.run" }) }));
  const ofJobs = [jid, `salt/job/${jid}/new`, `salt/job/${jid}/ret/db1`, `salt/job/${jid}/ret/web1`, "salt/run/1/ret"];
  const ofKeys = ["salt/auth", "salt/key", "salt/presence/present", "minion_start", `saltbox/job/${jid}/died/db1`];
  const ofOthers = [
    "salt/minion/db1/start",
    "salt/minion/web10/start",
    "salt/beacon/db1/x",
    `salt/job/${jid}/prog/db1/0`,
  ];
  for (const tag of [...ofJobs, ...ofKeys, ...ofOthers, "", "own\nsalt/auth", "x".repeat(5000), 7])
    expect([tag, (await fire(tag)).failure]).toEqual([tag, expect.stringContaining("refused the tag")]);

  const allowed = ["salt/beacon/web1/load", "deploy/done"];
  for (const tag of allowed) expect(await fire(tag)).toEqual({ value: true });
  await until("the allowed events", () => events().length >= allowed.length);
  expect(events().map(([tag, { id }]) => [tag, id])).toEqual(allowed.map((tag) => [tag, "web1"]));
  expect(await fleet.runner("jobs.list_jobs")).toEqual({});
});
