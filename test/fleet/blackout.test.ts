// A host in blackout runs only what ends it, and what is listed.
import { expect, test } from "bun:test";
import { Fleet, until } from "../support/fleet.ts";
import { COUNT, runs } from "../support/jobs.ts";

test("a blackout in the pillar stops commands and schedules, also after a restart, until the pillar changes", async () => {
  await using fleet = await Fleet.start({ files: { "pillar/top.sls": "base: {'*': [site]}", "pillar/site.sls": "" } });
  async function setPillar(text) {
    fleet.scratch.write("pillar/site.sls", text);
    expect(await fleet.results("web1", "saltutil.refresh_pillar")).toEqual({ web1: true });
  }
  const schedule = { tick: { function: "cmd.run", args: [COUNT], hours: 1, run_on_start: true } };
  await setPillar("minion_blackout: True\nminion_blackout_whitelist: [test.ping]");
  await fleet.minion("web1").stop();
  fleet.minion("web1").configure({ schedule });
  await fleet.minion("web1").start();
  const [tick] = await until("the skipped run", async () => {
    const jids = Object.keys(await fleet.runner("jobs.list_jobs", "search_function=cmd.run"));
    return jids.length > 0 && jids;
  });
  expect((await fleet.reaches(tick, "web1", "skipped")).cause).toContain("blackout mode");
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  for (const words of [
    ["cmd.run", COUNT],
    ["test.ping,cmd.run", ",", COUNT],
  ])
    expect(await fleet.run("web1", ...words)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("blackout mode"),
    });
  expect(runs(fleet)).toEqual([0]);
  await setPillar("minion_blackout: False");
  expect((await fleet.run("web1", "cmd.run", COUNT)).status).toBe(0);
});

test("so does one in the grains", async () => {
  await using fleet = await Fleet.start({ minion: { grains: { minion_blackout: true } } });
  expect((await fleet.results("web1", "test.ping")).web1).toContain("minion_blackout in its grains");
});
