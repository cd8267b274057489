// Batches, which the master runs under one jid.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { Fleet } from "../support/fleet.ts";
import {
  attended,
  COUNT,
  HELD,
  MAY_FAIL,
  makeFail,
  release,
  runs,
  started,
  statuses,
  takeDown,
} from "../support/jobs.ts";

const hosts = (count: number) => Array.from({ length: count }, (_, index) => `web${index + 1}`);

describe("on six hosts", () => {
  let fleet: Fleet;
  beforeAll(async () => {
    fleet = await Fleet.start({ minions: hosts(6) });
  });
  afterAll(() => fleet[Symbol.asyncDispose]());

  function freshMinions() {
    const minions = [...fleet.minions.values()];
    for (const { root } of minions)
      for (const name of ["count", "go", "fail"]) rmSync(`${root}/${name}`, { force: true });
    return minions;
  }

  /** Waits for the hosts marked `r` to run and those marked `d` to be done, and checks that the rest are queued. */
  async function expectStage(jid: string, stage: string) {
    const names = { r: "running", d: "returned", q: "queued" };
    const expected = hosts(6).map((id, index) => [id, names[stage[index]]]);
    for (const [id, status] of expected) if (status !== "queued") await fleet.reaches(jid, id, status);
    expect(await statuses(fleet, jid)).toEqual(Object.fromEntries(expected));
  }

  test.each(["2", "34%"])("-b %s is a window of two that slides as hosts finish", async (size) => {
    const minions = freshMinions();
    const { command, jid } = await attended(fleet, "-b", size, "*", "cmd.run", HELD);
    await expectStage(jid, "rrqqqq");
    release(minions[1]);
    await expectStage(jid, "rdrqqq");
    release(...minions);
    expect((await command.finished).status).toBe(0);
    expect(runs(fleet)).toEqual([1, 1, 1, 1, 1, 1]);
  });

  test("a job that takes longer than -t keeps its place", async () => {
    const log = fleet.scratch.path("overlap");
    const job = `echo 1 >> ${log}; sleep 2; echo -1 >> ${log}`;
    expect((await fleet.run("-b", "2", "-t", "1.5", "*", "cmd.run", job)).status).toBe(0);
    let active = 0;
    const steps = (await Bun.file(log).text()).trim().split("\n");
    expect(Math.max(...steps.map((step) => (active += Number(step))))).toBeLessThanOrEqual(2);
    expect(steps).toHaveLength(12);
  });

  test("growing sizes are waves, each of which finishes before the next begins", async () => {
    const minions = freshMinions();
    const jid = await fleet.submit("-b", "1,2,50%", "*", "cmd.run", HELD);
    await expectStage(jid, "rqqqqq");
    release(minions[0]);
    await expectStage(jid, "drrqqq");
    release(minions[1]);
    await expectStage(jid, "ddrqqq");
    release(minions[2]);
    await expectStage(jid, "dddrrr");
    release(...minions);
    await expectStage(jid, "dddddd");
  });

  test("--batch-wait keeps a finished host's place, but not the command after the last host", async () => {
    const jid = await fleet.submit("-b", "2", "--batch-wait", "3600", "*", "test.ping");
    await expectStage(jid, "ddqqqq");
    await fleet.runner("jobs.cancel", jid);
    expect((await fleet.run("-b", "6", "--batch-wait", "3600", "*", "test.ping")).status).toBe(0);
    expect((await fleet.run("-b", "2", "--batch-wait", "0.1", "*", "test.ping")).status).toBe(0);
  });

  test("--failhard skips the rest, and a retry of them is still a batch that stops", async () => {
    makeFail(freshMinions()[0]);
    const { command, jid } = await attended(
      fleet,
      "-b",
      "1",
      "--failhard",
      "--out=json",
      "-s",
      "*",
      "cmd.run",
      MAY_FAIL,
    );
    const { status, stdout } = await command.finished;
    const skipped = "Minion did not return. [Skipped] The batch stopped after web1 failed.";
    expect(Object.values(JSON.parse(stdout))).toEqual(["", ...Array(5).fill(skipped)]);
    expect(status).toBe(1);
    expect(runs(fleet)).toEqual([1, 0, 0, 0, 0, 0]);

    expect((await fleet.run("--retry", jid)).stderr).toContain("in batches of 1, as it did before");
    expect(runs(fleet)).toEqual([2, 0, 0, 0, 0, 0]);
    await fleet.run("--retry", jid, "-b", "100%");
    expect(runs(fleet)).toEqual([3, 1, 1, 1, 1, 1]);
  });

  test("--max-failures stops at that many, also with --async", async () => {
    const minions = freshMinions();
    makeFail(minions[0], minions[2]);
    const jid = await fleet.submit("-b", "1", "--max-failures", "2", "*", "cmd.run", MAY_FAIL);
    expect((await fleet.reaches(jid, "web6", "skipped")).cause).toBe("The batch stopped after web1, web3 failed.");
    expect(runs(fleet)).toEqual([1, 1, 1, 0, 0, 0]);
  });

  test("--subset picks that many hosts, alone or in a batch", async () => {
    freshMinions();
    expect(Object.keys(await fleet.results("--subset", "3", "-b", "1", "*", "cmd.run", COUNT))).toHaveLength(3);
    expect(runs(fleet).sort()).toEqual([0, 0, 0, 1, 1, 1]);
    expect(Object.keys(await fleet.results("--subset", "9", "*", "test.ping"))).toEqual(hosts(6));
  });

  test("--batch-safe-limit makes a batch of a job for many hosts", async () => {
    const minions = freshMinions();
    const jid = await fleet.submit("--batch-safe-limit", "6", "--batch-safe-size", "3", "*", "cmd.run", HELD);
    await expectStage(jid, "rrrqqq");
    release(...minions);
    await expectStage(jid, "dddddd");
  });

  test.each([
    [["-b", "0"], "a count or a percentage"],
    [["-b", "1,,2"], "a count or a percentage"],
    [["--failhard"], "need a batch size"],
  ])("%j is refused, and nothing runs", async (flags, message) => {
    freshMinions();
    const { status, stderr } = await fleet.run(...flags, "*", "cmd.run", COUNT);
    expect(stderr).toContain(message);
    expect(status).toBe(64);
    expect(runs(fleet)).toEqual([0, 0, 0, 0, 0, 0]);
  });
});

test("a batch ends although one host is down and another goes down in mid-job, and names all three", async () => {
  await using fleet = await Fleet.start({ minions: hosts(3) });
  const [, web2, web3] = fleet.minions.values();
  await takeDown(fleet, "web1");
  release(web3);
  const { command, jid } = await attended(fleet, "-b", "1", "-t", "2", "--out=json", "-s", "*", "cmd.run", HELD);
  await fleet.reaches(jid, "web2", "running");
  await web2.stop("SIGKILL");
  const { status, stdout } = await command.finished;
  expect(JSON.parse(stdout)).toEqual({
    web1: expect.stringMatching(/\[Not connected\] .* the minion shut down\.$/),
    web2: expect.stringMatching(/\[Not connected\] .* will be collected/),
    web3: "done",
  });
  expect(status).toBe(1);
  expect(Object.keys(await fleet.results("--subset", "1", "*", "test.ping"))).toEqual(["web3"]);
});

test("a rollout that takes its hosts off the network stops under --failhard", async () => {
  await using fleet = await Fleet.start({ minions: hosts(2) });
  const jid = await fleet.submit("-b", "1", "-t", "0.2", "--failhard", "*", "cmd.run", HELD);
  await started(fleet.minion("web1"));
  await fleet.minion("web1").stop("SIGKILL");
  await fleet.reaches(jid, "web2", "skipped");
  expect(runs(fleet)).toEqual([1, 0]);
});

test("a batch goes on under its jid after a restart of the master, within its size, each host once", async () => {
  await using fleet = await Fleet.start({ minions: hosts(5) });
  const minions = [...fleet.minions.values()];
  const jid = await fleet.submit("-b", "2", "*", "cmd.run", HELD);
  release(minions[0]);
  await Promise.all([started(minions[1]), started(minions[2])]);
  await fleet.master.stop("SIGKILL");
  await fleet.master.start();
  expect((await fleet.run("*", "test.ping")).status).toBe(0);
  expect(runs(fleet)).toEqual([1, 1, 1, 0, 0]);
  release(...minions);
  const watched = await fleet.command(["runner", "-c", fleet.master.configDir, "jobs.watch", jid]);
  expect(watched.status).toBe(0);
  expect(runs(fleet)).toEqual([1, 1, 1, 1, 1]);
});

test("with --deliver-within, a host that is away holds no place, and takes one when it is back", async () => {
  await using fleet = await Fleet.start({ minions: hosts(2) });
  const [web1, web2] = fleet.minions.values();
  await takeDown(fleet, "web1");
  const jid = await fleet.submit("-b", "1", "--deliver-within", "1h", "*", "cmd.run", HELD);
  await started(web2);
  await web1.start();
  await fleet.run("*", "test.ping");
  expect((await fleet.reaches(jid, "web1", "queued")).cause).toBe("It is waiting for its batch.");
  release(web1, web2);
  await fleet.reaches(jid, "web1", "returned");
  expect(runs(fleet)).toEqual([1, 1]);
});
