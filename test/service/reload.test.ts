// SIGHUP, on real daemons.
import { expect, test } from "bun:test";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { masterKeys } from "../../src/config/master.ts";
import { minionConfig, minionKeys } from "../../src/config/minion.ts";
import { FIXED, RELOADED } from "../../src/config/reloadable.ts";
import { Reloader } from "../../src/config/reloads.ts";
import { openStore } from "../../src/store/open.ts";
import { arg } from "../../src/value/arg.ts";
import { dict } from "../../src/value/value.ts";
import { Fleet, freePort, until } from "../support/fleet.ts";
import { Manager } from "./manager.ts";

/** Resolves to what the daemon logged about it. */
async function reload(daemon, changes?) {
  if (changes) daemon.configure(changes);
  const mark = daemon.process.stderr.length;
  const logged = () => daemon.process.stderr.slice(mark);
  daemon.process.signal("SIGHUP");
  await until(
    () => `a reload in:\n${logged()}`,
    () => /Reloaded the|is refused/.test(logged()),
  );
  return logged();
}

const result = async (fleet, ...words) => (await fleet.results("web1", ...words)).web1;
const appears = (path) => until(path, () => existsSync(path));
const waitFor = (path) => ["cmd.run", `until [ -e ${path} ]; do sleep 0.05; done; echo done`];
const pillarTree = (folder, text) => ({ [`${folder}/top.sls`]: "base: {'*': [a]}", [`${folder}/a.sls`]: text });

test("every declared setting is either reloaded or fixed", () => {
  expect([...FIXED, ...RELOADED].sort()).toEqual(Object.keys({ ...masterKeys, ...minionKeys }).sort());
});

test("a setting that is in neither list keeps its value, and is named", () => {
  const config = minionConfig(dict({ novel: 1 }));
  const reloader = new Reloader(Object.assign(config, { novel: 1 }));
  const plan = reloader.plan({ ...minionKeys, novel: arg.integer("") }, dict({ novel: 2, test: true }));
  plan.commit();
  expect([plan.kept, [...plan.changed]]).toEqual([["novel"], ["test"]]);
  expect(config).toMatchObject({ novel: 1, test: true });
});

test("each number and switch that is changed reaches the next job, or is named in the warning", async () => {
  await using fleet = await Fleet.start();
  const walks = [
    [fleet.minion("web1"), minionKeys],
    [fleet.master, masterKeys],
  ];
  for (const [daemon, keys] of walks) {
    const changes = {};
    for (const [key, { parts }] of Object.entries(keys)) {
      const shown = parts.fallback?.shown;
      if (typeof shown === "boolean") changes[key] = !shown;
      if (typeof shown === "number") changes[key] = shown + 1;
    }
    // A runner gets this one from its command.
    delete changes.timeout;
    const file = fleet.scratch.write(`${daemon.name}/etc/${daemon.role}.d/all.conf`, JSON.stringify(changes));
    const named = /until a restart: (.*)\./.exec(await reload(daemon))[1].split(", ");
    // Our own commands read the files too.
    writeFileSync(file, "");
    const seen = await (daemon === fleet.master
      ? fleet.runner("salt.cmd", "config.items")
      : result(fleet, "config.items"));
    expect(named).toEqual(Object.keys(changes).filter((key) => FIXED.has(key)));
    for (const [key, value] of Object.entries(changes))
      expect([key, seen[key] === value]).toEqual([key, !FIXED.has(key)]);
  }
});

test("the master takes new trees, nodegroups and permissions, and keeps its links and the work under way", async () => {
  const files = {
    "salt/f": "old",
    "salt2/f": "new",
    ...pillarTree("pillar", "v: old"),
    ...pillarTree("pillar2", "v: new"),
  };
  await using fleet = await Fleet.start({ files });
  const { master, scratch } = fleet;
  const matched = async (...target) => Object.keys(await fleet.results(...target, "test.ping").catch(() => ({})));
  expect(await result(fleet, "cp.get_file_str", "salt://f")).toBe("old");
  expect(await matched("-I", "v:old")).toEqual(["web1"]);
  expect(await result(fleet, "publish.publish", "web1", "test.ping")).not.toEqual({ web1: true });
  const [, gate] = waitFor(scratch.path("go"));
  scratch.write("pillar/a.sls", `{% do salt['cmd.shell']('touch ${scratch.path("began")}; ${gate}') %}\nv: old`);
  const refresh = result(fleet, "saltutil.refresh_pillar");
  await appears(scratch.path("began"));

  await reload(master, {
    file_roots: { base: [scratch.path("salt2")] },
    pillar_roots: { base: [scratch.path("pillar2")] },
    nodegroups: { webs: "web*" },
    peer: { ".*": ["test.ping"] },
  });
  scratch.write("go", "");
  expect(await refresh).toBe(true);
  expect(await matched("-I", "v:new")).toEqual(["web1"]);
  expect(await matched("-N", "webs")).toEqual(["web1"]);
  expect(await result(fleet, "cp.get_file_str", "salt://f")).toBe("new");
  expect(await result(fleet, "publish.publish", "webs", "test.ping", "tgt_type=nodegroup")).toEqual({ web1: true });
  expect(master.process.stderr.match(/Minion connected/g)).toHaveLength(1);
  expect(master.process.stderr).not.toContain("ERROR");
});

test("the master takes new rules for keys, reactions, schedules, presence and retention", async () => {
  await using fleet = await Fleet.start();
  const { master, scratch } = fleet;
  const touching = (name) =>
    scratch.write(`${name}.sls`, `x: {local.file.touch: [tgt: web1, arg: [${scratch.path(name)}]]}`);
  const rules = scratch.write("rules", `- salt/presence/present: [${touching("first")}]`);
  await reload(master, {
    auto_accept: false,
    autoreject_file: scratch.write("rejects", "bad*"),
    reactor: rules,
    presence_events: true,
    loop_interval: 0.3,
    schedule: { s: { function: "salt.cmd", args: ["file.touch", scratch.path("scheduled")], seconds: 1 } },
  });
  for (const id of ["bad1", "web2"]) fleet.addMinion(id).spawn();
  await master.process.says("minion=bad1 state=rejected");
  await master.process.says("minion=web2 state=pending");
  await Promise.all(["first", "scheduled"].map((name) => appears(scratch.path(name))));

  scratch.write("rules", `- salt/presence/present: [${touching("second")}]`);
  await reload(master);
  await appears(scratch.path("second"));
  scratch.write("rules", "- a: [b\n");
  expect(await reload(master, { keep_jobs_seconds: 0.1 })).toMatch(/is refused.*rules:\d/);
  await reload(master, { reactor: [], schedule: {} });
  await until("the jobs to be removed", async () => Object.keys(await fleet.runner("jobs.list_jobs")).length === 0);
});

test("the minion takes new grains, slots, schedules, mine, beacons and returners, and keeps its jobs", async () => {
  await using fleet = await Fleet.start({
    minion: { process_count_max: 1 },
    files: pillarTree("pillar", "v: {{ grains.get('role') }}"),
  });
  const { scratch } = fleet;
  const minion = fleet.minion("web1");
  await result(fleet, "saltutil.refresh_pillar");
  const running = await fleet.submit("web1", ...waitFor(scratch.path("go")));
  await fleet.reaches(running, "web1", "running");
  await fleet.submit("web1", "file.touch", scratch.path("waited"));
  await until("a job to wait", async () => (await minion.status()).jobs.waiting === 1);
  const beacon = (name) => ({ inotify: [{ files: { [scratch.write(name, "")]: { mask: ["modify"] } } }] });
  const events = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "salt/beacon/*"]);
  const hears = (name) => until(name, () => scratch.write(name, "x") && events.stdout.includes(name));

  scratch.write("web1/etc/grains", "rack: 7");
  await reload(minion, {
    process_count_max: 8,
    grains: { role: "db" },
    schedule: { s: { function: "file.touch", args: [scratch.path("scheduled")], seconds: 1 } },
    mine_functions: { "test.echo": ["mined"] },
    beacons: beacon("watched-first"),
    return: "rawfile_json",
    "rawfile_json.filename": scratch.path("returned"),
  });
  await Promise.all(["waited", "scheduled", "returned"].map((name) => appears(scratch.path(name))));
  expect(await fleet.results("-C", "G@role:db and G@rack:7", "grains.get", "role")).toEqual({ web1: "db" });
  await until("the pillar", async () => (await result(fleet, "pillar.get", "v")) === "db");
  await until("the mine", async () => (await result(fleet, "mine.get", "*", "test.echo")).web1 === "mined");
  await hears("watched-first");
  await reload(minion, { beacons: beacon("watched-second") });
  await hears("watched-second");
  scratch.write("go", "");
  await fleet.reaches(running, "web1", "returned");
  expect(fleet.master.process.stderr.match(/Minion connected/g)).toHaveLength(1);
});

test("a minion leaves its master only if the configuration no longer names it", async () => {
  await using fleet = await Fleet.start();
  const minion = fleet.minion("web1");
  await reload(minion, { master: ["localhost", "127.0.0.3"] });
  expect(await result(fleet, "grains.get", "master")).toEqual(["localhost", "127.0.0.3"]);
  expect(minion.process.stderr).not.toContain("was lost");
  await reload(minion, { master: "127.0.0.2" });
  await minion.process.says("was lost: the configuration no longer names it");
  await fleet.master.stop();
  fleet.master.configure({ interface: "127.0.0.2" });
  await fleet.master.start();
  await minion.process.says("Connected to the master. address=127.0.0.2");
});

test("a bad file is refused whole, flags outrank files, and the service manager is told", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using manager = new Manager(fleet.scratch.path("notify"));
  const minion = fleet.addMinion("web1", { grains: { v: 1 } });
  minion.process = fleet.background(["minion", "-c", minion.configDir, "--master=127.0.0.1"], {}, manager.launcher());
  await minion.process.says("Connected to the master");
  minion.configure({ grains: { v: 2 }, master: "127.0.0.2", link_port: freePort(), id: "other" });
  const faults = [
    ["minion.d/x.conf", "test: True\nprocess_count_max: many\n", "x.conf:2: 'process_count_max' must be"],
    ["minion.d/x.conf", "a: 1\nb: [\n", "x.conf:"],
    ["minion.d/x.conf", "log_file: /etc/minion/log\n", "Cannot open the log file"],
    ["grains", "- a\n", "grains:1:"],
  ];
  for (const [name, text, message] of faults) {
    fleet.scratch.write(`web1/etc/${name}`, text);
    expect(await reload(minion)).toContain(message);
    fleet.scratch.write(`web1/etc/${name}`, "");
    expect(await result(fleet, "config.get", "grains:v")).toBe(1);
    expect(await result(fleet, "grains.get", "v")).toBe(1);
    await manager.hears("STATUS=The last reload was refused");
  }
  expect(await reload(minion)).toContain("until a restart: link_port, id.");
  expect(await result(fleet, "grains.item", "v", "master", "id")).toEqual({ v: 2, master: "127.0.0.1", id: "web1" });
  await manager.hears("READY=1", faults.length + 2);
  await manager.hears("MONOTONIC_USEC=", faults.length + 1);
  expect(manager.lines.filter((line) => /^RE/.test(line)).join()).toMatch(/^READY=1(,RELOADING=1,READY=1){5}$/);
});

test("a SIGHUP during start-up is acted on after it", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using manager = new Manager(fleet.scratch.path("notify"));
  await fleet.master.stop();
  // A master that is starting waits for its store.
  const store = await openStore(fleet.master.dataDir, 0);
  fleet.master.launcher = manager.launcher();
  const master = fleet.master.spawn();
  await manager.hears("STATUS=Starting");
  master.signal("SIGHUP");
  await store.close();
  await master.says(/The master is ready.*Reloaded the configuration/s);
});

test("a log that is renamed and reopened, even with a bad configuration, loses and repeats no line", async () => {
  await using fleet = await Fleet.start({ master: { log_file: "log" } });
  const { master } = fleet;
  const path = `${master.root}/log`;
  const rounds = [0, 1, 2, 3];
  for (const round of rounds) {
    renameSync(path, `${path}.${round}`);
    await fleet.addMinion(`late${round}`).start();
    fleet.scratch.write("master/etc/master.d/x.conf", round % 2 ? "" : "[");
    await reload(master);
  }
  const logged = master.process.stderr;
  await reload(master, { log_file: "other", log_level_logfile: "warning", novel: 1 });
  await master.stop();
  const files = [...rounds.map((round) => `${path}.${round}`), path].map((name) => readFileSync(name, "utf8"));
  expect(files.join("")).toBe(logged);
  expect(files[1]).toMatch(/^\S+ ERROR The configuration is refused/);
  expect(readFileSync(`${master.root}/other`, "utf8")).toMatch(/^\S+ WARNING .*novel.*\n$/);
});
