// What the daemons cost a host while they have nothing to do, and what a job costs it at its peak.
import { deepStrictEqual } from "node:assert";
import { readdirSync } from "node:fs";
import { systemText } from "../../src/host/system-file.ts";
import { runProcess } from "../support/binary.ts";
import { Fleet, Running } from "../support/fleet.ts";
import { compileEmptyProgram } from "./empty-program.ts";
import type { Report } from "./report.ts";
import { SaltFleet } from "./salt-fleet.ts";
import { byHost, echoStates, hostNames, megabytes, onFleet } from "./support.ts";
import { checkEchoes, checkUnchangedFiles, layOutManagedFiles } from "./workloads.ts";

const HOSTS = hostNames(10);
const COMMANDS = 1023;
const FILES = 1000;
const IDLE_MS = 65_000;
const PEAK_POLL_MS = 2;

export const title = "a master and ten minions: idle for a minute, during a big run, and a minute after it";

export async function run(report: Report) {
  const files = { "salt/echoes.sls": echoStates(COMMANDS) };
  await using fleet = await Fleet.start({ minions: HOSTS, files });
  await using salt = await SaltFleet.start(HOSTS, files);
  const sides = [side("saltbox", fleet, fleet.minion("web1"), (...words) => onFleet(fleet, ...words))];
  if (salt) sides.push(side("Salt", salt, salt.minions[0], (...words) => salt.argv(...words)));
  await using emptyPrograms = new AsyncDisposableStack();
  const empty = await compileEmptyProgram(fleet.scratch);
  // As many as there are daemons, so that they share the executable's pages alike.
  const [floor] = ["master", ...HOSTS].map(() =>
    emptyPrograms.adopt(new Running([empty, "idle"]), (one) => one.stop()),
  );

  const fromAll = (answer: unknown) => Object.fromEntries(HOSTS.map((id) => [id, answer]));
  for (const { results } of sides) {
    deepStrictEqual(await results("*", "test.ping"), fromAll(true));
    deepStrictEqual(await results("*", "cmd.run", "echo hi"), fromAll("hi"));
    deepStrictEqual(await results("*", "pillar.items"), fromAll({}));
  }
  for (const { name, master } of sides) report.row(`${name}'s master, just after three jobs`, describe(master));
  await Bun.sleep(IDLE_MS);
  const [ours, theirs] = sides;
  const figuresOf = (daemon: "minion" | "master") => ({
    saltbox: total(ours[daemon], "Pss"),
    salt: theirs && total(theirs[daemon], "Pss"),
    floor: total(floor.pid, "Pss"),
  });
  report.comparison({ work: "Idle minion, one of ten", unit: "MB", figures: figuresOf("minion"), target: 4 });
  report.comparison({ work: "Idle master with ten minions", unit: "MB", figures: figuresOf("master"), target: 5 });
  report.row("An empty program", describe(floor.pid));
  describeDaemons(sides, "idle", report);

  for (const { name, scratch, minion, results } of sides) {
    layOutManagedFiles(scratch, "files", FILES);
    const peakOf = (...words: string[]) => jobPeak(minion, results("-t", "120", "web1", ...words));
    const [short, commands, managed] = [
      await peakOf("cmd.run", "sleep 0.2"),
      await peakOf("state.apply", "echoes"),
      await peakOf("state.apply", "files"),
    ];
    deepStrictEqual(short.result, "");
    checkEchoes(commands.result, COMMANDS);
    checkUnchangedFiles(managed.result, FILES);
    report.amount(`${name}'s job at its peak: one command`, short.peak, "MB resident");
    report.amount(`${name}'s job at its peak: 1,023 commands`, commands.peak, "MB resident");
    report.amount(`${name}'s job at its peak: 1,000 files`, managed.peak, "MB resident");
  }
  await Bun.sleep(IDLE_MS);
  describeDaemons(sides, "a minute after those", report);
}

function side(name: string, { scratch, master }, minion, argv: (...words: string[]) => string[]) {
  const results = async (...words: string[]) =>
    byHost((await runProcess(argv(...words), { timeoutMs: 180_000 })).stdout);
  return { name, scratch, master: master.process.pid, minion: minion.process.pid, results };
}

function describeDaemons(sides, when: string, report: Report) {
  for (const each of sides) {
    for (const daemon of ["minion", "master"]) report.row(`${each.name}'s ${daemon}, ${when}`, describe(each[daemon]));
  }
}

function describe(pid: number) {
  // Private pages are those that it has written. The rest are the executable's, which the kernel can drop.
  const fields = { resident: "Rss", proportional: "Pss", private: "Pss_Anon" };
  const sizes = Object.entries(fields).map(([name, field]) => `${total(pid, field).toFixed(1)} MB ${name}`);
  return `${sizes.join(", ")}; processes: ${1 + descendants(pid).length}`;
}

const total = (pid: number, field: string) =>
  [pid, ...descendants(pid)].reduce((sum, each) => sum + megabytes(each, field), 0);

function childrenOf(pid: number): number[] {
  const lists = readdirSync(`/proc/${pid}/task`).map((thread) => systemText(`/proc/${pid}/task/${thread}/children`));
  return (lists.join(" ").match(/\d+/g) ?? []).map(Number);
}

const descendants = (pid: number): number[] => childrenOf(pid).flatMap((child) => [child, ...descendants(child)]);

/** The kernel's high-water mark for the minion's largest child, as last seen before it ended. */
async function jobPeak(minion: number, job: Promise<{ web1: unknown }>) {
  let peak = 0;
  const poll = setInterval(() => {
    for (const child of childrenOf(minion)) {
      peak = Math.max(peak, Number(/VmHWM:\s*(\d+)/.exec(systemText(`/proc/${child}/status`) ?? "")?.[1] ?? 0) / 1024);
    }
  }, PEAK_POLL_MS);
  const { web1: result } = await job.finally(() => clearInterval(poll));
  return { result, peak };
}
