// Upgrades that go wrong. Each leaves the host as it was, and says what happened.
import { afterAll, expect, test } from "bun:test";
import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { executableFault } from "../../src/host/executable.ts";
import { record } from "../../src/jobs/files.ts";
import { until } from "../support/fleet.ts";
import { ended, isAlive, statuses } from "../support/jobs.ts";
import { canMount, SmallDisk } from "../support/small-disk.ts";
import { Builds, childrenOf, connected, filesOf, NEW, OLD, through, UNTOUCHED } from "./builds.ts";

const builds = new Builds();
afterAll(() => builds[Symbol.dispose]());

async function failure(fleet, ...words) {
  const { status, stdout } = await fleet.run("-t", "60", "--out=json", "web1", "saltbox.upgrade", ...words);
  expect(status).toBe(1);
  return JSON.parse(stdout).web1;
}

async function returnOf(fleet, jid) {
  await fleet.reaches(jid, "web1", "returned");
  return (await fleet.runner("jobs.lookup_jid", jid)).web1;
}

test("a bad file is refused while the minion runs on", async () => {
  const files = { "salt/unsummed/saltbox-linux-x64": "", "salt/unsummed/saltbox-linux-arm64": "" };
  await using fleet = await builds.fleet(["web1"], { files });
  const web1 = fleet.minion("web1");
  const cases = [
    [["salt://truncated"], /truncated is cut short: it has 100000 bytes of \d+/],
    [["salt://foreign"], /foreign is built for \w+, and this host is \w+/],
    [["salt://page"], /page is not a Linux executable/],
    [["salt://exits", `source_hash=${"a".repeat(64)}`], /hash of salt:\/\/exits is \w+, but source_hash asks for a+/],
    [["salt://nowhere"], /nowhere is neither a file nor a folder that holds saltbox-linux-/],
    [["salt://unsummed"], /unsummed\/SHA256SUMS does not exist/],
    [["salt://fails-trial"], /failed its trial: it exited with status 3. It said: no such symbol/],
    [["salt://stranger"], /did not answer as saltbox does. It said: hello/],
  ];
  for (const [words, message] of cases) expect(await failure(fleet, ...words)).toMatch(message);

  const spooled = `${web1.dataDir}/jobs/${"1".repeat(20)}.return`;
  writeFileSync(spooled, record({ format: 99 }));
  expect(await failure(fleet, "salt://exits")).toContain("format 99, from a newer saltbox");
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);
  expect(web1.process.stderr).not.toContain("Stopping");

  // A return that a newer version left also stops a start.
  await web1.stop();
  const order = { jid: "1".repeat(20), fun: "test.ping" };
  writeFileSync(spooled.replace(".return", ".job"), record({ format: 1, order }));
  expect((await web1.spawn().finished).stderr).toContain(`${spooled} has format 99, from a newer saltbox`);
  expect(readFileSync(spooled)).toEqual(record({ format: 99 }));
});

test("a program that is cut anywhere is known to be", () => {
  const whole = readFileSync(builds.scratch.path("served/exits"));
  const faultAt = (length) => executableFault(builds.scratch.write("cut", whole.subarray(0, length)));
  for (let length = whole.length - 1; length >= 4; length = Math.floor(length * 0.9))
    expect(faultAt(length)).toStartWith("is cut short");
  expect([faultAt(0), faultAt(whole.length), executableFault(builds.old)]).toEqual(["is empty", undefined, undefined]);
});

test("a program that passes its trial and then exits, hangs or crashes gives way to the old one", async () => {
  await using fleet = await builds.fleet();
  const web1 = fleet.minion("web1");
  expect(await failure(fleet, "salt://exits")).toEndWith(
    `went back to version ${OLD}. The new program exited with status 4 before it connected. It said: out of luck`,
  );
  expect(await failure(fleet, "salt://hangs", "timeout=1")).toContain("did not connect within 1 s");

  const jid = await fleet.submit("web1", "saltbox.upgrade", "salt://crashes-later", "settle=60");
  await until("the probation", async () => {
    const { pid, link } = (await web1.status().catch(() => undefined)) ?? {};
    return link?.connected && pid !== web1.process.pid;
  });
  expect(await failure(fleet, "salt://exits")).toContain("Another upgrade or restart of this minion is under way");
  writeFileSync(`${web1.root}/crash`, "");
  expect(await returnOf(fleet, jid)).toContain("was killed by SIGKILL just after it connected");
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);
});

test("however short -t is, a rollout waits for a host on probation, even across a restart of the master", async () => {
  await using fleet = await builds.fleet(["web1", "web2"]);
  const [web1, web2] = fleet.minions.values();
  const rollOut = (...words) => fleet.submit("-t", "0.001", "-b", "1", "*", "saltbox.upgrade", ...words);

  const broken = await rollOut("salt://hangs", "timeout=600");
  await web1.process.says("hanging");
  const ping = await fleet.submit("web1", "test.ping");
  await fleet.master.stop();
  await fleet.master.start();
  await connected(web2);
  expect(await statuses(fleet, broken)).toEqual({ web1: "running", web2: "queued" });
  await fleet.runner("jobs.cancel", broken);
  for (const pid of childrenOf(web1.process.pid)) process.kill(pid, "SIGKILL");
  await fleet.reaches(ping, "web1", "returned");
  await until("the job's end", async () => (await statuses(fleet, broken)).web1 !== "running");

  const sound = await rollOut(builds.release, "settle=0", "--failhard");
  for (const id of ["web1", "web2"]) expect(await fleet.reaches(sound, id, "returned")).toMatchObject({ retcode: 0 });
});

test("a master that is away costs at most the upgrade", async () => {
  await using fleet = await builds.fleet();
  const web1 = fleet.minion("web1");
  const upgrade = (timeout) => web1.call("--local", "saltbox.upgrade", builds.new, "settle=0", `timeout=${timeout}`);
  await fleet.master.stop();
  const { stdout, stderr } = await upgrade(1);
  expect(stdout + stderr).toContain("did not connect within 1 s");
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);

  const patient = upgrade(60);
  await until("the second probation", () => web1.process.stderr.split("Stopping for an upgrade").length === 3);
  await fleet.master.start();
  expect((await patient).stdout).toContain(`to ${NEW}`);
});

test("a kill of the job, the minion or both leaves the old version to start", async () => {
  await using fleet = await builds.fleet();
  const web1 = fleet.minion("web1");
  const onProbation = async (timeout) => {
    await connected(web1);
    const mark = web1.process.stderr.length;
    const jid = await fleet.submit("web1", "saltbox.upgrade", "salt://hangs", `timeout=${timeout}`);
    await until("the probation", () => web1.process.stderr.includes("hanging", mark));
    const children = childrenOf(web1.process.pid);
    const job = children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(jid));
    return { jid, job, candidate: children.find((pid) => pid !== job && isAlive(pid)) };
  };

  const first = await onProbation(2);
  process.kill(first.job, "SIGKILL");
  expect(JSON.stringify(await fleet.reaches(first.jid, "web1", "died"))).toContain("killed by SIGKILL");
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);

  for (const signal of ["SIGKILL", "SIGTERM"]) {
    const { jid, candidate } = await onProbation(60);
    await web1.stop(signal);
    await ended(candidate);
    await web1.start();
    expect(await returnOf(fleet, jid)).toContain(`interrupted: the minion was stopped, and runs version ${OLD} again`);
    expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);
  }

  const last = await onProbation(60);
  process.kill(last.job, "SIGKILL");
  await web1.stop("SIGKILL");
  await Promise.all([ended(last.job), ended(last.candidate)]);
  await web1.start();
  await web1.process.says(`An upgrade was interrupted. Version ${OLD} stays.`);
  await fleet.reaches(last.jid, "web1", "died");
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);
});

test("the minion clears up after a job that is killed while it copies", async () => {
  await using fleet = await builds.fleet();
  const web1 = fleet.minion("web1");
  const call = fleet.background(["call", "-c", web1.configDir, "--local", "saltbox.upgrade", builds.new]);
  // No turn of the event loop, so that the copy cannot be missed.
  for (const deadline = performance.now() + 30_000; filesOf(web1).length === 1 && performance.now() < deadline; );
  await call.stop("SIGKILL");
  await web1.process.says("An upgrade was interrupted");
  expect(await builds.isUntouched(web1)).toEqual(UNTOUCHED);
});

test("a schedule that runs at each start does not upgrade again after a rollback", async () => {
  const schedule = { up: { function: "saltbox.upgrade", args: ["salt://exits"], seconds: 1, run_on_start: true } };
  await using fleet = await builds.fleet(["web1"], { minion: { schedule } });
  const web1 = fleet.minion("web1");
  await until("a refusal", async () => {
    const jids = Object.keys(await fleet.runner("jobs.list_jobs"));
    const returns = await Promise.all(jids.slice(-2).map((jid) => fleet.runner("jobs.lookup_jid", jid)));
    return JSON.stringify(returns).includes("A schedule does not upgrade so soon after a rollback");
  });
  expect(web1.process.stderr.split("is back.")).toHaveLength(2);
});

test.skipIf(!canMount)(
  "a disk that fills, under the cache or the program, is left as it was (needs root)",
  async () => {
    await using fleet = await builds.fleet([]);
    const web1 = fleet.addMinion("web1");
    await using disk = await SmallDisk.under(web1, statSync(builds.old).size + 10_000_000);
    copyFileSync(builds.old, disk.path("saltbox"));
    web1.launcher.push(...through(`${web1.dataDir}/saltbox`));
    web1.configure({ cachedir: `${web1.dataDir}/cache` });
    await web1.start();
    expect(await failure(fleet, "salt://release")).toMatch(/Cannot fetch .* the disk is full/);
    expect(await failure(fleet, builds.new)).toMatch(/Cannot write the new program .* the disk is full/);
    expect(disk.freeBytes).toBeGreaterThan(9_000_000);
    expect(await fleet.results("web1", "cmd.run", "echo well")).toEqual({ web1: "well" });
  },
);
