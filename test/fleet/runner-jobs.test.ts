// Runners are jobs of the master, with the same record and the same promises as a minion's.
import { expect, test } from "bun:test";
import { Fleet, until } from "../support/fleet.ts";
import { ended } from "../support/jobs.ts";

const HOST = "the master";

const startRunner = (fleet, ...words) => fleet.background(["runner", "-c", fleet.master.configDir, ...words]);

async function running(fleet) {
  const [jid] = await until("a runner's job", async () => {
    const jids = Object.keys(await fleet.runner("jobs.active"));
    return jids.length > 0 && jids;
  });
  return { jid, pid: await until("its process", async () => (await fleet.runner("jobs.status", jid))[HOST].pid) };
}

test("a runner's return is in the store, and a look-up makes no job", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  expect(await fleet.runner("test.sleep", "0")).toBe(true);
  const jobs = await fleet.runner("jobs.list_jobs");
  expect(Object.values(jobs)).toMatchObject([{ Function: "runner.test.sleep", Arguments: [0] }]);
  expect(await fleet.runner("jobs.status", Object.keys(jobs)[0])).toMatchObject({ [HOST]: { status: "returned" } });
});

test("a runner outlives a crash of the master, and its command gets the return", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const command = startRunner(fleet, "--out=json", "test.sleep", "3");
  const { jid, pid } = await running(fleet);
  await fleet.master.stop("SIGKILL");
  await ended(pid);
  await fleet.master.start();
  expect(await command.finished).toMatchObject({ status: 0, stdout: "true\n" });
  await fleet.reaches(jid, HOST, "returned");
});

test("a runner ends with its command, unless that was given --async", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const command = startRunner(fleet, "test.sleep", "600");
  const { jid, pid } = await running(fleet);
  await command.stop("SIGKILL");
  await fleet.reaches(jid, HOST, "cancelled");
  await ended(pid);

  await startRunner(fleet, "--async", "test.sleep", "600").finished;
  const detached = await running(fleet);
  process.kill(detached.pid, "SIGKILL");
  expect((await fleet.reaches(detached.jid, HOST, "died")).cause).toContain("SIGKILL");
});

test("runners past runner_count_max wait their turn", async () => {
  await using fleet = await Fleet.start({ minions: [], master: { runner_count_max: 1 } });
  const submit = async (seconds) =>
    /\d{20}/.exec((await startRunner(fleet, "--async", "test.sleep", seconds).finished).stdout)[0];
  const [first, second] = [await submit("600"), await submit("0")];
  await fleet.reaches(second, HOST, "queued");
  await fleet.runner("jobs.cancel", first);
  await fleet.reaches(second, HOST, "returned");
});
