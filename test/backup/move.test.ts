// A master is backed up, carries on, and is then replaced by its backup.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { clientOf, logIn } from "../access/support.ts";
import { runProcess } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { isOnPostgres, queryAt } from "../support/shared-server.ts";

const backUp = (fleet: Fleet) => fleet.command(["backup", "-c", fleet.master.configDir, fleet.scratch.path("b.tar")]);

/** The same ports, and folders that are new. */
async function restoreElsewhere(fleet: Fleet) {
  await fleet.master.stop("SIGKILL");
  await fleet.database?.empty();
  fleet.master.configure({ root_dir: fleet.scratch.path("elsewhere"), auto_accept: false });
  const restored = await fleet.command(["restore", "-c", fleet.master.configDir, fleet.scratch.path("b.tar")]);
  expect(restored).toMatchObject({ status: 0, stderr: "" });
  await fleet.master.start();
  for (const id of fleet.minions.keys()) await fleet.master.process.says(`Minion connected. minion=${id} `);
  return restored.stdout;
}

test("a running master comes up elsewhere with its minions, jobs and schedules", async () => {
  await using fleet = await Fleet.start();
  const jid = await fleet.submit("web1", "test.echo", "kept");
  await fleet.reaches(jid, "web1", "returned");
  await fleet.runner("schedule.add", "tidy", "function=jobs.active", "days=7");
  await until("the schedule's progress", () => existsSync(`${fleet.master.dataDir}/schedule-progress`));
  const { stdout, status } = await backUp(fleet);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/Accepted keys: +1\n/)]);
  expect(statSync(fleet.scratch.path("b.tar")).mode & 0o777).toBe(0o600);
  expect(readdirSync(fleet.scratch.root).filter((name) => name.includes("b.tar"))).toEqual(["b.tar"]);

  const script = "mkdir look && cd look && tar xf ../b.tar && sha256sum -c SHA256SUMS";
  const looked = await runProcess(["sh", "-c", script], { cwd: fleet.scratch.root });
  const names = ["manifest.json", "link.key", "schedule/edits", "schedule-progress", "store.sqlite"];
  expect(looked).toEqual({ status: 0, stderr: "", stdout: names.map((name) => `${name}: OK\n`).join("") });

  const restoredAt = Date.now();
  await restoreElsewhere(fleet);
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ web1: "kept" });
  expect(await fleet.runner("schedule.list", "return_yaml=False")).toMatchObject({ tidy: { days: 7 } });
  const progress = readFileSync(fleet.scratch.path("elsewhere/var/lib/saltbox/master/schedule-progress"), "utf8");
  expect(new Map(JSON.parse(progress).jobs).get("tidy").position.doneTo).toBeGreaterThan(restoredAt);
});

test("what was unfinished at the backup and has run since does not run again", async () => {
  await using fleet = await Fleet.start({ minions: ["a", "b", "away"] });
  const { scratch } = fleet;
  const gated = (name, gate) =>
    `echo ${name} >> $HOST_DIR/runs; until [ -e ${scratch.path(gate)} ]; do sleep 0.05; done`;
  await fleet.minion("away").stop();
  const queued = await fleet.submit("--deliver-within=1h", "away", "cmd.run", "echo queued >> $HOST_DIR/runs");
  const batch = await fleet.submit("-b", "1", "-L", "a,b", "cmd.run", gated("batch", "first"));
  await fleet.reaches(batch, "a", "running");
  const long = await fleet.submit("b", "cmd.run", `${gated("long", "second")}; echo done`);
  await fleet.reaches(long, "b", "running");
  expect((await backUp(fleet)).status).toBe(0);

  scratch.write("first", "");
  await fleet.minion("away").start();
  await Promise.all([fleet.reaches(queued, "away", "returned"), fleet.reaches(batch, "b", "returned")]);
  const spooled = (id) => readdirSync(`${fleet.minion(id).dataDir}/jobs`).some((name) => name.endsWith(".return"));
  await until("the acknowledgements", () => !["a", "b", "away"].some(spooled));
  // An hour after their expiry, the hosts would have forgotten these jobs.
  await runProcess(
    ["sh", "-c", `rm */var/lib/saltbox/minion/jobs/${queued}.job */var/lib/saltbox/minion/jobs/${batch}.job`],
    {
      cwd: scratch.root,
    },
  );

  expect(await restoreElsewhere(fleet)).toContain("are not sent again: 3.");
  for (const [jid, id] of [
    [queued, "away"],
    [batch, "a"],
    [batch, "b"],
  ])
    expect((await fleet.reaches(jid, id, "died")).cause).toContain("restored from a backup");
  scratch.write("second", "");
  await fleet.reaches(long, "b", "returned");
  expect(await fleet.runner("jobs.lookup_jid", long)).toEqual({ b: "done" });
  const runs = ["a", "b", "away"].map((id) => readFileSync(scratch.path(id, "runs"), "utf8"));
  expect(runs).toEqual(["batch\n", "long\nbatch\n", "queued\n"]);
});

test("a join token may have been spent since, and is revoked", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  const token = (...words) => fleet.command(["token", "-c", fleet.master.configDir, ...words]);
  expect((await token("create")).status).toBe(0);
  expect((await backUp(fleet)).status).toBe(0);
  expect(await restoreElsewhere(fleet)).toContain("were revoked: 1.");
  expect((await token("list")).stdout).toContain("revoked");
});

test("an API token may have been revoked since, and is removed", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { external_auth: { file: { ann: [".*"] } } } });
  const { token } = await logIn(fleet, "ann", { kind: "api" });
  expect((await backUp(fleet)).status).toBe(0);
  expect(await restoreElsewhere(fleet)).toContain("were removed: 1.");
  using ann = clientOf(fleet, { token });
  await expect(ann.call("ping", undefined)).rejects.toMatchObject({ kind: "unauthenticated" });
});

test("stored events and runners are not taken up, and a minion's own running job still returns", async () => {
  await using fleet = await Fleet.start({
    minions: [],
    master: { reactor: [{ knock: ["salt://knock.sls"] }] },
    files: { "salt/knock.sls": "knock: {local.test.echo: {tgt: web1, arg: [knock]}}" },
  });
  const { scratch, master } = fleet;
  const wait = `echo ran >> $HOST_DIR/runs; until [ -e ${scratch.path("gate")} ]; do sleep 0.05; done`;
  const schedule = { own: { function: "cmd.run", args: [wait], days: 1, run_on_start: true } };
  await fleet.addMinion("web1", { schedule }).start();
  const jobsOf = async (fun) =>
    Object.entries(await fleet.runner("jobs.list_jobs")).filter(([, job]) => job.Function === fun);
  await until("the minion's own job", async () => (await jobsOf("cmd.run")).length === 1);
  const started = await fleet.command(["runner", "-c", master.configDir, "--async", "test.sleep", "600"]);
  const [runner] = /\d{20}/.exec(started.stdout + started.stderr);
  await master.stop("SIGKILL");
  if (isOnPostgres) {
    await queryAt(
      master.settings.store,
      "INSERT INTO saltbox.events (tag, chain_mark, data) VALUES ('knock', 0, '\\x80')",
    );
  } else {
    using store = new Database(`${master.dataDir}/store.sqlite`);
    store.run("INSERT INTO events (tag, chain_mark, data) VALUES ('knock', 0, x'80')");
  }
  expect((await backUp(fleet)).status).toBe(0);

  expect(await restoreElsewhere(fleet)).toContain("were dropped: 1.");
  expect((await fleet.reaches(runner, "the master", "died")).cause).toContain("restored from a backup");
  scratch.write("gate", "");
  const [jid] = await until("the job to be told again", async () => (await jobsOf("cmd.run"))[0]);
  await fleet.reaches(jid, "web1", "returned");
  expect([(await jobsOf("cmd.run")).length, await jobsOf("test.echo")]).toEqual([1, []]);
  expect(readFileSync(scratch.path("web1/runs"), "utf8")).toBe("ran\n");
});
