// What the HTTP API and the dashboard cost, when they are used and when they are off.
import { deepStrictEqual, match, ok, strictEqual } from "node:assert";
import { chmodSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { MasterClient } from "../../src/wire/master-client.ts";
import { startApiFleet } from "../api/support.ts";
import { chromiumPath, launchChromium } from "../dashboard/support.ts";
import { Scratch, saltbox } from "../support/binary.ts";
import { freePort, Running } from "../support/fleet.ts";
import { fillStore, HOSTS, idOf, JOBS, WIDE_JOBS } from "./large-store.ts";
import { compare, repeat, summarize } from "./measure.ts";
import type { Report } from "./report.ts";
import { megabytes, numbers } from "./support.ts";

const USABLE_MS = 1000;
const SETTLE_MS = 5000;
/** What counts as unchanged. */
const RATIO_MAX = 1.05;

export const title = "the HTTP API, and the dashboard with 10,000 hosts and 100,000 jobs";

export async function run(report: Report) {
  await whileOn(report);
  const earlier = process.env.SALTBOX_EARLIER;
  if (earlier) await whileOff(report, earlier);
  else report.note("Set SALTBOX_EARLIER to a binary without the API, to see what the API costs while it is off.");
}

async function whileOn(report: Report) {
  await using fleet = await startApiFleet({ minions: ["live"], users: { half: [{ "web*": [".*"] }, "@jobs"] } });
  const [admin, half] = [await fleet.api.logIn(), await fleet.api.logIn("half")];
  const ping = async () => {
    const { body } = await admin.post("/", [{ client: "local", tgt: "live", fun: "test.ping" }]);
    deepStrictEqual(body, { return: [{ live: true }] });
  };
  const pings = await repeat(200, ping);
  report.times("POST / with test.ping", pings);
  report.aim("ping", pings.median, "ms", { atMost: 15 });

  await Promise.all([fleet.minion("live").stop(), fleet.master.stop()]);
  const jid = await fillStore(fleet.master.dataDir);
  await fleet.master.start();
  await fleet.minion("live").start();
  report.amount("the master of this fleet", megabytes(fleet.master.process.pid, "Rss"), "MB resident");
  const queries = await timeRoutes(report, admin, half, jid);
  if (chromiumPath) await timePages(report, admin, jid);
  else report.note("The pages are not timed, since there is no Chromium.");

  using master = new MasterClient(dirname(fleet.master.socketPath));
  const probes = { "the master's loop": () => master.call("ping", undefined), "a ping through the API": ping };
  report.times("a ping through the API, in this fleet", await repeat(50, ping));
  for (const [name, probe] of Object.entries(probes)) {
    let isBusy = true;
    const busy = (async () => {
      for (const query of queries) await query();
    })().finally(() => (isBusy = false));
    const waits = [];
    for (; isBusy; await Bun.sleep(2)) {
      const start = performance.now();
      await probe();
      waits.push(performance.now() - start);
    }
    await busy;
    report.times(`${name}, during those queries`, summarize(waits));
  }
  report.amount("the master afterwards", megabytes(fleet.master.process.pid, "Rss"), "MB resident");
}

/** Gives the queries, to be run again. */
async function timeRoutes(report: Report, admin, half, jid: string) {
  const failed = HOSTS / 100;
  const rows = [
    ["fleet", admin, ({ total, byHealth }) => deepStrictEqual([total, byHealth.failed], [HOSTS + 1, failed])],
    ["fleet?search=rack:r42&sort=health", admin, ({ matched }) => strictEqual(matched, HOSTS / 100)],
    ["keys", admin, ({ matched }) => strictEqual(matched, HOSTS + 1)],
    ["jobs", admin, ({ jobs }) => strictEqual(jobs.length, 50)],
    [
      `jobs?host=${idOf(7)}`,
      admin,
      ({ jobs }) => ok(jobs.length >= WIDE_JOBS && jobs.length <= WIDE_JOBS + JOBS / HOSTS),
    ],
    ["jobs?search=nothing", admin, ({ jobs }) => deepStrictEqual(jobs, [])],
    ["jobs?status=failed", admin, ({ jobs }) => strictEqual(jobs.length, WIDE_JOBS)],
    [`job?jid=${jid}`, admin, ({ hosts, counts }) => deepStrictEqual([hosts.length, counts.failed], [HOSTS, failed])],
    [`return?jid=${jid}&host=${idOf(0)}`, admin, ({ results }) => strictEqual(results[0].result, "failed")],
    ["fleet", half, ({ total }) => strictEqual(total, HOSTS / 2)],
    ["jobs", half, ({ jobs }) => deepStrictEqual(jobs[0].counts, { ok: HOSTS / 2 - failed, failed })],
    [`job?jid=${jid}`, half, ({ hosts }) => strictEqual(hosts.length, HOSTS / 2)],
  ];
  const queries = [];
  let slowest = 0;
  for (const [path, client, check] of rows) {
    let isPartial = false;
    const query = async () => {
      const { body } = await client.get(`/saltbox/data/${path}`);
      check(body);
      isPartial = body.next !== undefined && body.jobs.length < 50;
    };
    const times = await repeat(5, query);
    const notes = `${client === half ? ", for half the hosts" : ""}${isPartial ? ", in part" : ""}`;
    report.times(path.replace(jid, "JID") + notes, times);
    slowest = Math.max(slowest, times.median);
    queries.push(query);
  }
  report.aim("the slowest data route", slowest, "ms", { atMost: USABLE_MS });
  return queries;
}

/** Each time in a new profile, so with no cache: from asking for the address until a link in the data shows. */
async function timePages(report: Report, { url, token }, jid: string) {
  await using browser = await launchChromium();
  for (const [name, address, link] of [
    ["the fleet's page", "fleet", `#/fleet/${idOf(1)}`],
    ["the list of jobs", "jobs", `#/jobs/${jid}`],
    ["the page of a job on 10,000 hosts", `jobs/${jid}`, `#/jobs/${jid}/${idOf(0)}`],
  ]) {
    const [samples, floors] = [[], []];
    for (const _ of numbers(5)) {
      await using context = await browser.newContext();
      await context.addCookies([{ name: "session_id", value: token, url }]);
      const page = await context.newPage();
      // This also starts the tab's process, which is no part of the page's cost.
      const opened = performance.now();
      await page.goto(`${url}/saltbox/icon.svg`);
      const start = performance.now();
      floors.push(start - opened);
      await page.goto(`${url}/saltbox/#/${address}`, { waitUntil: "commit" });
      await page.waitForFunction((href) => document.querySelector(`a[href="${href}"]`)?.checkVisibility(), link);
      samples.push(performance.now() - start);
    }
    const times = summarize(samples);
    report.times(`${name}, in Chromium`, times);
    report.times("  before that, a new tab with one image", summarize(floors));
    report.aim(name, times.median, "ms", { atMost: USABLE_MS });
  }
}

async function whileOff(report: Report, earlier: string) {
  using scratch = new Scratch();
  await using masters = new AsyncDisposableStack();
  const sides = Object.entries({ now: saltbox[0], earlier }).map(([name, binary]) => {
    // How a file came into the page cache decides how much of it a process maps, so both are copied alike.
    const program = [scratch.write(`${name}/saltbox`, readFileSync(binary))];
    chmodSync(program[0], 0o755);
    const settings = {
      root_dir: scratch.path(name),
      interface: "127.0.0.1",
      link_port: freePort(),
      join_port: freePort(),
    };
    const folder = dirname(scratch.write(`${name}/etc/master`, JSON.stringify(settings)));
    const master = masters.adopt(new Running([...program, "master", "-c", folder]), (running) => running.stop());
    return { program, folder, master };
  });
  for (const { master } of sides) await master.says("The master is ready");
  await Bun.sleep(SETTLE_MS);
  const judge = (what: string, unit: string, [now, before]: number[]) => {
    report.row(`API off: ${what}`, `${now.toFixed(1)} ${unit}, against ${before.toFixed(1)}`);
    report.aim("  the ratio", now / before, "times", { atMost: RATIO_MAX });
  };
  for (const [name, field] of Object.entries({ resident: "Rss", private: "Anonymous" }))
    judge(
      `a new master, ${name}`,
      "MB",
      sides.map(({ master }) => megabytes(master.pid, field)),
    );
  for (const [name, words, printed] of [
    ["saltbox --version", () => ["--version"], /^saltbox \d/],
    ["saltbox key", (folder) => ["key", "-c", folder], /Accepted Keys/],
  ]) {
    const contenders = sides.map(({ program, folder }) => ({
      argv: [...program, ...words(folder)],
      check: (stdout) => match(stdout, printed),
    }));
    judge(
      name,
      "ms",
      (await compare(200, contenders)).map(({ median }) => median),
    );
  }
}
