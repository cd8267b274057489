// /metrics follows what happens to a real fleet.
import { expect, test } from "bun:test";
import { startApiFleet } from "../api/support.ts";
import { runnerCommand } from "../runners/support.ts";
import { until } from "../support/fleet.ts";
import { dropOf, frozenListener } from "../support/listener.ts";
import { reads, scrape } from "./support.ts";

const finished = (side, origin, status) =>
  `saltbox_job_hosts_finished_total{side=${side},origin=${origin},status=${status}}`;

test.concurrent("hosts and jobs are counted by state, under labels that name none of them", async () => {
  await using fleet = await startApiFleet({ minions: ["web1", "web2"], master: { heartbeat_interval: 1 } });
  const before = await reads(fleet, { "saltbox_hosts{state=connected}": 2, "saltbox_keys{state=accepted}": 2 });

  const jid = await fleet.submit("*", "test.sleep", "600");
  const { pid } = await fleet.reaches(jid, "web1", "running");
  await reads(fleet, { saltbox_jobs_open: 1, "saltbox_job_hosts_open{status=running}": 2 });
  process.kill(pid, "SIGKILL");
  fleet.minion("web2").process.signal("SIGSTOP");
  await reads(fleet, {
    "saltbox_hosts{state=connected}": 1,
    "saltbox_hosts{state=disconnected}": 1,
    "saltbox_link_faults_total{reason=silent}": 1,
    "saltbox_job_hosts_open{status=running}": 0,
    "saltbox_job_hosts_open{status=unreachable}": 1,
    [finished("minion", "request", "died")]: 1,
  });

  await fleet.run("*", "test.ping");
  await fleet.run("web1", "test.retcode", "3");
  const after = await reads(fleet, {
    "saltbox_jobs_submitted_total{side=minion,origin=request}": 3,
    [finished("minion", "request", "returned")]: 2,
    [finished("minion", "request", "offline")]: 1,
    "saltbox_job_hosts_failed_total{side=minion,origin=request}": 1,
  });
  expect(after["saltbox_job_hosts_open_oldest_seconds{status=unreachable}"]).toBeGreaterThan(0);
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect(Object.values(after).filter((value) => !(value >= 0))).toEqual([]);
  expect((await fleet.api.get("/metrics")).body).not.toMatch(/web\d|test\.|\d{20}/);
});

test.concurrent("runners, and scheduled runs that are skipped on either side, are seen", async () => {
  const schedule = { slow: { function: "test.sleep", args: [600], seconds: 1 } };
  await using fleet = await startApiFleet({ master: { schedule }, minion: { schedule } });
  await until("a skip on each side", async () => {
    const now = await scrape(fleet);
    return now[finished("master", "schedule", "skipped")] > 0 && now[finished("minion", "schedule", "skipped")] > 0;
  });
  await runnerCommand(fleet, "--async", "test.sleep", "600");
  const now = await reads(fleet, { saltbox_runners_running: 2, "saltbox_job_hosts_open{status=running}": 1 });
  expect(now.saltbox_runner_oldest_seconds).toBeGreaterThan(0);
  for (const { jid } of await fleet.runner("jobs.master")) await fleet.runner("jobs.cancel", jid);
  await reads(fleet, { [finished("master", "request", "cancelled")]: 1 });
});

test.concurrent("a listener that stops reading is counted when its write deadline passes", async () => {
  await using fleet = await startApiFleet();
  const listener = await frozenListener(fleet);
  await reads(fleet, { saltbox_event_listeners: 1, saltbox_write_deadlines_passed_total: 0 });
  await fleet.run("web1", "cmd.run", "seq 120000");
  expect(await dropOf(fleet, listener)).toBe("write-deadline");
  await reads(fleet, {
    saltbox_event_listeners: 0,
    "saltbox_event_listeners_dropped_total{reason=write-deadline}": 1,
    saltbox_write_deadlines_passed_total: 1,
  });
});

test.concurrent("a request that may come from another host needs a token", async () => {
  await using fleet = await startApiFleet({
    minions: [],
    users: { prometheus: ["test.ping"] },
    rest: { allowed_hosts: ["salt.example"] },
  });
  const create = [
    "token",
    "create",
    "--api",
    "--user=prometheus",
    "--eauth=sharedsecret",
    "-c",
    fleet.master.configDir,
  ];
  const token = (await fleet.command(create)).stdout.trim();
  for (const from of [{ "X-Forwarded-For": "192.0.2.1" }, { Forwarded: "for=192.0.2.1" }, { Host: "salt.example" }]) {
    const statusWith = async (headers) => (await fleet.api.get("/metrics", { ...from, ...headers })).status;
    expect(await statusWith({})).toBe(401);
    expect(await statusWith({ Authorization: "Bearer wrong" })).toBe(401);
    expect(await statusWith({ Authorization: `Bearer ${token}` })).toBe(200);
  }
  await reads(fleet, { "saltbox_api_responses_total{code=401}": 6 });
});
