// The states that a minion applies when it starts.
import { expect, test } from "bun:test";
import { Fleet, until } from "../support/fleet.ts";
import { COUNT, present, runsOn, started } from "../support/jobs.ts";

const files = {
  "salt/top.sls": "base: {whole: [count]}",
  "salt/other-top.sls": "base: {'*': [count]}",
  "salt/count.sls": JSON.stringify({ count: { "cmd.run": [{ name: COUNT }] } }),
};

test("each kind runs once in a minion's life, and its return is in the record", async () => {
  await using fleet = await Fleet.start({ minions: [], files });
  const minions = [
    fleet.addMinion("whole", { startup_states: "highstate" }),
    fleet.addMinion("some", { startup_states: "sls", sls_list: ["count"] }),
    fleet.addMinion("other", { startup_states: "top", top_file: "other-top.sls" }),
  ];
  await Promise.all(minions.map((minion) => minion.start()));
  await Promise.all(minions.map((minion) => started(minion)));
  const listed = async () => Object.entries(await fleet.runner("jobs.list_jobs"));
  await until("three jobs", async () => (await listed()).length === 3);
  const jobs = await listed();
  expect(jobs.map(([, job]) => job.Function).sort()).toEqual(["state.highstate", "state.sls", "state.top"]);
  for (const [jid, job] of jobs) expect(await fleet.reaches(jid, job.Target, "returned")).toMatchObject({ retcode: 0 });

  await fleet.master.stop();
  await fleet.master.start();
  for (const { name } of minions) await present(fleet, name);
  expect(await fleet.results("*", "saltutil.running")).toEqual({ other: [], some: [], whole: [] });
  expect(minions.map(runsOn)).toEqual([1, 1, 1]);
});

test("without a master they run at once, as does the mine, and a setting that cannot work is named", async () => {
  await using fleet = await Fleet.start({ minions: [], files });
  const alone = { master_type: "disable", startup_states: "sls", sls_list: ["count"] };
  const local = { ...alone, file_client: "local", file_roots: { base: [fleet.scratch.path("salt")] } };
  const minion = fleet.addMinion("alone", { ...local, mine_functions: { "test.ping": [] } });
  minion.spawn();
  await fleet.addMinion("fileless", alone).spawn().says("they need 'file_client: local'");
  await fleet
    .addMinion("listless", { ...local, sls_list: [] })
    .spawn()
    .says("'sls_list' is empty");
  await started(minion);
  await until(
    "the mine",
    async () => (await minion.call("--out=json", "mine.get", "*", "test.ping")).json().local.alone,
  );
});
