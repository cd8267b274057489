// Returners under a minion: they never cost a job its return.
import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { limits } from "../../src/config/limits.ts";
import { systemFolder, systemText } from "../../src/host/system-file.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { submitJob } from "../../src/wire/follow-job.ts";
import { MasterClient } from "../../src/wire/master-client.ts";
import { Fleet, until } from "../support/fleet.ts";
import { linesOf, webServer } from "./support.ts";

const eventsOf = (fleet) => `${fleet.minion("web1").root}/var/log/saltbox/events`;
const recordOf = (path, jid) => until(`${jid} in ${path}`, () => linesOf(path).find((record) => record.jid === jid));
const isReturning = (jid) =>
  systemFolder("/proc").some((pid) => systemText(`/proc/${pid}/cmdline`)?.match(`\0returners\0\\w+:${jid}`));
const waitFor = (path) => `until [ -e ${path} ]; do sleep 0.05; done`;

test("the flags choose returners and their settings", async () => {
  await using fleet = await Fleet.start({ files: { "pillar/top.sls": "base: {'*': [own]}" } });
  const { scratch } = fleet;
  scratch.write("pillar/own.sls", `other.rawfile_json: {filename: ${scratch.path("other")}}`);
  const submit = (...words) => fleet.submit("--return=rawfile_json", "web1", ...words);

  const instant = await submit("test.ping");
  expect(await recordOf(eventsOf(fleet), instant)).toMatchObject({ id: "web1", fun: "test.ping", return: true });
  const large = await submit("--return_config=other", "cmd.run", "head -c 3000000 /dev/zero | tr '\\0' x");
  expect((await recordOf(scratch.path("other"), large)).return).toBe("x".repeat(3_000_000));
  const kwargs = `--return_kwargs={filename: ${scratch.path("own")}, typo: 1}`;
  const died = await submit("--return_config=other", kwargs, "cmd.run", "kill -9 $PPID");
  const record = await recordOf(scratch.path("own"), died);
  expect(record).toMatchObject({ status: "died", success: false, cause: expect.stringContaining("SIGKILL") });
  expect(record).not.toHaveProperty("ret_kwargs");
  await fleet.minion("web1").process.says("has the setting 'typo'");

  for (const flag of ["--return=rawfile_json,mysql", "--return_kwargs=[1]"])
    expect((await fleet.run(flag, "web1", "test.ping")).status).toBe(64);
  expect(Object.keys(await fleet.runner("jobs.list_jobs"))).toEqual([instant, large, died]);
});

test("one that hangs is ended, and holds up neither the return nor another returner", async () => {
  using server = webServer();
  const settings = { return: "webhook,rawfile_json,mysql", "webhook.url": `${server.url}/hang`, returner_timeout: 3 };
  await using fleet = await Fleet.start({ minion: settings });
  const { process: minion } = fleet.minion("web1");
  const jid = await fleet.submit("web1", "cmd.run", "echo done");
  await fleet.reaches(jid, "web1", "returned");
  await recordOf(eventsOf(fleet), jid);
  await minion.says(new RegExp(`ERROR There is no returner 'mysql'.* jid=${jid}`));
  await minion.says(`did not finish within 3 s, and was ended. jid=${jid} returner=webhook`);
  await until("its processes to end", () => !isReturning(jid));
  expect(minion.stderr).not.toContain("does not act on");
});

test("the queue is bounded, and what it drops is logged", async () => {
  using server = webServer();
  await using fleet = await Fleet.start({ minion: { "webhook.url": `${server.url}/hang` } });
  const web1 = fleet.minion("web1");
  const submit = () => fleet.submit("--return=webhook", "web1", "test.ping");
  for (let count = 0; count < limits.returnerProcessesMax; count++) await submit();
  const waiting = await submit();
  await fleet.reaches(waiting, "web1", "returned");

  using master = new MasterClient(`${fleet.master.root}/var/run/saltbox/master`);
  const body = encode(dict({ arg: [], ret: "webhook" }));
  const request = { target: "web1", targetType: "glob", fun: "test.ping", timeoutMs: 30_000, follow: false, body };
  for (let count = 0; count < limits.returnerQueueMax; count++) await submitJob(master, request, () => {});
  await web1.process.says(/its queue is full, with 100 waiting. jid=\d{20} returner=webhook/);
  await until("the posts", () => server.posts.length === limits.returnerProcessesMax);
  await web1.stop();
  await web1.process.says(new RegExp(`the daemon is stopping. jid="${waiting}(,\\d{20}){99}" returner=webhook`));
});

test("a restart repeats no report, and sends those of jobs that ended meanwhile", async () => {
  await using fleet = await Fleet.start({ minion: { return: "rawfile_json" } });
  const web1 = fleet.minion("web1");
  const jids = [];
  for (const gate of ["before", "during"]) {
    jids.push(await fleet.submit("web1", "cmd.run", waitFor(fleet.scratch.path(gate))));
    await fleet.reaches(jids.at(-1), "web1", "running");
  }
  await fleet.master.stop();
  fleet.scratch.write("before", "");
  await recordOf(eventsOf(fleet), jids[0]);
  await web1.stop("SIGKILL");
  fleet.scratch.write("during", "");
  await until("the return", () => existsSync(`${web1.dataDir}/jobs/${jids[1]}.return`));
  await fleet.master.start();
  await web1.start();
  await recordOf(eventsOf(fleet), jids[1]);
  for (const jid of jids) await fleet.reaches(jid, "web1", "returned");
  await until("the returners to end", () => !jids.some(isReturning));
  expect(linesOf(eventsOf(fleet)).map(({ jid }) => jid)).toEqual(jids);
  await until("the spool to empty", () => !readdirSync(`${web1.dataDir}/jobs`).some((name) => name.endsWith("return")));
});

test("a returner whose minion is gone keeps its deadline", async () => {
  await using fleet = await Fleet.start({ minion: { returner_timeout: 4 } });
  const web1 = fleet.minion("web1");
  // A server that takes the connection and never greets.
  const connections = [];
  using silent = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: { open: (socket) => void connections.push(socket), data() {} },
  });
  const mail = { report_delivery: "smtp", smtp_server: `127.0.0.1:${silent.port}`, smtp_recipients: "a@example.com" };
  const flags = ["--return=highstate", `--return_kwargs=${JSON.stringify(mail)}`];
  const jid = await fleet.submit(...flags, "web1", "state.single", "test.succeed_with_changes", "x");
  await until("the connection", () => connections.length > 0);
  expect(isReturning(jid)).toBe(true);
  await web1.stop("SIGKILL");
  await web1.process.says(new RegExp(`did not finish within 4 s.* jid=${jid} returner=highstate`));
  await until("the returner to end", () => !isReturning(jid));
});

test("an orchestration on the master is reported too", async () => {
  await using fleet = await Fleet.start({ minions: [], files: { "salt/orch.sls": "x: test.succeed_with_changes" } });
  using master = new MasterClient(`${fleet.master.root}/var/run/saltbox/master`);
  const path = fleet.scratch.path("report");
  const ret_kwargs = dict({ file_output: path, report_format: "json" });
  const body = encode(dict({ arg: ["orch"], ret: "highstate", ret_kwargs }));
  await submitJob(master, { fun: "runner.state.orchestrate", follow: false, body }, () => {});
  await until(
    () => `a report:\n${fleet.master.process.stderr}`,
    () => existsSync(path),
  );
  expect((await Bun.file(path).json()).at(-1)).toMatchObject({ states: [{ __style__: "changed" }] });
});
