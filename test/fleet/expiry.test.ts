// Jobs that are kept for hosts that are away, that expire, and that are tried again.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import {
  attended,
  COUNT,
  HELD,
  MAY_FAIL,
  makeFail,
  outlived,
  release,
  runs,
  started,
  statuses,
  takeDown,
} from "../support/jobs.ts";

test("a job is kept for a host that is away, through a restart of the master, and runs once", async () => {
  await using fleet = await Fleet.start();
  await takeDown(fleet, "web1");
  // Thirty days is more than a plain timer can count.
  const { command, jid } = await attended(fleet, "-t", "0.1", "--deliver-within", "30d", "web1", "cmd.run", COUNT);
  expect(await command.finished).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/\[Not connected\] Last seen .* The job is kept for it\./),
  });
  await fleet.master.stop("SIGKILL");
  await fleet.master.start();
  expect(await statuses(fleet, jid)).toEqual({ web1: "queued" });
  await fleet.minion("web1").start();
  await fleet.reaches(jid, "web1", "returned");
  expect(runs(fleet)).toEqual([1]);
});

test("a host that comes back late never runs the job, nor one that was sent without --deliver-within", async () => {
  await using fleet = await Fleet.start();
  await takeDown(fleet, "web1");
  const plain = await fleet.submit("web1", "cmd.run", COUNT);
  const kept = await fleet.submit("--deliver-within", "1s", "web1", "cmd.run", COUNT);
  expect((await fleet.reaches(kept, "web1", "expired")).cause).toMatch(/^The job expired undelivered\. Last seen/);
  await fleet.minion("web1").start();
  await fleet.run("web1", "cmd.run", "true");
  expect(await statuses(fleet, plain)).toEqual({ web1: "offline" });
  expect(runs(fleet)).toEqual([0]);
});

/** The job reaches the socket of a minion that is frozen until after its expiry. */
async function expectFrozenJobToExpire(fleet: Fleet) {
  const { process } = fleet.minion("web1");
  process.signal("SIGSTOP");
  const jid = await fleet.submit("--deliver-within", "0.5s", "web1", "cmd.run", COUNT);
  await outlived(jid, 500);
  expect(await statuses(fleet, jid)).toEqual({ web1: "sent" });
  process.signal("SIGCONT");
  expect((await fleet.reaches(jid, "web1", "expired")).cause).toBe("The job reached the host too late.");
  expect(runs(fleet)).toEqual([0]);
}

test("a job that waited out its time in a frozen minion's socket does not start", async () => {
  await using fleet = await Fleet.start();
  await expectFrozenJobToExpire(fleet);
});

const compiler = Bun.which("cc");
if (!compiler) console.warn("Skipping the tests of clocks that disagree: they need a C compiler.");

test.skipIf(!compiler).each([-7200, 7200])("expiry holds on a minion whose clock is off by %d s", async (shift) => {
  await using fleet = await Fleet.start({ minions: [] });
  const library = fleet.scratch.path("shifted-clock.so");
  const source = `${import.meta.dir}/shifted-clock.c`;
  const built = await runProcess([compiler, "-shared", "-fPIC", `-DSHIFT=${shift}`, "-o", library, source, "-ldl"]);
  expect(built).toMatchObject({ status: 0 });
  const web1 = fleet.addMinion("web1", { log_format: "json" });
  web1.launcher = ["env", `LD_PRELOAD=${library}`];
  await web1.start();
  const [, minionTime] = await web1.process.says(/"time":"([^"]+)"/);
  expect(Math.round((Date.parse(minionTime) - Date.now()) / 3_600_000)).toBe(shift / 3600);

  await expectFrozenJobToExpire(fleet);
  expect((await fleet.run("--deliver-within", "1m", "web1", "cmd.run", COUNT)).status).toBe(0);
  expect(runs(fleet)).toEqual([1]);
});

test("a job that started in time runs on past its expiry, and one that waits for its slot expires", async () => {
  await using fleet = await Fleet.start({ minion: { process_count_max: 1 } });
  const running = await fleet.submit("--deliver-within", "3s", "web1", "cmd.run", HELD);
  await started(fleet.minion("web1"));
  const waiting = await fleet.submit("--deliver-within", "3s", "web1", "cmd.run", COUNT);
  expect((await fleet.reaches(waiting, "web1", "expired")).cause).toContain("waited for a free slot");
  release(fleet.minion("web1"));
  await fleet.reaches(running, "web1", "returned");
  expect(runs(fleet)).toEqual([1]);
});

test("--retry runs the job where it failed or never ran, and leaves out a host that may yet finish it", async () => {
  await using fleet = await Fleet.start({ minions: ["away", "bad", "good", "slow"] });
  const [away, bad, good, slow] = fleet.minions.values();
  await takeDown(fleet, "away");
  makeFail(bad);
  slow.process.signal("SIGSTOP");
  const jid = await fleet.submit("*", "cmd.run", MAY_FAIL);
  for (const { name } of [bad, good]) await fleet.reaches(jid, name, "returned");
  await away.start();
  rmSync(`${bad.root}/fail`);

  const { status, json, stderr } = await fleet.run("--out=json", "--static", "--show-jid", "--retry", jid);
  expect({ status, results: json() }).toEqual({ status: 0, results: { away: "", bad: "" } });
  expect(stderr).toContain(`slow is left out: it is still sent in job ${jid}.`);
  expect(runs(fleet)).toEqual([1, 2, 1, 0]);

  const again = await fleet.run("--retry", /jid: (\d{20})/.exec(stderr)[1]);
  expect(again).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("no job was made") });
  const unknown = await fleet.run("--retry", "20000101000000000000");
  expect(unknown).toMatchObject({ status: 1, stderr: expect.stringContaining("There is no job") });
});
