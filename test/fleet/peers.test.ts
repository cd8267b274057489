// Minions that run functions on one another, and runners on the master.
import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { MasterClient } from "../../src/wire/master-client.ts";
import { Fleet, until } from "../support/fleet.ts";
import { HELD, release, takeDown } from "../support/jobs.ts";

test("a minion publishes what the master allows, and gets the returns that come in time", async () => {
  await using fleet = await Fleet.start({
    minions: ["db1", "web1"],
    master: { peer: { "web\\d": ["test\\..*", { "db*": ["cmd.run"] }] }, peer_run: { web1: ["manage.up"] } },
  });
  const web1 = fleet.minion("web1");
  const call = async (...words) => (await web1.call("--out=json", ...words)).json().local;
  expect((await fleet.results("web1", "publish.publish", "*", "test.ping", "timeout=50")).web1).toEqual({
    db1: true,
    web1: true,
  });
  expect(await call("publish.full_data", "id:db1", "test.echo", "hi", "grain", "timeout=50")).toEqual({
    db1: { ret: "hi" },
  });
  expect(await call("publish.publish", "db1", "test.arg", "arg=[1, 'n=2']", "timeout=50")).toMatchObject({
    db1: { args: [1], kwargs: { n: 2 } },
  });
  expect(await call("publish.publish", "db1", "test.ping,test.echo", "arg=['', hi]", "timeout=50")).toEqual({
    db1: { "test.ping": true, "test.echo": "hi" },
  });
  expect(await call("publish.runner", "manage.up")).toEqual(["db1", "web1"]);
  const published = Object.values(await fleet.runner("jobs.list_jobs")).filter((job) => job.User === "peer:web1");
  expect(published.map((job) => job.Function)).toContain("test.echo");

  const refused = await web1.call("--out=json", "publish.publish", "*", "cmd.run", "true");
  expect([refused.json().local, refused.stderr]).toEqual([{}, expect.stringContaining("'peer' does not allow")]);
  expect(await call("publish.runner", "manage.down")).toEqual({});

  const late = await web1.call("--out=json", "publish.publish", "db1", "cmd.run", HELD, "timeout=0.2");
  expect([late.json().local, late.stderr]).toEqual([{}, expect.stringContaining("no return from db1")]);
  release(fleet.minion("db1"));
  await takeDown(fleet, "db1");
  expect(await call("publish.publish", "*", "test.ping", "timeout=500")).toEqual({ web1: true });
});

test("a master refuses to start with permissions that it cannot read", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  await fleet.master.stop();
  fleet.master.configure({ peer: { web1: ["*"] } });
  const { status, stderr } = await fleet.master.spawn().finished;
  expect([status > 0, stderr]).toEqual([true, expect.stringContaining("In 'peer', under 'web1'")]);
});

test("a job that a reaction publishes is as deep in the chain as the reaction", async () => {
  await using fleet = await Fleet.start({
    master: { peer: { web1: ["test.ping"] }, reactor: [{ go: ["salt://react.sls"] }] },
    files: { "salt/react.sls": "ask: {local.publish.publish: [{tgt: web1}, {arg: [web1, test.ping]}]}" },
  });
  await fleet.run("web1", "event.send", "go");
  using master = new MasterClient(dirname(fleet.master.socketPath));
  const jobOf = async (fun) =>
    (await master.call("jobs.list", { limit: 10 })).result.find(({ job }) => job.fun === fun)?.job;
  const published = await until("the published job", () => jobOf("test.ping"));
  const { chainMark } = await jobOf("publish.publish");
  expect(chainMark).toBeGreaterThan(0);
  expect(published).toMatchObject({ origin: { kind: "peer", name: "web1" }, chainMark, target: ["web1"] });
});
