// A full disk on either side: work is refused in clear words, nothing is lost, and all goes on once there is room.
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { needsSqlite } from "../support/shared-server.ts";
import { canMount, SmallDisk } from "../support/small-disk.ts";

const MB = 1024 * 1024;
const printing = (bytes) => `head -c ${bytes} /dev/zero | tr '\\0' x`;

if (!canMount) console.warn("Skipping the tests of full disks: they need root, to mount a small file system.");

async function onSmallDisk(daemon, bytes = 32 * MB) {
  await daemon.stop();
  const disk = await SmallDisk.under(daemon, bytes);
  await daemon.start();
  return disk;
}

/** A job that counts its runs, and ends when the test lets it. */
async function heldJob(fleet, bytes) {
  const [runs, gate, ended] = ["runs", "gate", "ended"].map((name) => fleet.scratch.path(`${name}-${bytes}`));
  const script = `echo >> ${runs}; until test -e ${gate}; do sleep 0.05; done; ${printing(bytes)}; touch ${ended}`;
  const jid = await fleet.submit("web1", "cmd.run", script);
  await fleet.reaches(jid, "web1", "running");
  return {
    jid,
    async end() {
      writeFileSync(gate, "");
      await until("the command to end", () => existsSync(ended));
    },
    async expectStoredOnce() {
      await fleet.reaches(jid, "web1", "returned");
      expect((await fleet.runner("jobs.lookup_jid", jid)).web1).toHaveLength(bytes);
      expect(readFileSync(runs, "utf8")).toBe("\n");
    },
  };
}

async function expectRefusal(fleet) {
  const { status, stderr } = await fleet.run("web1", "test.ping");
  expect(stderr).toMatch(/the disk is full.*keep_jobs_bytes/);
  expect(status).not.toBe(0);
}

const pingWorks = (fleet) => until("a ping", async () => (await fleet.run("web1", "test.ping")).status === 0);

/** Runs jobs until the store has no room for another return. */
async function fillStore(fleet) {
  for (;;) {
    const running = fleet.startRun("--out=quiet", "web1", "cmd.run", printing(900_000));
    const isFull = () => /disk is full/.test(running.stderr + fleet.master.process.stderr);
    await until("the job to end", () => running.child.exitCode === 0 || isFull());
    if (isFull()) return;
  }
}

describe.skipIf(!canMount || needsSqlite("a full disk under the SQLite file"))("on the master", () => {
  test("new jobs are refused, returns stay with the minion, and both go on once there is room", async () => {
    await using fleet = await Fleet.start({ minions: [] });
    await using disk = await onSmallDisk(fleet.master);
    const minion = fleet.addMinion("web1");
    await minion.start();
    // One of each size: with its message, gathered in memory, and gathered on disk.
    const jobs = await Promise.all([10, 300_000, 3_000_000].map((bytes) => heldJob(fleet, bytes)));
    disk.fill();
    await expectRefusal(fleet);
    for (const job of jobs) await job.end();
    for (const { jid } of jobs.slice(0, 2)) await fleet.master.process.says(new RegExp(`disk is full.*jid=${jid}`));
    await fleet.master.process.says(/Cannot take a message.*no space/);
    expect((await minion.status()).spool.unsent_returns).toBe(3);
    for (const { jid } of jobs) expect((await fleet.runner("jobs.status", jid)).web1.status).toBe("running");

    disk.free();
    for (const job of jobs) await job.expectStoredOnce();
    await pingWorks(fleet);
  });

  test.each(["SIGTERM", "SIGKILL"])("after %s it starts, shows old jobs and deletes a key", async (signal) => {
    await using fleet = await Fleet.start({ minions: [] });
    await using disk = await onSmallDisk(fleet.master);
    await fleet.addMinion("web1").start();
    const jid = await fleet.submit("web1", "test.echo", "before");
    await fleet.reaches(jid, "web1", "returned");
    await fleet.master.stop(signal);
    disk.fill();
    await fleet.master.start();
    expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ web1: "before" });
    await expectRefusal(fleet);
    await fleet.minion("web1").stop();
    expect(await fleet.key("-y", "-d", "web1")).toMatchObject({ status: 0 });
    expect((await fleet.key("-l", "acc", "--out=json")).json()).toEqual({ minions: [] });
  });

  test("a store that has filled the disk is freed by retention, even when others take what was left", async () => {
    await using fleet = await Fleet.start({ minions: [] });
    await using disk = await onSmallDisk(fleet.master, 12 * MB);
    const minion = fleet.addMinion("web1");
    await minion.start();
    await fillStore(fleet);
    await fleet.master.stop();
    disk.fill();
    fleet.master.configure({ keep_jobs_bytes: 2 * MB });
    await fleet.master.start();
    await until("the spool to empty", async () => (await minion.status()).spool.unsent_returns === 0);
    await pingWorks(fleet);
    await until("the file to shrink", () => statSync(disk.path("store.sqlite")).size <= 2 * MB);
    expect(statSync(disk.path("store.sqlite-reserve")).size).toBe(3 * MB);
  });
});

describe.skipIf(!canMount)("on the minion", () => {
  test("new jobs are refused, and a finished one waits for room, through a restart of the minion", async () => {
    await using fleet = await Fleet.start();
    const minion = fleet.minion("web1");
    await using disk = await onSmallDisk(minion, 4 * MB);
    const job = await heldJob(fleet, 300_000);
    disk.fill();
    const mark = fleet.scratch.path("mark");
    const refused = await fleet.run("web1", "cmd.run", `touch ${mark}`);
    expect(refused.stdout).toMatch(/refused the job.*the disk is full/s);
    expect(refused.status).not.toBe(0);
    await job.end();
    await minion.stop("SIGKILL");
    await minion.start();
    await pingWorks(fleet);
    await fleet.reaches(job.jid, "web1", "running");

    disk.free();
    await job.expectStoredOnce();
    expect(await fleet.results("web1", "cmd.run", "echo again")).toEqual({ web1: "again" });
    expect(existsSync(mark)).toBe(false);
    await until("the spool to empty", () => readdirSync(disk.path("jobs")).every((name) => /^id$|\.job$/.test(name)));
  });

  test("a scheduled job that can be neither journaled nor spooled is recorded as skipped", async () => {
    await using fleet = await Fleet.start({ minions: [] });
    const minion = fleet.addMinion("web1", { schedule: { tick: { function: "test.true", seconds: 1 } } });
    await minion.start();
    await using disk = await onSmallDisk(minion, 4 * MB);
    disk.fill();
    await minion.process.says("Cannot spool an outcome");
    const skipped = await until("a skipped run", async () => {
      const jids = Object.keys(await fleet.runner("jobs.list_jobs"));
      const hosts = await Promise.all(jids.slice(-3).map(async (jid) => (await fleet.runner("jobs.status", jid)).web1));
      return hosts.find(({ status }) => status === "skipped");
    });
    expect(skipped.cause).toMatch(/refused the job.*the disk is full/s);
  });
});
