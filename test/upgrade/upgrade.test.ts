// Upgrades that succeed, and rollouts.
import { afterAll, expect, test } from "bun:test";
import { linkSync, readFileSync, readlinkSync, renameSync, statSync, writeFileSync } from "node:fs";
import { until } from "../support/fleet.ts";
import { COUNT, HELD, release, runs, runsOn, started, statuses } from "../support/jobs.ts";
import { Builds, childrenOf, connected, FILE, filesOf, NEW, OLD, programOf, UNTOUCHED } from "./builds.ts";

const builds = new Builds();
afterAll(() => builds[Symbol.dispose]());

const upgradeThenWrite = (source) => `
saltbox:
  saltbox.installed: [source: "${source}", settle: 0]
after:
  file.managed: [name: "{{ opts.root_dir }}/after", source: "salt://after.txt"]
`;
const highstate = (sls) => ({ "salt/top.sls": "base: {'*': [up]}", "salt/up.sls": sls, "salt/after.txt": "later" });
const resultsOf = (returned) => Object.values(returned).sort((a, b) => a.__run_num__ - b.__run_num__);

test("a highstate upgrades the minion, carries on, and returns under its own jid", async () => {
  const minion = { startup_states: "sls", sls_list: ["count"] };
  const files = { ...highstate(upgradeThenWrite("salt://release")), "salt/count.sls": `'${COUNT}': cmd.run` };
  await using fleet = await builds.fleet(["web1"], { files, minion });
  const web1 = fleet.minion("web1");
  await started(web1);
  const apply = async (...words) =>
    resultsOf((await fleet.results("web1", "state.apply", "queue=True", ...words)).web1);

  expect((await apply("test=True"))[0]).toMatchObject({ result: null, changes: { old: { version: OLD } } });
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);

  const jid = await fleet.submit("web1", "state.apply");
  await fleet.reaches(jid, "web1", "returned");
  expect(resultsOf((await fleet.runner("jobs.lookup_jid", jid)).web1)).toMatchObject([
    { result: true, changes: { old: { version: OLD }, new: { version: NEW, sha256: builds.newHash } } },
    { result: true, __id__: "after" },
  ]);
  expect(readFileSync(`${web1.root}/after`, "utf8")).toBe("later");
  expect(await fleet.results("web1", "grains.get", "saltboxversion")).toEqual({ web1: NEW });
  expect(await web1.status()).toMatchObject({ version: NEW, pid: web1.process.pid });
  expect(readlinkSync(`/proc/${web1.process.pid}/exe`)).toBe(programOf(web1));
  expect(filesOf(web1)).toEqual(["saltbox", "saltbox.previous"]);

  for (const words of [["test=True"], []]) {
    const [{ result, changes }] = await apply(...words);
    expect([result, changes]).toEqual([true, {}]);
  }
  expect((await fleet.results("web1", "saltbox.upgrade", `salt://release/${FILE}`)).web1.changed).toBeFalse();
  expect(runsOn(web1)).toBe(1);

  const back = await web1.call("--out=json", "saltbox.upgrade", `${programOf(web1)}.previous`, "settle=0");
  expect(back.json().local).toMatchObject({ changed: true, new: { version: OLD } });
  expect(await web1.stop()).toBe(0);
});

test("a highstate whose new program cannot start reports that, and its later states, from the old one", async () => {
  await using fleet = await builds.fleet(["web1"], { files: highstate(upgradeThenWrite("salt://exits")) });
  expect(resultsOf((await fleet.results("-t", "60", "web1", "state.apply")).web1)).toMatchObject([
    { result: false, comment: expect.stringContaining(`went back to version ${OLD}`) },
    { result: true },
  ]);
  expect(await builds.isUntouched(fleet.minion("web1"))).toEqual(UNTOUCHED);
});

test("a SIGHUP between two programs does no harm, and only a version that stays announces a start", async () => {
  const master = { reactor: [{ "salt/minion/*/start": ["salt://on-start.sls"] }] };
  const files = { "salt/on-start.sls": "note: {local.test.echo: [tgt: web1, arg: [started]]}" };
  await using fleet = await builds.fleet(["web1"], { files, master });
  const web1 = fleet.minion("web1");
  const upgrade = async (source) =>
    (await fleet.results("-t", "60", "web1", "saltbox.upgrade", source, "settle=0")).web1;
  const lacksHandler = () => /SigCgt:\s*\w*[02468ace]$/m.test(readFileSync(`/proc/${web1.process.pid}/status`, "utf8"));
  const storm = setInterval(() => lacksHandler() && web1.process.signal("SIGHUP"), 1);
  using _calm = { [Symbol.dispose]: () => clearInterval(storm) };
  expect(await upgrade("salt://exits")).toContain("exited with status 4");
  expect(await upgrade(builds.release)).toMatchObject({ changed: true });
  clearInterval(storm);
  expect(await web1.status()).toMatchObject({ version: NEW, pid: web1.process.pid });
  const mark = web1.process.stderr.length;
  web1.process.signal("SIGHUP");
  await until("a reload", () => web1.process.stderr.includes("Reloaded", mark));
  expect((await fleet.results("web1", "cmd.run", "grep SigIgn /proc/self/status")).web1).toMatch(/[02468ace]$/);
  const starts = async () =>
    Object.values(await fleet.runner("jobs.list_jobs")).filter((job) => job.Function === "test.echo").length;
  await until("the reactions", async () => (await starts()) >= 2);
  expect(await starts()).toBe(2);
});

test("a run that replaces the file and has the minion restarted from outside returns", async () => {
  const sls = `
binary:
  file.managed: [name: "{{ opts.root_dir }}/bin/saltbox", source: "${builds.new}", mode: "0755"]
restart:
  cmd.run: [name: '${HELD}', onchanges: [binary]]
after:
  file.managed: [name: "{{ opts.root_dir }}/after", source: "salt://after.txt"]
`;
  await using fleet = await builds.fleet(["web1"], { files: highstate(sls) });
  const web1 = fleet.minion("web1");
  const jid = await fleet.submit("web1", "state.apply");
  await started(web1);
  await web1.stop();
  release(web1);
  await web1.start();
  expect(await fleet.reaches(jid, "web1", "returned")).toMatchObject({ retcode: 0 });
  expect(resultsOf((await fleet.runner("jobs.lookup_jid", jid)).web1)).toHaveLength(3);
  expect((await web1.status()).version).toBe(NEW);
});

test("ten minions upgrade in batches while jobs run, after a broken build has stopped at the first", async () => {
  const ids = Array.from({ length: 10 }, (_, index) => `web${index}`);
  await using fleet = await builds.fleet(ids);
  const minions = [...fleet.minions.values()];
  const held = await fleet.submit("*", "cmd.run", HELD.replace("sleep 0.1", "sleep 1"));
  await Promise.all(minions.map((minion) => started(minion)));
  const rollOut = async (...words) => {
    const { status, stderr } = await fleet.run("--show-jid", "--failhard", "-t", "60", "-b", "1,5", "*", ...words);
    return { status, hosts: Object.values(await statuses(fleet, /jid: (\d{20})/.exec(stderr)[1])).sort() };
  };

  const broken = await rollOut("saltbox.upgrade", "salt://exits");
  expect(broken).toEqual({ status: 1, hosts: ["returned", ...Array(9).fill("skipped")] });
  expect(minions.filter(({ process }) => process.stderr.includes("is back."))).toHaveLength(1);

  const sound = await rollOut("saltbox.upgrade", builds.release, "settle=0");
  expect(sound).toEqual({ status: 0, hosts: Array(10).fill("returned") });
  expect(Object.values(await fleet.results("*", "grains.get", "saltboxversion"))).toEqual(Array(10).fill(NEW));

  expect(Object.values(await statuses(fleet, held))).toEqual(Array(10).fill("running"));
  release(...minions);
  await until("every return", async () => Object.values(await statuses(fleet, held)).every((is) => is === "returned"));
  expect(Object.values(await fleet.runner("jobs.lookup_jid", held))).toEqual(Array(10).fill("done"));
  expect(runs(fleet)).toEqual(Array(10).fill(1));
  await until("no zombie to be left", () => minions.every(({ process }) => childrenOf(process.pid).length === 0));
}, 180_000);

test("a master that shares the file runs on, and a minion with no master upgrades too", async () => {
  await using fleet = await builds.fleet([]);
  const web1 = builds.place(fleet.addMinion("web1"));
  const alone = builds.place(fleet.addMinion("alone", { master_type: "disable" }), programOf(web1));
  await fleet.master.stop();
  await builds.place(fleet.master, programOf(web1)).start();
  await Promise.all([web1.start(), alone.spawn().says("The minion has started")]);
  expect((await fleet.run("-t", "60", "web1", "saltbox.upgrade", "salt://release/", "settle=0")).status).toBe(0);
  expect((await fleet.master.status()).version).toBe(OLD);
  expect(await fleet.runner("test.arg", "1")).toMatchObject({ args: [1] });

  const { stdout } = await alone.call("--local", "saltbox.upgrade", builds.new, "settle=0");
  expect(stdout).toContain(`Upgraded the minion from ${OLD} to ${NEW}`);
  expect(statSync(`${programOf(web1)}.previous`).ino).toBe(statSync(builds.old).ino);
});

test("minion.restart keeps the process and its jobs, and survives a bad configuration or binary", async () => {
  await using fleet = await builds.fleet();
  const web1 = fleet.minion("web1");
  const restart = async () => (await fleet.results("-t", "60", "web1", "minion.restart", "settle=0")).web1;
  const jid = await fleet.submit("web1", "cmd.run", HELD);
  await started(web1);

  writeFileSync(`${web1.configDir}/minion`, "id: [");
  expect(await restart()).toMatch(/could not start again as it is.*etc\/minion/s);
  web1.configure({ grains: { role: "db" } });
  expect(await restart()).toMatchObject({ retcode: 0 });
  expect(await fleet.results("web1", "grains.get", "role")).toEqual({ web1: "db" });

  const replaceWith = (file) => {
    linkSync(file, `${web1.root}/next`);
    renameSync(`${web1.root}/next`, programOf(web1));
  };
  replaceWith(builds.scratch.path("served/exits"));
  expect(await restart()).toContain(`went back to version ${OLD}`);
  replaceWith(builds.new);
  expect((await restart()).comment).toEqual([`The minion has restarted, as version ${NEW}.`]);

  await connected(web1);
  process.kill((await fleet.results("web1", "saltutil.find_job", jid)).web1.pid, "SIGKILL");
  expect(JSON.stringify(await fleet.reaches(jid, "web1", "died"))).toContain("killed by SIGKILL");
});
