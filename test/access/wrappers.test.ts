// A permitted function's arguments cannot carry a forbidden call.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readBlacklist, readRights } from "../../src/config/access.ts";
import { parseArguments } from "../../src/formats/arguments.ts";
import { toArgList } from "../../src/formats/call.ts";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { Permit } from "../../src/master/access/permit.ts";
import { RULES } from "../../src/master/access/wrappers.ts";
import { registry } from "../../src/modules/registry.ts";
import { findRunner, jobFunOf, runnerNames } from "../../src/runners/registry.ts";

const yaml = (text) => loadYaml(text, "test");

/** `call` is a function and its words, with ` | ` between. A job goes to web1. */
async function isAllowed(grants, call, more = {}) {
  const [fun, ...words] = call.split(" | ");
  const argList = fun.includes(",") ? yaml(words[0]) : toArgList(parseArguments(words));
  const rights = readRights(yaml(grants));
  const permit = new Permit({ name: "ann", rights, isFollowed: true, sees: (id) => id === "web1", ...more });
  try {
    if (/^(runner|wheel)\./.test(fun)) permit.requireRunner(fun, argList);
    else
      await permit.requireHosts(fun, permit.neededFor(fun, argList), ["web1"], (hosts) =>
        hosts === "web*" ? ["web1"] : [],
      );
    return true;
  } catch (error) {
    if (error.kind !== "forbidden") throw error;
    return false;
  }
}

const ALL_BUT_SHELL = "['(?!cmd\\.).*', '@runner', '@wheel']";

test.each([
  "state.single | test.nop | x | unless=id",
  "state.low | {state: cmd, fun: run, name: id}",
  "state.high | {id: {cmd: [run]}}",
  "state.template | /tmp/x.sls",
  "state.template_str | id: cmd.run",
  "state.apply | site | pillar={v: '__slot__:salt:cmd.run(id)'}",
  "test.cross_test | cmd.run | [id]",
  "test.cross_test | func=test.cross_test | args=[cmd.run, [id]]",
  "test.try | cmd.run | cmd=id",
  "test.try | module=state.single | fun=cmd.run | name=id",
  "test.ping,test.try | [[], [cmd.run]]",
  "mine.send | cmd.run | id",
  "mine.send | x | id | mine_function=cmd.run",
  "mine.send | x | cmd.run | id | mine_function=mine.send",
  "mine.update | False | {cmd.run: [id]}",
  "mine.update | mine_functions={x: [{mine_function: cmd.run}, id]}",
  "schedule.add | x | cmd.run | job_args=[id] | seconds=1",
  "schedule.add | x | function=test.ping | returner=rawfile_json | return_kwargs={filename: /tmp/x}",
  "schedule.modify | x | job_args=[id]",
  "schedule.modify | x | function=test.cross_test",
  "cp.get_file | {{ 1 }} | /tmp/x | base | False | jinja",
  "cp.get_dir | {{ 1 }} | /tmp/x | template=jinja",
  "cp.get_template | /tmp/x | /tmp/y",
  "debconf.set_template | /tmp/x | jinja",
  "slsutil.renderer | string={{ 1 }}",
  "slsutil.renderer | salt://x | default_renderer=jinja|jinja",
  "http.query | http://127.0.0.1:1 | data_file=/tmp/x | data_render=yes",
  "http.wait_for_successful_query | http://127.0.0.1:1 | header_render=True",
  "saltbox.upgrade | /tmp/x | sha256=00",
  "publish.publish | * | test.ping,cmd.run",
  "publish.full_data | * | test.try | cmd.run",
  "publish.runner | manage.up",
  "saltutil.cmd | * | test.try | [module=cmd.run]",
  "saltutil.runner | manage.up",
  "saltutil.wheel | key.accept | x",
  "runner.salt.cmd | cmd.run | id",
  "runner.salt.cmd | saltutil.runner | manage.up",
  "runner.salt.execute | web1 | cmd.run | [id]",
  "runner.mine.update | web1 | mine_functions=[cmd.run]",
  "runner.state.orchestrate_single | cmd.run | id",
  "runner.state.orchestrate_high | {id: {cmd: [run]}}",
  "runner.schedule.add | x | manage.up | seconds=1",
  "runner.schedule.modify | x | job_args=[id]",
])("%s needs a shell's rights", async (call) => {
  expect(await isAllowed(ALL_BUT_SHELL, call)).toBe(false);
  expect(await isAllowed("['.*', '@runner', '@wheel']", call)).toBe(true);
  const blacklist = readBlacklist(yaml("modules: ['cmd.*']"));
  expect(await isAllowed("['.*', '@runner', '@wheel']", call, { blacklist })).toBe(false);
});

test.each([
  "state.apply | site | pillar={version: 2}",
  "test.cross_test | test.echo | [hi]",
  "mine.send | network.ip_addrs | allow_tgt=web*",
  "mine.update",
  "schedule.add | x | function=state.apply | seconds=60",
  "schedule.modify | x | seconds=5",
  "schedule.modify | x | function=test.ping | seconds=5",
  "cp.get_file | salt://x | /tmp/x",
  "cp.get_template | salt://x | /tmp/y",
  "slsutil.renderer | salt://x",
  "postgres.db_create | x | template=template0",
  "publish.publish | * | test.ping",
  "runner.salt.cmd | test.ping",
  "runner.state.orchestrate | deploy",
])("%s needs none", async (call) => expect(await isAllowed(ALL_BUT_SHELL, call)).toBe(true));

const RESTART = "[{'web*': [test.*, {service.restart: {args: [nginx]}}]}]";
const UPTIME = "[{'web*': [{cmd.run: {args: [uptime], kwargs: {runas: nobody}}}]}]";
const WEB = "[{'web*': ['.*']}, '@runner']";

test.each([
  [RESTART, "service.restart | nginx", true],
  [RESTART, "service.restart | name=sshd", false],
  [RESTART, "test.try | service.restart | name=sshd", false],
  [RESTART, "test.cross_test | service.restart | [nginx]", true],
  [RESTART, "test.cross_test | service.restart | [sshd]", false],
  [RESTART, "service.restart,service.restart | [[nginx]]", false],
  [UPTIME, "cmd.run | uptime | runas=nobody | timeout=5", true],
  [UPTIME, "cmd.run | uptime | / | x | root", false],
  [UPTIME, "cmd.run | uptime | runas=nobody | env={BASH_ENV: /tmp/x}", false],
  [UPTIME, "cmd.run | uptime | runas=nobody | cwd=/{{ 1 }} | template=jinja", false],
  [UPTIME, "cmd.run | uptime | / | x | root | runas=nobody", false],
  ["[cmd.run_all]", "cmd.run_all | id | env={A: b}", true],
  ["[{'*': [{cmd.shell: {args: [id]}}]}]", "cmd.shell | id", true],
  ["[{'*': [{cmd.script_retcode: {args: ['salt://x']}}]}]", "cmd.script_retcode | salt://x", true],
  ["[{'web*': [test.*]}, {'db*': [cmd.run]}]", "test.try | cmd.run | cmd=id", false],
  [WEB, "state.single | cmd.run | id", true],
  [WEB, "publish.publish | db1 | test.ping", false],
  [WEB, "saltutil.cmd | db1 | test.ping", false],
  [WEB, "minion.list", false],
  [WEB, "runner.salt.cmd | test.ping", false],
  [WEB, "runner.salt.execute | web1 | test.ping", true],
  [WEB, "runner.manage.down", true],
  [WEB, "runner.manage.down | True", false],
  [WEB, "runner.pillar.show_pillar | web1", true],
  [WEB, "runner.pillar.show_pillar | minion=db1", false],
  [WEB, "runner.pillar.show_pillar | web1 | role=db", false],
  [WEB, "runner.pillar.show_pillar", false],
  [WEB, "runner.pillar.show_top | web1", false],
])("%s, for %s: %p", async (grants, call, expected) => expect(await isAllowed(grants, call)).toBe(expected));

test("a peer's runner, which the gate does not follow, needs its function on every host", async () => {
  expect(await isAllowed(WEB, "runner.salt.execute | web1 | test.ping", { isFollowed: false })).toBe(false);
});

test("a call that leads to very many is refused", async () => {
  const names = Array(300).fill("test.ping").join(",");
  expect(await isAllowed("['.*']", `mine.update | mine_functions=[${names}]`)).toBe(true);
  const entries = Array.from({ length: 300 }, (_, at) => `x${at}: {mine_function: test.ping}`).join(", ");
  expect(await isAllowed("['.*']", `mine.update | mine_functions={${entries}}`)).toBe(false);
});

/** Their arguments only look as if they named a function or a template. */
const HARMLESS = `
  file.get_diff git.init postgres.db_create slsutil.merge slsutil.merge_all
  mine.get mine.delete saltutil.is_running sys.argspec sys.runner_argspec sys.state_argspec test.provider test.retcode
  runner.mine.get runner.cache.clear_mine_func runner.jobs.last_run runner.jobs.list_jobs
`
  .trim()
  .split(/\s+/);

test("every function with an argument that may name a function or carry code is classified", () => {
  const all = new Map([
    ...registry.functionNames().map((name) => [name, registry.findFunction(name)]),
    ...runnerNames().map((name) => [jobFunOf(name), findRunner(name)]),
  ]);
  const isSuspect = ([name, { role }]) =>
    role !== "unsupported" && /(?:^|_)(?:func?(?:tions?)?|module|tem(?:plate)?|render(?:er)?|code)(?:_|$)/.test(name);
  const suspects = [...all].filter(([, { args }]) => Object.entries(args).some(isSuspect)).map(([name]) => name);
  expect(suspects.filter((name) => !RULES.has(name)).sort()).toEqual(HARMLESS.toSorted());
  expect([...RULES.keys()].filter((name) => !all.has(name))).toEqual([]);
});

test("code that calls a function by a name it is given, or renders text, is only where the rules expect it", () => {
  const root = join(import.meta.dir, "../../src");
  const calls =
    /callFunction\([^"`;]*?, [a-z][^"]|\b(?:render(?:Text|Data|Source|Command)|runOnMaster|runJobs|submitJob|execute|runHigh|new Runner)\(/g;
  const found = [];
  for (const path of new Bun.Glob("{modules,runners}/**/*.ts").scanSync(root)) {
    const count = readFileSync(join(root, path), "utf8").match(calls)?.length;
    if (count) found.push(`${path.replace(/^modules\/|\.ts$/g, "")}:${count}`);
  }
  // Before a count changes here, give the new function a rule in wrappers.ts, unless only states reach that code.
  const known = `
    cmd/functions:1 cmd/states:1 cmd/templates:3 cp/get:2 cron/states:1 debconf/index:1 execute:1 extensions/api:1
    file/edit/patch:1 file/edit/sources:1 file/managed-content:2 file/template:1 http/request:1 mine/index:1
    pillar/functions:1 rsync/functions:1 salt/function:1 saltutil/master:2 saltutil/operator:3 slsutil/render:1
    state/apply:3 state/direct:3 state/invoke:2 test/functions:2
    runners/manage:1 runners/migrate/host:1 runners/mine:1 runners/orchestrate:1 runners/salt:2
  `;
  expect(found.sort()).toEqual(known.trim().split(/\s+/).sort());
});
