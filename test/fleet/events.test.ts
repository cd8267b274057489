// The event bus, as `state.event` shows it: Salt's tags and shapes.
import { expect, test } from "bun:test";
import { Fleet, until } from "../support/fleet.ts";
import { takeDown } from "../support/jobs.ts";

const _stamp = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$/);

async function listen(fleet: Fleet, ...words: string[]) {
  const command = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", ...words]);
  await until("the listener", async () => {
    const { stdout } = await fleet.command(["status", "-c", fleet.master.configDir, "--out=json"]);
    return /listeners": 1/.test(stdout);
  });
  const all = () =>
    command.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => line.split("\t"))
      .map(([tag, data]) => ({ tag, data: JSON.parse(data) }));
  const next = async (wanted: string, fits = (_) => true) =>
    (await until(`the event ${wanted}`, () => all().find(({ tag, data }) => tag === wanted && fits(data)))).data;
  return { command, all, next };
}

test("a job makes Salt's events in order, and one of ours for a host with no return", async () => {
  await using fleet = await Fleet.start({ minions: ["down", "web1"] });
  await takeDown(fleet, "down");
  const { all, next } = await listen(fleet);
  const jid = await fleet.submit("-L", "down,typo,web1", "cmd.run", "echo hi; exit 3", "cwd=/");
  const call = { jid, fun: "cmd.run", user: expect.any(String), _stamp };
  const arg = ["echo hi; exit 3", { __kwarg__: true, cwd: "/" }];
  const minions = ["down", "web1"];

  const returned = { cmd: "_return", id: "web1", return: "hi", retcode: 3, success: false, fun_args: arg };
  expect(await next(`salt/job/${jid}/ret/web1`)).toEqual({ ...call, ...returned });
  expect(all()).toEqual([
    { tag: jid, data: { minions, _stamp } },
    {
      tag: `salt/job/${jid}/new`,
      data: { ...call, tgt: ["down", "typo", "web1"], tgt_type: "list", arg, minions, missing: ["typo"] },
    },
    ...["down", "typo"].map((id) => ({
      tag: `saltbox/job/${jid}/offline/${id}`,
      data: { id, jid, fun: "cmd.run", status: "offline", cause: expect.any(String), _stamp },
    })),
    expect.objectContaining({ tag: `salt/job/${jid}/ret/web1` }),
  ]);
});

test("a minion's life makes auth, key, start and presence events", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false, presence_events: true } });
  const { next } = await listen(fleet);
  const web1 = fleet.addMinion("web1");
  web1.spawn();
  const auth = { result: true, id: "web1", pub: expect.any(String), _stamp };
  expect(await next("salt/auth")).toEqual({ ...auth, act: "pend" });
  await fleet.key("-y", "-a", "web1");
  expect(await next("salt/key")).toEqual({ result: true, act: "accept", id: "web1", _stamp });
  expect(await next("salt/auth", ({ act }) => act === "accept")).toEqual({ ...auth, act: "accept" });

  for (const tag of ["minion_start", "salt/minion/web1/start"]) {
    const data = expect.stringMatching(/^Minion web1 started/);
    expect(await next(tag)).toEqual({ id: "web1", tag, data, cmd: "_minion_event", pretag: null, _stamp });
  }
  expect(await next("salt/presence/change")).toEqual({ new: ["web1"], lost: [], _stamp });
  expect(await next("salt/presence/present")).toEqual({ present: ["web1"], _stamp });
  await web1.stop();
  expect(await next("salt/presence/change", ({ lost }) => lost.length > 0)).toMatchObject({ new: [], lost: ["web1"] });
});

test("event.send and event.fire_master reach a listener, which ends at its count", async () => {
  await using fleet = await Fleet.start();
  const { command, all } = await listen(fleet, "myco/*", "count=2");
  const sent = await fleet.results("web1", "event.send", "myco/deploy", "{step: 1}", "version=2", "with_grains=[id]");
  expect(sent).toEqual({ web1: true });
  expect((await fleet.minion("web1").call("event.fire_master", "[1, 2]", "myco/done")).status).toBe(0);
  expect((await command.finished).status).toBe(0);
  const fired = (tag, data) => ({ tag, data: { id: "web1", tag, data, cmd: "_minion_event", pretag: null, _stamp } });
  expect(all()).toEqual([
    fired("myco/deploy", { step: 1, version: 2, grains: { id: "web1" } }),
    fired("myco/done", [1, 2]),
  ]);
});

test("a return over max_event_size is left out of its event, and is whole in the store by then", async () => {
  await using fleet = await Fleet.start({ master: { max_event_size: 100 } });
  const { next } = await listen(fleet);
  const jid = await fleet.submit("web1", "cmd.run", "seq 1000");
  expect((await next(`salt/job/${jid}/ret/web1`)).return).toBe("VALUE_TRIMMED");
  await fleet.master.stop("SIGKILL");
  await fleet.minion("web1").stop("SIGKILL");
  await fleet.master.start();
  expect((await fleet.runner("jobs.lookup_jid", jid)).web1).toEndWith("999\n1000");
});

test("a listener outlives a restart of the master, and is told of the gap", async () => {
  await using fleet = await Fleet.start();
  const { command, next } = await listen(fleet);
  await fleet.master.stop();
  await fleet.master.start();
  await command.says("Events in between were missed.");
  await fleet.run("web1", "event.send", "after");
  expect(await next("after")).toMatchObject({ id: "web1" });
});
