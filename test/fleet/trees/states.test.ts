// State runs through a real master: top files, events, the queue, and what errors and warnings say.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { Fleet, until } from "../../support/fleet.ts";
import { byId, linesOf, onWeb1, waitFor } from "./support.ts";

let fleet: Fleet;
const path = (name) => fleet.scratch.path(name);
const sls = (name, text) => fleet.scratch.write(`salt/${name}.sls`, text);
const apply = (...words) => onWeb1(fleet, "state.apply", ...words);

beforeAll(async () => {
  fleet = await Fleet.start({ minions: [] });
  await fleet.master.stop();
  const file_roots = { base: [path("salt")], dev: [path("dev")] };
  fleet.master.configure({ file_roots, nodegroups: { webs: "web*" } });
  await fleet.master.start();
  await Promise.all([fleet.addMinion("web1", { grains: { role: "db" } }).start(), fleet.addMinion("db1").start()]);
  await fleet.runner("labels.set", "db1", "role=db");
});
afterAll(() => fleet[Symbol.asyncDispose]());

test("a highstate follows environments, nodegroups, pillar and labels, which a grain cannot forge", async () => {
  const named = "{{ saltenv }}-{{ sls }}: test.nop";
  for (const name of ["core", "db", "gold", "front"]) sls(name, named);
  fleet.scratch.write("dev/core.sls", named);
  sls("top", "base: {'*': [core], 'T@role:db': [db], 'I@tier:gold': [gold], 'N@webs': [front]}\ndev: {'web*': [core]}");
  fleet.scratch.write("pillar/top.sls", "base: {'T@role:db': [db]}");
  fleet.scratch.write("pillar/db.sls", "tier: gold");
  const ids = async (...words) => {
    const runs = await fleet.results("*", "state.apply", ...words);
    return { web1: Object.keys(byId(runs.web1)).sort(), db1: Object.keys(byId(runs.db1)).sort() };
  };
  expect(await ids()).toEqual({
    web1: ["base-core", "base-front", "dev-core"],
    db1: ["base-core", "base-db", "base-gold"],
  });
  expect(await ids("core", "saltenv=dev")).toEqual({ web1: ["dev-core"], db1: ["dev-core"] });
  expect(await fleet.results("*", "pillar.items")).toEqual({ web1: {}, db1: { tier: "gold" } });
  expect(await fleet.results("--label", "role:db", "test.ping")).toEqual({ db1: true });
  expect(await fleet.results("-C", "G@role:db and not T@role:db", "test.ping")).toEqual({ web1: true });
});

test("parallel states overlap, and each gets its files from the master", async () => {
  fleet.scratch.write("salt/motd", "{{ grains.id }} {{ pillar.word }}");
  sls(
    "overlap",
    `first: {cmd.run: [name: 'touch ${path("a")}; ${waitFor(path("b"))}', parallel: true, timeout: 30]}
second: {cmd.run: [name: 'touch ${path("b")}; ${waitFor(path("a"))}', parallel: true, timeout: 30]}
motd: {file.managed: [name: ${path("motd")}, source: 'salt://motd', template: jinja, parallel: true]}
last: {cmd.run: [name: cat ${path("motd")}, require: [first, second, motd]]}`,
  );
  const { status, value } = await apply("overlap", "pillar={word: hi}");
  expect([status, byId(value).last.changes.stdout]).toEqual([0, "web1 hi"]);
});

test("fire_event and state_events reach the master's bus", async () => {
  sls("loud", "a: {test.nop: [fire_event: deploy/done]}\nb: {test.nop: [parallel: true]}");
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event"]);
  await until("the listener", async () => (await fleet.run("web1", "test.ping")) && listener.stdout);
  const jid = await fleet.submit("web1", "state.apply", "loud", "state_events=True");
  await until("the return", () => listener.stdout.includes(`salt/job/${jid}/ret/web1`));
  const events = Object.fromEntries(listener.stdout.split("\n").map((line) => line.split("\t")));
  expect(JSON.parse(events[`salt/state_result/${jid}/web1/deploy/done`]).data.ret).toMatchObject({ __id__: "a" });
  expect(JSON.parse(events[`salt/job/${jid}/prog/web1/1`]).data).toMatchObject({ len: 2, ret: { __id__: "b" } });
  await listener.stop();
});

const turn = (log) => `turn: {cmd.run: [name: 'echo in >>${log}; ${waitFor(`${log}.go`)}; echo out >>${log}']}`;

test("20 queued runs, from the master and from saltbox call, never overlap", async () => {
  sls("turn", turn(path("turns")));
  const words = ["state.apply", "turn", "queue=True"];
  const runs = Array.from({ length: 20 }, (_, index) =>
    index % 2 ? fleet.run("web1", ...words) : fleet.minion("web1").call(...words),
  );
  await until("20 runs in line", async () => (await onWeb1(fleet, "state.running")).value.length === 20, 60_000);
  expect((await apply("turn")).status).toBe(1);
  fleet.scratch.write("turns.go", "");
  expect((await Promise.all(runs)).map(({ status }) => status)).toEqual(Array(20).fill(0));
  expect(linesOf(path("turns")).join()).toBe(Array(20).fill("in,out").join());
});

test("with no daemon, the queue goes on when the run that holds the lock is killed", async () => {
  sls("alone", turn(path("alone")));
  const host = fleet.addMinion("solo", { file_client: "local", file_roots: { base: [path("salt")] } });
  const start = () => fleet.background(["call", "-c", host.configDir, "state.apply", "alone", "queue=True"]);
  const holder = start();
  await until("the first run", () => linesOf(path("alone")).length === 1);
  const others = Array.from({ length: 4 }, start);
  await until("five runs", async () => (await host.call("--out=json", "state.running")).json().local.length === 5);
  await holder.stop("SIGKILL");
  await until("the second run", () => linesOf(path("alone")).length === 2);
  fleet.scratch.write("alone.go", "");
  expect(await Promise.all(others.map(({ child }) => child.exited))).toEqual([0, 0, 0, 0]);
  expect((await start().finished).status).toBe(0);
  expect(linesOf(path("alone")).filter((line) => line === "in")).toHaveLength(6);
});

test("a string from the pillar arrives unchanged, or a warning names the line where it changed", async () => {
  const values = ["3006.10", "no", "0755", "12:30", "two\n      lines"];
  const line = (index, filter) => `s${index}${filter.length}: {test.nop: [name: {{ pillar.v[${index}] ${filter} }}]}`;
  const printed = values.map((_, index) => `s${index}:\n  test.nop:\n  - name: {{ pillar.v[${index}] }}`);
  sls("typed", printed.join("\n"));
  sls("kept", values.map((_, index) => line(index, "| json")).join("\n"));
  const pillar = `pillar=${JSON.stringify({ v: values })}`;
  const warnings = Object.values(byId((await apply("typed", pillar)).value)).flatMap((state) => state.warnings ?? []);
  expect([...new Set(warnings.map((text) => text.split(" ")[0]))]).toEqual(
    [3, 6, 9, 12, 15].map((at) => `typed.sls:${at}:`),
  );
  expect(Object.values(byId((await apply("kept", pillar)).value)).map(({ name }) => name)).toEqual(values);
});

test("a command that starts with an assignment is not taken for a keyword", async () => {
  expect((await onWeb1(fleet, "cmd.run", "x=1; echo $x $PWD", "cwd=/usr")).value).toBe("1 /usr");
});

test("each mistake is reported at its line as written", async () => {
  fleet.scratch.write("salt/macros.jinja", "\n{% macro site() %}\n{{ prot }}\n{% endmacro %}");
  sls("undefined", "{% from 'macros.jinja' import site %}\n{{ site() }}");
  sls(
    "indent",
    "{% for n in range(50) %}\ns{{ n }}:\n    test.nop: []\n{% if n == 40 %}\n  b: 1\n{% endif %}{% endfor %}",
  );
  sls("misspelt", `{% for n in [1] %}\n\n{% endfor %}\n${path("x")}:\n  file.managed:\n    - makedir: true`);
  expect(await apply("undefined")).toEqual({
    status: 1,
    value: [expect.stringMatching(/^macros.jinja:3: 'prot'.*called from undefined.sls:2/s)],
  });
  expect((await apply("indent")).value).toEqual([expect.stringMatching(/^indent.sls:5: .*indentation/)]);
  const { warnings } = byId((await apply("misspelt", "test=True")).value)[path("x")];
  expect(warnings).toContainEqual(expect.stringMatching(/^misspelt.sls:6: .*'makedir'.*'makedirs'/));
  expect(existsSync(path("x"))).toBe(false);
});

test("with the filter form of output, exclude= and terse= choose by result", async () => {
  sls("mixed", "good: test.succeed_without_changes\nbad: test.fail_without_changes");
  const shown = async (word) => (await fleet.run("--state-output=filter", "web1", "state.apply", "mixed", word)).stdout;
  const [excluded, terse] = [await shown("exclude=True,"), await shown("terse=True,")];
  expect(excluded).not.toContain("good");
  expect(terse).toContain("Name: good - Function");
  for (const text of [excluded, terse]) expect(text).toContain("ID: bad");
});

test.skipIf(process.getuid() !== 0)("runas reaches a command that a state starts itself (needs root)", async () => {
  const check = "'id -un; false'";
  sls("as", `${path("as")}: {file.managed: [contents: x, runas: nobody, check_cmd: ${check}]}`);
  expect(byId((await apply("as")).value)[path("as")].comment).toEndWith("nobody");
  expect(() => readFileSync(path("as"))).toThrow();
});
