// Jobs and commands through crashes and restarts of the master, the minion and the job itself.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import {
  attended,
  COUNT,
  ended,
  HELD,
  linesOf,
  release,
  runs,
  spooled,
  started,
  statuses,
  takeDown,
  WAIT,
} from "../support/jobs.ts";
import { Relay } from "../support/relay.ts";

const SIGNALS = ["SIGKILL", "SIGTERM"];

const HALFWAY = {
  "salt/halfway.sls": `
{% do salt.log.error("something odd") %}
first: test.succeed_with_changes
second:
  cmd.run:
    - name: ${JSON.stringify(`echo $$ > "$HOST_DIR/shell"; ${HELD}`)}
third: test.succeed_with_changes
`,
};

/** Starts a job on web1, and waits until it is held. */
async function heldJob(fleet: Fleet, ...words: string[]) {
  const { command, jid } = await attended(fleet, "-t", "60", "web1", ...words);
  const web1 = fleet.minion("web1");
  await started(web1);
  const { pid } = await fleet.reaches(jid, "web1", "running");
  return { command, jid, pid, web1 };
}

test("a killed job is reported with its signal, stderr and finished states, and its command is ended", async () => {
  await using fleet = await Fleet.start({ files: HALFWAY });
  const { command, jid, pid, web1 } = await heldJob(fleet, "state.apply", "halfway");
  process.kill(pid, "SIGKILL");
  const { status, stdout } = await command.finished;
  expect(status).toBe(1);
  expect(stdout.split("\n").map((line) => line.trim())).toEqual([
    "web1:",
    "Minion did not return. [Died] The job's process was killed by SIGKILL.",
    "It had finished 1 state(s):",
    "test.succeed_with_changes first: True",
    "The end of its stderr:",
    "something odd",
    "",
  ]);
  const host = await fleet.reaches(jid, "web1", "died");
  expect(host.stderr).toBe("something odd");
  expect(Object.values(host.finished_states)).toMatchObject([{ __id__: "first", result: true }]);
  await ended(linesOf(`${web1.root}/shell`)[0]);
});

test("a job that is killed along with its minion is reported as interrupted, and is not run again", async () => {
  await using fleet = await Fleet.start({ files: HALFWAY });
  const { command, pid, web1 } = await heldJob(fleet, "state.apply", "halfway");
  await web1.stop("SIGKILL");
  process.kill(pid, "SIGKILL");
  await ended(pid);
  await web1.start();
  const { status, stdout } = await command.finished;
  expect(status).toBe(1);
  expect(stdout).toMatch(/\[Died\] The job was interrupted.*\n.*finished 1 state.*\n.*first: True/);
  expect(runs(fleet)).toEqual([1]);
});

test.each(SIGNALS)("a job outlives its minion's %s, and the waiting command gets the return", async (signal) => {
  await using fleet = await Fleet.start();
  const { command, jid, pid, web1 } = await heldJob(fleet, "cmd.run", HELD);
  await web1.stop(signal);
  await fleet.reaches(jid, "web1", "unreachable");
  await web1.start();
  await fleet.reaches(jid, "web1", "running");
  expect((await fleet.results("web1", "saltutil.running")).web1).toMatchObject([{ jid, pid, arg: [HELD] }]);
  release(web1);
  expect(await command.finished).toMatchObject({ status: 0, stdout: "web1:\n    done\n" });
  expect(runs(fleet)).toEqual([1]);
});

test("a job that is killed after it has outlived its minion is reported too", async () => {
  await using fleet = await Fleet.start({ files: HALFWAY });
  const { command, pid, web1 } = await heldJob(fleet, "state.apply", "halfway");
  await web1.stop("SIGKILL");
  await web1.start();
  process.kill(pid, "SIGKILL");
  // Only newer kernels tell the exit status of a process that is not one's child.
  expect((await command.finished).stdout).toMatch(/\[Died\] .*(SIGKILL|exit status is unknown)\.\n.*finished 1 state/);
  await ended(linesOf(`${web1.root}/shell`)[0]);
});

test("a job ends while the master is down, and its return survives the death of the minion too", async () => {
  await using fleet = await Fleet.start();
  const { command, jid, web1 } = await heldJob(fleet, "cmd.run", HELD);
  await command.stop("SIGKILL");
  await fleet.master.stop("SIGKILL");
  release(web1);
  await spooled(web1, jid);
  await web1.stop("SIGKILL");
  await fleet.master.start();
  await web1.start();
  await fleet.reaches(jid, "web1", "returned");
  expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ web1: "done" });
  expect(runs(fleet)).toEqual([1]);
});

test("a host whose journal was wiped is not sent its job again, even one that it never confirmed", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  using relay = await Relay.forLink(fleet);
  const web1 = fleet.addMinion("web1", relay.ports);
  await web1.start();
  relay.silence("up");
  const jid = await fleet.submit("web1", "cmd.run", COUNT);
  await spooled(web1, jid);
  expect(await statuses(fleet, jid)).toEqual({ web1: "sent" });
  await web1.stop("SIGKILL");
  rmSync(`${web1.dataDir}/jobs`, { recursive: true });
  await web1.start();
  expect((await fleet.reaches(jid, "web1", "died")).cause).toContain("lost its journal");
  await fleet.run("web1", "cmd.run", "true");
  expect(runs(fleet)).toEqual([1]);
});

test.each(SIGNALS)("a command sees its job through two restarts of the master by %s", async (signal) => {
  await using fleet = await Fleet.start({ minions: ["web1", "web2"] });
  const [web1, web2] = fleet.minions.values();
  const { command, jid } = await attended(fleet, "--out=json", "*", "cmd.run", HELD);
  await fleet.reaches(jid, "web2", "running");
  release(web1);
  await until("web1's return", () => command.stdout.includes("web1"));
  await fleet.master.stop(signal);
  await command.says("Waiting for it to come back.");
  await fleet.master.start();
  await until("the command to be back", async () => (await fleet.run("*", "test.ping")).status === 0);
  await fleet.master.stop(signal);
  release(web2);
  await fleet.master.start();
  expect(await command.finished).toMatchObject({ status: 0, stdout: '{"web1": "done"}\n{"web2": "done"}\n' });
  expect(runs(fleet)).toEqual([1, 1]);
});

test.each(SIGNALS)("after a master's %s, hosts that were connected get time to come back", async (signal) => {
  await using fleet = await Fleet.start({ minions: ["back", "gone"], master: { reconnect_grace: 600 } });
  await takeDown(fleet, "gone");
  // Presence is written before anything that follows it.
  await fleet.run("back", "test.ping");
  await fleet.master.stop(signal);
  await fleet.minion("back").stop();
  await fleet.master.start();
  const { command, jid } = await attended(fleet, "--out=json", "--static", "*", "cmd.run", "echo hi");
  expect(await statuses(fleet, jid)).toEqual({ back: "queued", gone: "offline" });
  await fleet.minion("back").start();
  expect(JSON.parse((await command.finished).stdout)).toEqual({
    back: "hi",
    gone: expect.stringContaining("the minion shut down"),
  });
});

test("a host that does not come back within the grace is offline, or unreachable for a job that it had", async () => {
  await using fleet = await Fleet.start({ master: { reconnect_grace: 1 } });
  const { jid, web1 } = await heldJob(fleet, "cmd.run", HELD);
  await fleet.master.stop();
  await web1.stop("SIGKILL");
  await fleet.master.start();
  const reason = "it did not come back after the master restarted";
  expect((await fleet.results("web1", "test.ping")).web1).toContain(reason);
  expect((await fleet.reaches(jid, "web1", "unreachable")).cause).toContain(reason);
});

test("a submission whose answer is lost is one job, even across a restart of the master", async () => {
  await using fleet = await Fleet.start();
  using relay = await Relay.forCommands(fleet);
  relay.delayMs = 1000;
  const command = fleet.background(["run", "-c", relay.configDir, "web1", "cmd.run", `${COUNT}; echo hi`]);
  await until("the command to connect", () => relay.connections > 0);
  relay.silence("down");
  await started(fleet.minion("web1"));
  await fleet.master.stop("SIGKILL");
  relay.delayMs = 0;
  relay.cut();
  await fleet.master.start();
  expect(await command.finished).toMatchObject({ status: 0, stdout: "web1:\n    hi\n" });
  expect(Object.keys(await fleet.runner("jobs.list_jobs"))).toHaveLength(1);
  expect(runs(fleet)).toEqual([1]);
});

test("Ctrl-C detaches and says what to do next, and jobs.watch takes the job up again", async () => {
  await using fleet = await Fleet.start();
  const { command, jid, web1 } = await heldJob(fleet, "cmd.run", `${COUNT}; ${WAIT}; echo late; exit 3`);
  command.signal("SIGINT");
  const { status, stdout, stderr } = await command.finished;
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  for (const runner of ["watch", "lookup_jid", "cancel"])
    expect(stderr).toContain(`saltbox runner jobs.${runner} ${jid}`);

  const watch = fleet.command(["runner", "-c", fleet.master.configDir, "jobs.watch", jid]);
  release(web1);
  expect(await watch).toMatchObject({ status: 1, stdout: "web1:\n    late\n" });
});

test("Ctrl-C also works while the command waits for a lost master", async () => {
  await using fleet = await Fleet.start();
  const { command, jid } = await heldJob(fleet, "cmd.run", HELD);
  await fleet.master.stop("SIGKILL");
  await command.says("Waiting for it to come back.");
  command.signal("SIGINT");
  expect(await command.finished).toMatchObject({ status: 1, stderr: expect.stringContaining(`Job ${jid} carries on`) });
});
