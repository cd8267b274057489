// The mine through a master, and the runners that show and clear what the master keeps.
import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { storePath } from "../../src/store/open.ts";
import { Fleet, until } from "../support/fleet.ts";
import { COUNT, runsOn, started, takeDown } from "../support/jobs.ts";
import { isOnPostgres, queryAt } from "../support/shared-server.ts";

const ask = async (fleet, id, ...words) => (await fleet.results(id, ...words))[id];
const holds = (fleet, expected) => {
  let found = {};
  return until(
    () => `the mine to hold ${JSON.stringify(expected)}, not ${JSON.stringify(found)}`,
    async () => {
      found = await fleet.runner("cache.mine");
      return Bun.deepEquals(found, expected);
    },
  );
};
const who = { mine_function: "grains.get", key: "id" };

test("minions fill the mine as they start, and it outlasts them and the master", async () => {
  await using fleet = await Fleet.start({
    minions: ["db1", "web1"],
    minion: { mine_functions: { "no.such": [], who } },
    files: {
      "pillar/top.sls": "base: {db1: [db]}",
      "pillar/db.sls": "mine_functions: {token: [{mine_function: test.echo}, s3cret, {allow_tgt: 'web*'}]}",
    },
  });
  await holds(fleet, { db1: { who: "db1", token: "s3cret" }, web1: { who: "web1" } });
  await fleet.minion("web1").process.says("The mine function 'no.such' failed");
  expect(await fleet.runner("jobs.list_jobs")).toEqual({});
  expect(await ask(fleet, "db1", "mine.get", "*", "who,token")).toEqual({ who: { db1: "db1", web1: "web1" } });
  expect(await fleet.runner("mine.get", "*", "[who, token]")).toEqual({ who: { db1: "db1", web1: "web1" } });

  await takeDown(fleet, "db1");
  await fleet.master.stop("SIGKILL");
  await fleet.master.start();
  expect(await ask(fleet, "web1", "mine.get", "db*", "token")).toEqual({ db1: "s3cret" });
  expect(await ask(fleet, "web1", "mine.get", "*", "who", "exclude_minion=True")).toEqual({ db1: "db1" });
  await fleet.key("-y", "-d", "db1");
  await fleet.minion("db1").configure({ mine_enabled: false });
  await fleet.minion("db1").start();
  expect(await fleet.runner("cache.mine")).toEqual({ db1: {}, web1: { who: "web1" } });
});

test("send, delete, flush and the runners change the mine, and unchanged data is not written", async () => {
  await using fleet = await Fleet.start({ minion: { mine_enabled: false, mine_functions: { who } } });
  const call = async (...words) => (await fleet.minion("web1").call("--out=json", ...words)).json().local;
  expect(await fleet.runner("mine.update", "*")).toEqual({ web1: true });
  expect(await call("mine.send", "test.echo", "hello")).toBe(true);
  expect(await call("mine.send", "test.ping", "allow_tgt=(", "allow_tgt_type=pcre")).toBe(false);
  expect(await call("mine.send", "big", "mine_function=cmd.run", "cmd=seq 400000")).toBe(false);
  expect(await fleet.runner("cache.mine", "web1")).toEqual({ web1: { who: "web1", "test.echo": "hello" } });

  fleet.minion("web1").configure({ no_return_event: true });
  const lastWrite = async () =>
    isOnPostgres
      ? (await queryAt(fleet.master.settings.store, "SELECT head FROM saltbox.cluster"))[0].head
      : statSync(`${storePath(fleet.master.dataDir)}-wal`, { bigint: true }).mtimeNs;
  const before = await lastWrite();
  expect(await call("mine.update")).toBe(true);
  expect(await lastWrite()).toBe(before);

  expect(await call("mine.delete", "who")).toBe(true);
  expect(await call("mine.get", "*", "[who, test.echo]")).toEqual({ "test.echo": { web1: "hello" } });
  await call("mine.update", "clear=True", "mine_functions=[test.ping, test.true]");
  expect(await fleet.runner("cache.clear_mine_func", "*", "clear_mine_func_flag=test.true")).toBe(true);
  expect(await fleet.runner("cache.clear_mine")).toBe(false);
  expect(await fleet.runner("cache.mine")).toEqual({ web1: { "test.ping": true } });
  expect(await call("mine.flush")).toBe(true);
  expect(await fleet.runner("cache.mine")).toEqual({ web1: {} });
});

test("the mine follows the pillar's functions, and its interval", async () => {
  await using fleet = await Fleet.start({ files: { "pillar/top.sls": "base: {'*': [mine]}", "pillar/mine.sls": "" } });
  const setPillar = (pillar) => {
    fleet.scratch.write("pillar/mine.sls", JSON.stringify(pillar));
    return fleet.run("web1", "saltutil.refresh_pillar");
  };
  const counted = { "cmd.shell": [COUNT] };
  await setPillar({ mine_functions: counted });
  await holds(fleet, { web1: { "cmd.shell": "" } });
  expect(runsOn(fleet.minion("web1"))).toBe(1);
  await setPillar({ mine_functions: counted, mine_interval: 0.01 });
  await started(fleet.minion("web1"), 3);
});

test("cleared grains and pillar are gone from the cache, and targets still find a connected minion", async () => {
  await using fleet = await Fleet.start({
    minion: { grains: { role: "web" }, mine_functions: { who } },
    files: { "pillar/top.sls": "base: {'*': [own]}", "pillar/own.sls": "version: 1" },
  });
  await holds(fleet, { web1: { who: "web1" } });
  expect(await fleet.runner("cache.grains", "role:web", "grain")).toMatchObject({ web1: { role: "web" } });
  fleet.scratch.write("pillar/own.sls", "version: 2");
  expect(await fleet.runner("cache.pillar", "*")).toEqual({ web1: { version: 1 } });
  expect(await fleet.runner("cache.clear_all", "*")).toBe(true);
  expect(await fleet.runner("cache.pillar", "*")).toEqual({ web1: { version: 2 } });
  for (const kind of ["grains", "mine"]) expect(await fleet.runner(`cache.${kind}`, "*")).toEqual({ web1: {} });
  expect(await fleet.results("-G", "role:web", "test.ping")).toEqual({ web1: true });
  await takeDown(fleet, "web1");
  expect(await fleet.runner("cache.grains", "role:web", "grain")).toEqual({});
});

test("a pillar reads the mine as its minion, even by a pillar target, and an orchestration as the master", async () => {
  const guarded = (allow_tgt) => ({ ...who, allow_tgt });
  await using fleet = await Fleet.start({
    minions: ["db1", "web1"],
    minion: { mine_functions: { webs: guarded("web*"), masters: guarded("*_master") } },
    files: {
      "pillar/top.sls": "base: {'*': [seen]}",
      "pillar/seen.sls": "role: any\nseen: {{ salt['mine.get']('role:any', 'webs', 'pillar') | list | json }}",
      "salt/orch.sls": `"{{ salt['mine.get']('db1', 'webs,masters') | join }}": test.nop`,
    },
  });
  const own = (id) => ({ webs: id, masters: id });
  await holds(fleet, { db1: own("db1"), web1: own("web1") });
  await fleet.runner("cache.clear_pillar", "*");
  expect(await ask(fleet, "web1", "pillar.items")).toMatchObject({ seen: ["db1", "web1"] });
  expect(await ask(fleet, "db1", "pillar.items")).toMatchObject({ seen: [] });
  expect(JSON.stringify(await fleet.runner("state.orchestrate", "orch"))).toContain("test_|-masters_|-");
});
