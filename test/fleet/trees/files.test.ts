// The file server through a real link: its round trips, its bounds, and restarts of the master.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { Fleet, until } from "../../support/fleet.ts";
import { Relay } from "../../support/relay.ts";
import { byId, linesOf, onWeb1, waitFor } from "./support.ts";

const MiB = 2 ** 20;

async function relayTo(fleet: Fleet) {
  const relay = await Relay.forLink(fleet);
  await fleet.addMinion("web1", relay.ports).start();
  return relay;
}

test("a run that fetches 100 files finishes under its jid although the master is killed halfway", async () => {
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`salt/f/${n}`, `text ${n}`]));
  await using fleet = await Fleet.start({ files });
  const path = (name) => fleet.scratch.path(name);
  // Only a template knows each file's name, so none is fetched ahead.
  fleet.scratch.write("salt/one.jinja", "{% include 'f/' ~ n %}");
  fleet.scratch.write(
    "salt/site.sls",
    `{% for n in range(100) %}
${path("out")}/{{ n }}: {file.managed: [source: 'salt://one.jinja', template: jinja, context: {n: {{ n }}}, makedirs: true]}
count{{ n }}: {cmd.run: [name: 'echo {{ n }} >>${path("ran")}{% if n == 50 %}; ${waitFor(path("go"))}{% endif %}']}
{% endfor %}`,
  );
  const jid = await fleet.submit("web1", "state.apply", "site");
  await until("half of the run", () => linesOf(path("ran")).length > 50);
  await fleet.master.stop("SIGKILL");
  fleet.scratch.write("go", "");
  await fleet.master.start();
  await fleet.reaches(jid, "web1", "returned");
  const results = Object.values(byId((await fleet.runner("jobs.lookup_jid", jid)).web1));
  expect(results.map(({ result }) => result)).toEqual(Array(200).fill(true));
  expect(linesOf(path("ran"))).toEqual(Array.from({ length: 100 }, (_, n) => String(n)));
  expect(readFileSync(path("out/99"), "utf8")).toBe("text 99");
});

test("a large file resumes where a restart of the master stopped it", async () => {
  const large = randomBytes(24 * MiB);
  await using fleet = await Fleet.start({ minions: [], files: { "salt/large": large } });
  using relay = await relayTo(fleet);
  relay.bytesPerSecond = 8 * MiB;
  const jid = await fleet.submit("web1", "cp.get_file", "salt://large", fleet.scratch.path("copy"));
  await until("a third of the file", () => relay.carried.down > 8 * MiB);
  await fleet.master.stop("SIGKILL");
  expect(relay.carried.down).toBeLessThan(large.length);
  relay.bytesPerSecond = Number.POSITIVE_INFINITY;
  await fleet.master.start();
  await fleet.reaches(jid, "web1", "returned");
  expect(readFileSync(fleet.scratch.path("copy")).equals(large)).toBe(true);
  expect(relay.carried.down).toBeLessThan(large.length + 3 * MiB);
});

test("1,000 files cross a slow link in batches, and a second copy moves no content", async () => {
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`salt/site/${n}`, randomBytes(2000)]));
  await using fleet = await Fleet.start({ minions: [], files });
  using relay = await relayTo(fleet);
  // A round trip for each file would take longer than a test may.
  relay.delayMs = 100;
  const copy = async () => (await onWeb1(fleet, "cp.get_dir", "salt://site", fleet.scratch.path("out"))).value;
  expect(await copy()).toHaveLength(1000);
  const before = relay.carried.down;
  expect(await copy()).toHaveLength(1000);
  expect(relay.carried.down - before).toBeLessThan(150_000);
  expect(readFileSync(fleet.scratch.path("out/site/999")).equals(files["salt/site/999"])).toBe(true);
});

test("cp serves what is in the roots, and no path, link or environment leads out of them", async () => {
  const files = {
    "salt/app/motd": "on {{ grains.id }}",
    "salt/app/init.sls": "",
    "salt/app/motd.swp": "",
    "envs/qa/motd": "qa",
    "beside/top.sls": "beside: {'*': [marker]}",
    "beside/marker.sls": "key: s3cret",
  };
  await using fleet = await Fleet.start({ minions: [], files });
  const path = (name) => fleet.scratch.path(name);
  await fleet.master.stop();
  const roots = (base) => ({ base: [path(base)], __env__: [path("envs/__env__")] });
  fleet.master.configure({ file_roots: roots("salt"), pillar_roots: roots("pillar"), file_ignore_glob: ["*.swp"] });
  await fleet.master.start();
  await fleet.addMinion("web1").start();
  symlinkSync(path("beside/marker.sls"), path("salt/link"));
  symlinkSync(path("beside"), path("salt/folder"));
  symlinkSync(".", path("salt/loop"));
  Bun.spawnSync(["mkfifo", path("salt/fifo")]);
  mkdirSync(path("out"));
  const value = async (...words) => (await onWeb1(fleet, ...words)).value;

  expect(await value("cp.list_master", "prefix=app")).toEqual(["app/init.sls", "app/motd"]);
  expect(await value("cp.list_states")).toEqual(["app"]);
  expect(await value("cp.get_file_str", "salt://motd?saltenv=qa")).toBe("qa");
  expect(readFileSync(await value("cp.get_template", "salt://app/motd", path("out/motd")), "utf8")).toBe("on web1");
  expect(readFileSync(await value("cp.cache_file", "salt://app/motd"), "utf8")).toBe(files["salt/app/motd"]);

  const paths = ["../beside/marker.sls", path("beside/marker.sls"), "app/../../beside/marker.sls", "app/motd\0"];
  paths.push(
    "..\\beside\\marker.sls",
    "%2e%2e/beside/marker.sls",
    "link",
    "folder/marker.sls",
    "fifo",
    "x".repeat(9000),
  );
  const calls = [
    ...paths.map((name) => ["cp.get_file_str", `salt://${name}`]),
    ...["../beside", "folder"].map((name) => ["cp.get_dir", `salt://${name}`, path("out")]),
    ...["../beside", path("beside"), "qa\0", "x".repeat(9000)].flatMap((name) => [
      ["cp.get_file_str", "salt://marker.sls", { saltenv: name }],
      ["pillar.items", { pillarenv: name }],
    ]),
  ];
  // One state for each call, so that a refusal does not hide the rest. JSON can carry a NUL.
  const states = calls.map(([fun, ...args], index) => {
    const keywords = typeof args.at(-1) === "object" ? args.pop() : {};
    const contents = `{{ salt['${fun}'](*call.args, **call.keywords) }}`;
    const rendering = [{ template: "jinja" }, { context: { call: { args, keywords } } }];
    return [path(`out/${index}`), { "file.managed": [{ contents }, ...rendering] }];
  });
  fleet.scratch.write("salt/probe.sls", `#!json\n${JSON.stringify(Object.fromEntries(states))}`);
  const run = await value("state.apply", "probe");
  expect(Object.keys(byId(run))).toHaveLength(calls.length);
  const written = readdirSync(path("out")).map((name) => readFileSync(path(`out/${name}`), "utf8"));
  expect(written).toContain("False\n");
  expect(JSON.stringify([run, written])).not.toContain("s3cret");
});
