// The job record of Salt minions, with our own Salt client in the place of Salt.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { dirname } from "node:path";
import { LocalClient } from "../../src/wire/local-client.ts";
import { Fleet, until } from "../support/fleet.ts";
import { absent, statuses } from "../support/jobs.ts";
import { SaltClient } from "./client.ts";
import { bridgeSettings } from "./salt.ts";

const HOLDS = { answer: () => undefined };

describe("Salt minions under one master", () => {
  const master = { ...bridgeSettings(), salt_minions_v2: ["older"] };
  let fleet: Fleet;
  let client: SaltClient;
  beforeAll(async () => {
    const files = {
      "pillar/top.sls": "base: {'*': [site]}",
      "pillar/site.sls": "tier: {{ grains.get('role', 'none') }}",
    };
    fleet = await Fleet.start({ master, files });
    client = new SaltClient(fleet, master);
  });
  afterAll(async () => {
    await client[Symbol.asyncDispose]();
    await fleet[Symbol.asyncDispose]();
  });

  test("a long job is confirmed, outlasts its link and the master, is sent once, and keeps its first return", async () => {
    const old = await client.join("long", HOLDS);
    const jid = await fleet.submit("long", "cmd.run", "work");
    expect(await fleet.reaches(jid, "long", "running")).toMatchObject({ pid: 4242, kind: "salt" });
    await old.unsubscribe();
    await fleet.reaches(jid, "long", "unreachable");
    await old.subscribe();
    await fleet.reaches(jid, "long", "running");
    await fleet.master.stop("SIGKILL");
    await fleet.master.start();
    for (const value of ["first", "second"]) await old.sendReturn(old.jobs[0], value);
    expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ long: "first" });
    await fleet.run("long", "grains.items");
    expect(old.jobs.map(({ fun }) => fun)).toEqual(["cmd.run", "grains.items"]);
  });

  test("a cancelled job is ended on the minion", async () => {
    const old = await client.join("cancelled");
    old.answer = ({ fun, arg }) => (fun === "saltutil.term_job" ? old.running.delete(arg[0]) : undefined);
    const jid = await fleet.submit("cancelled", "cmd.run", "work");
    await fleet.runner("jobs.cancel", jid);
    await fleet.reaches(jid, "cancelled", "cancelled");
    expect(old.running.size).toBe(0);
  });

  test("a job is kept for a minion that is away, and a batch goes one host at a time", async () => {
    const [first, second] = await Promise.all([client.join("turn1", HOLDS), client.join("turn2", HOLDS)]);
    await second.unsubscribe();
    await absent(fleet, "turn2");
    expect((await fleet.run("turn2", "test.ping")).stdout).toContain("[Not connected]");
    const jid = await fleet.submit("turn*", "cmd.run", "work", "-b", "1", "--deliver-within", "1h");
    await second.subscribe();
    expect((await statuses(fleet, jid)).turn2).toBe("queued");
    await first.sendReturn(await first.nextJob("cmd.run"), 1);
    await second.sendReturn(await second.nextJob("cmd.run"), 2);
    expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ turn1: 1, turn2: 2 });
  });

  test("after the shared key is renewed, jobs wait for a probe and then go in order", async () => {
    const [old] = await Promise.all([client.join("kept"), client.join("leaver")]);
    await fleet.key("-d", "leaver", "-y");
    old.isDeaf = true;
    const jids = [await fleet.submit("kept", "test.echo", "1"), await fleet.submit("kept", "test.echo", "2")];
    expect(old.jobs).toEqual([]);
    old.isDeaf = false;
    await fleet.reaches(jids[1], "kept", "returned");
    expect(old.jobs.map(({ jid }) => jid)).toEqual(jids);
  });

  test("a subscriber that answers no probe gets no job", async () => {
    const mute = client.minion("mute");
    mute.isDeaf = true;
    await mute.signIn();
    await mute.subscribe({ isAwaited: false });
    await until("a probe", () => mute.published.length > 0);
    const { status, stdout } = await fleet.run("mute", "test.ping");
    expect([status, mute.jobs]).toEqual([1, []]);
    expect(stdout).toContain("It has never connected");
  });

  test("a job waits for a minion that has just made a request", async () => {
    const old = client.minion("starting");
    await old.signIn();
    await old.request("_pillar", { grains: {} });
    const jid = await fleet.submit("starting", "test.ping");
    expect((await fleet.reaches(jid, "starting", "queued")).cause).toContain("has just made a request");
    await old.subscribe();
    await fleet.reaches(jid, "starting", "returned");
  });

  test("of two hosts with one id and key, the first keeps the link until it leaves", async () => {
    const first = await client.join("twin", { answer: () => "first" });
    const second = client.minion("twin", { answer: () => "second", grains: { nodename: "copy" } });
    await second.signIn();
    await second.subscribe({ isAwaited: false });
    await fleet.master.process.says("Two Salt minions have the same id and key");
    expect((await fleet.master.status()).clones.twin.refused).toEqual([{ address: "127.0.0.1", host: "copy" }]);
    expect([await fleet.results("twin", "test.ping"), second.jobs]).toEqual([{ twin: "first" }, []]);
    await first.unsubscribe();
    await fleet.master.process.says(/Link closed.*minion=twin/);
    expect(await fleet.results("twin", "test.ping")).toEqual({ twin: "second" });
  });

  test("targets follow a change of grains, and a refusal to tell them loses none", async () => {
    const old = await client.join("older", { version: 2, grains: { role: "web" } });
    const matched = (flag, target) => fleet.results(flag, target, "--preview-target");
    expect(await matched("-I", "tier:web")).toEqual(["older"]);
    old.answer = () => (old.grains.role = "db");
    await fleet.run("older", "grains.setval", "role", "db");
    await until("the new grains", async () => (await matched("-G", "role:db")).length > 0);
    expect(await matched("-I", "tier:db")).toEqual(["older"]);
    old.grains = "ERROR: blackout";
    await old.subscribe();
    expect(await matched("-G", "role:db")).toEqual(["older"]);
  });

  test("a compound job fails if one of its functions threw", async () => {
    const old = await client.join("several", HOLDS);
    const command = fleet.startRun("several", "test.ping,test.arg", ",", "a=1");
    const job = await until("the job", () => old.jobs[0]);
    expect(job).toMatchObject({ fun: ["test.ping", "test.arg"], arg: [[], [{ a: 1, __kwarg__: true }]] });
    const fields = { retcode: { "test.ping": 0 }, success: { "test.ping": true, "test.arg": false } };
    await old.sendReturn(job, { "test.ping": true, "test.arg": "Traceback" }, fields);
    expect((await command.finished).status).toBe(1);
  });

  test("an orchestration lets a host go down that was told to reboot", async () => {
    const old = await client.join("rebooted", HOLDS);
    fleet.scratch.write("salt/reboot.sls", "system.reboot: {salt.function: [tgt: rebooted, timeout: 1]}");
    const command = fleet.startRun("state.orch", "reboot");
    await old.nextJob("system.reboot");
    await old.unsubscribe();
    expect(await command.finished).toMatchObject({ status: 0, stdout: expect.stringContaining("Restarted: rebooted") });
  });

  test("state runs are counted, also those that the minion began", async () => {
    const run = { a: { result: true, changes: { x: 1 } }, b: { result: true, changes: {} } };
    const old = await client.join("counted", { answer: () => run });
    using operator = await LocalClient.connect("master", dirname(fleet.master.socketPath));
    const host = async () => JSON.parse(Buffer.from((await operator.call("fleet.hosts", { id: "counted" })).body))[0];
    await fleet.run("counted", "state.apply");
    expect(await host()).toMatchObject({ kind: "salt", lastRun: { total: 2, changed: 1, failed: 0, isDryRun: false } });
    await old.sendReturn({ jid: "req", fun: "state.apply", arg: ["test=True"] }, { b: run.b });
    const busy = ['The function "state.apply" is running as PID 5'];
    await old.sendReturn({ jid: "req", fun: "state.apply" }, busy, { retcode: 1 });
    expect((await host()).lastRun).toMatchObject({ total: 1, failed: 0, isDryRun: true });
    await old.sendReturn({ jid: "req", fun: "state.apply" }, ["Rendering failed"], { retcode: 1 });
    expect((await host()).lastRun).toMatchObject({ total: 0, failed: 1 });
  });

  test("each host's kind is shown, and what a Salt minion cannot do is said", async () => {
    await client.join("shown");
    expect((await fleet.key("--out=json")).json().minions).toContain("shown");
    const kinds = { shown: "salt", web1: "saltbox" };
    expect((await fleet.key("--out=json", "--show-kind")).json().minions).toMatchObject(kinds);
    expect(await fleet.runner("manage.present", "show_kind=True")).toMatchObject(kinds);
    expect((await fleet.runner("manage.versions"))["Salt minion"].shown).toBe("3006.16");
    expect((await fleet.master.status()).links.salt_minions.connected).toBeGreaterThan(0);
    expect((await fleet.run("shown", "cmd.run", "true", "--follow")).stderr).toContain("(shown) send no live output");
    expect((await fleet.run("shown", "saltbox.upgrade")).stderr).toContain("do not have saltbox.upgrade");
    expect(await fleet.results("-G", "saltboxversion:*", "--preview-target")).toEqual(["web1"]);
  });

  test("saltbox cp uses the functions that Salt has", async () => {
    const answer = ({ fun, arg }) => fun !== "file.directory_exists" || arg[0].path === "/etc";
    const old = await client.join("copied", { answer });
    fleet.scratch.write("motd", "hello");
    const copy = (dest) =>
      fleet.command([
        "cp",
        "-c",
        fleet.master.configDir,
        "--out=json",
        "-n",
        "copied",
        fleet.scratch.path("motd"),
        dest,
      ]);
    expect((await copy("/etc")).json()).toEqual({ copied: { "/etc/motd": true } });
    expect(old.jobs.at(-1)).toMatchObject({
      fun: "cp.recv_chunked",
      arg: [{ dest: "/etc/motd", chunk: btoa("hello") }],
    });
    expect((await copy("/no/motd")).json()).toEqual({ copied: "Destination unavailable" });
  });
});

test("a minion that stops reading loses its link, and its job is collected when it is back", async () => {
  const master = { ...bridgeSettings(), heartbeat_interval: 0.5 };
  await using fleet = await Fleet.start({ master, minions: [] });
  await using client = new SaltClient(fleet, master);
  const old = await client.join("frozen", HOLDS);
  const jid = await fleet.submit("frozen", "cmd.run", "work");
  const job = await old.nextJob("cmd.run");
  process.kill(client.child.pid, "SIGSTOP");
  expect((await fleet.reaches(jid, "frozen", "unreachable")).cause).toContain("silent");
  process.kill(client.child.pid, "SIGCONT");
  await old.sendReturn(job, "done");
  expect([await fleet.runner("jobs.lookup_jid", jid), old.jobs.length]).toEqual([{ frozen: "done" }, 1]);
});
