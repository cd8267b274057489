// The queue on a minion, and cancelling and killing jobs at every stage.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { procFile } from "../chaos/load.ts";
import { Fleet, until } from "../support/fleet.ts";
import {
  attended,
  COUNT,
  ended,
  HELD,
  isAlive,
  linesOf,
  release,
  runs,
  spooled,
  started,
  statuses,
  takeDown,
} from "../support/jobs.ts";
import { Relay } from "../support/relay.ts";

/** Prints a line, and leaves a grandchild that ignores SIGTERM and writes down its id. */
const STUBBORN = `echo partial; sh -c 'trap "" TERM; echo $$ > "$HOST_DIR/grandchild"; exec sleep 300' & wait`;

const grandchildOf = ({ root }) => until("the grandchild", () => linesOf(`${root}/grandchild`)[0]);

test("jobs beyond process_count_max wait in order, past -t, while pings and saltutil get through", async () => {
  await using fleet = await Fleet.start({ minion: { process_count_max: 1 } });
  const web1 = fleet.minion("web1");
  const first = await fleet.submit("web1", "cmd.run", HELD);
  const { pid } = await fleet.reaches(first, "web1", "running");
  const second = await attended(fleet, "-t", "1", "web1", "cmd.run", 'echo second >> "$HOST_DIR/count"');
  const third = await fleet.submit("web1", "cmd.run", 'echo third >> "$HOST_DIR/count"');
  expect((await fleet.reaches(third, "web1", "queued")).cause).toContain("running as many as it may");

  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  const described = { arg: [HELD], fun: "cmd.run", jid: first, pid, ret: "", tgt: "web1", tgt_type: "glob" };
  expect(await fleet.results("web1", "saltutil.running")).toMatchObject({ web1: [described] });
  expect(await fleet.results("web1", "saltutil.find_job", first)).toMatchObject({ web1: described });
  expect(await fleet.results("web1", "saltutil.find_job", third)).toEqual({ web1: {} });
  // This one expires after the second's -t has passed.
  await fleet.run("--deliver-within", "1.5s", "web1", "cmd.run", COUNT);

  release(web1);
  expect((await second.command.finished).status).toBe(0);
  await fleet.reaches(third, "web1", "returned");
  expect(linesOf(`${web1.root}/count`)).toEqual(["run", "second", "third"]);
});

test("a job that waits for a slot is sent again to a restarted minion, where the running job still counts", async () => {
  await using fleet = await Fleet.start({ minion: { process_count_max: 1 } });
  const web1 = fleet.minion("web1");
  await fleet.submit("web1", "cmd.run", HELD);
  await started(web1);
  const jid = await fleet.submit("web1", "cmd.run", COUNT);
  await fleet.reaches(jid, "web1", "queued");
  await takeDown(fleet, "web1", "SIGKILL");
  await web1.start();
  await fleet.reaches(jid, "web1", "queued");
  release(web1);
  await fleet.reaches(jid, "web1", "returned");
  expect(runs(fleet)).toEqual([2]);
});

test("a cancelled job never starts on a host that is away, waits for its batch, or has no free slot", async () => {
  await using fleet = await Fleet.start({ minions: ["away", "busy", "later"], minion: { process_count_max: 1 } });
  await takeDown(fleet, "away");
  await fleet.submit("busy", "cmd.run", HELD);
  await started(fleet.minion("busy"));
  const jid = await fleet.submit("-b", "1", "--deliver-within", "1h", "*", "cmd.run", COUNT);
  await fleet.reaches(jid, "busy", "queued");

  expect(await fleet.runner("jobs.cancel", jid)).toEqual({
    away: "cancelling",
    busy: "cancelling",
    later: "cancelling",
  });
  for (const id of fleet.minions.keys())
    expect((await fleet.reaches(jid, id, "cancelled")).cause).toContain("before it");
  release(fleet.minion("busy"));
  await fleet.minion("away").start();
  await fleet.run("*", "cmd.run", "true");
  expect(runs(fleet)).toEqual([0, 1, 0]);
  expect(await fleet.runner("jobs.cancel", jid)).toEqual({});
});

test("a cancelled job never starts on a host that gets the job and its cancellation together", async () => {
  await using fleet = await Fleet.start();
  const { process } = fleet.minion("web1");
  process.signal("SIGSTOP");
  const jid = await fleet.submit("web1", "cmd.run", COUNT);
  const large = await fleet.submit("web1", "cmd.run", `${COUNT} # ${"x".repeat(100_000)}`);
  for (const each of [jid, large]) await fleet.runner("jobs.cancel", each);
  process.signal("SIGCONT");
  for (const each of [jid, large])
    expect((await fleet.reaches(each, "web1", "cancelled")).cause).toContain("before it started");
  await fleet.run("web1", "cmd.run", "true");
  expect(runs(fleet)).toEqual([0]);
});

test("a cancellation waits for an unreachable host, through a restart of the master, and spares a return", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using relay = await Relay.forLink(fleet);
  const minions = ["finished", "running", "unsent"].map((id) => fleet.addMinion(id, relay.ports));
  const [finished, running, unsent] = minions;
  await Promise.all(minions.map((minion) => minion.start()));
  unsent.process.signal("SIGSTOP");
  const jid = await fleet.submit("*", "cmd.run", HELD);
  await Promise.all([started(finished), started(running)]);
  relay.refuse();
  relay.cut();
  await unsent.stop("SIGKILL");
  for (const { name } of minions) await fleet.reaches(jid, name, "unreachable");
  expect((await fleet.runner("jobs.cancel", jid)).running).toBe("to be cancelled when it is back");
  release(finished);
  await spooled(finished, jid);
  await fleet.master.stop("SIGKILL");
  await fleet.master.start();
  relay.allow();
  await unsent.start();
  await until("the job to end", async () => !(jid in (await fleet.runner("jobs.active"))));
  expect(await statuses(fleet, jid)).toEqual({ finished: "returned", running: "cancelled", unsent: "cancelled" });
  expect(runs(fleet)).toEqual([1, 1, 0]);
});

test.each([
  ["jobs.cancel", "An operator cancelled the job."],
  ["saltutil.term_job", "An operator stopped the job through saltutil."],
])("a job that %s ends is cancelled, though its minion crashes before it has ended", async (fun, cause) => {
  await using fleet = await Fleet.start();
  const web1 = fleet.minion("web1");
  const jid = await fleet.submit("web1", "cmd.run", HELD);
  const { pid } = await fleet.reaches(jid, "web1", "running");
  await started(web1);
  process.kill(pid, "SIGSTOP");
  await (fun === "jobs.cancel" ? fleet.runner(fun, jid) : fleet.results("web1", fun, jid));
  await until("the job's SIGTERM", () => !/ShdPnd:\s+0+\n/.test(procFile(pid, "status")));
  await takeDown(fleet, "web1", "SIGKILL");
  if (isAlive(pid)) process.kill(pid, "SIGKILL");
  await ended(pid);
  await web1.start();
  expect((await fleet.reaches(jid, "web1", "cancelled")).cause).toStartWith(cause);
  await until("the journal to be tidied", () => !existsSync(`${web1.dataDir}/jobs/${jid}.stop`));
});

test.each([
  ["jobs.cancel", "An operator cancelled the job. The job's process was killed by SIGTERM."],
  ["saltutil.term_job", "An operator stopped the job through saltutil. The job's process was killed by SIGTERM."],
  ["saltutil.kill_job", "An operator stopped the job through saltutil. The job's process was killed by SIGKILL."],
])("%s ends a running job, with its output so far and no survivor", async (fun, cause) => {
  await using fleet = await Fleet.start();
  const { command, jid } = await attended(fleet, "--follow", "--out=json", "web1", "cmd.run", STUBBORN);
  const grandchild = await grandchildOf(fleet.minion("web1"));
  await command.says("web1: partial");
  if (fun === "jobs.cancel") await fleet.runner(fun, jid);
  else
    expect((await fleet.results("web1", fun, jid)).web1).toMatch(
      new RegExp(`^Signal \\d+ sent to job ${jid} at pid \\d+$`),
    );

  const { status, stdout } = await command.finished;
  expect(JSON.parse(stdout).web1).toBe(
    `Minion did not return. [Cancelled] ${cause}\nThe end of its command's output:\n    partial`,
  );
  expect(status).toBe(1);
  await ended(grandchild);
  expect(await fleet.results("web1", "saltutil.kill_job", jid)).toEqual({ web1: "" });
});

test("a command's timeout ends a grandchild that ignores SIGTERM, and keeps the output", async () => {
  await using fleet = await Fleet.start();
  const { status, stdout } = await fleet.run("web1", "cmd.run", STUBBORN, "timeout=1");
  expect(stdout).toMatch(/partial\n.*Timed out after 1 second/);
  expect(status).toBe(1);
  await ended(await grandchildOf(fleet.minion("web1")));
});
