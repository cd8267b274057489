// Starts and stops either daemon: through systemd, or else as a plain process.
import { mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { limits } from "../../config/limits.ts";
import { withDescriptor } from "../../host/atomic-file.ts";
import { processFile, saltCommand, saltPid } from "../../host/salt-minion.ts";
import { systemFolder, systemText, unlessRefused } from "../../host/system-file.ts";
import { Failure } from "../../value/failure.ts";
import { bodyFault, decodedField } from "../../wire/checked.ts";
import type { Preparation } from "../../wire/move-operations.ts";
import type { Layout } from "../install/layout.ts";
import { logSince, outputIfAny, serviceState, systemctl } from "../install/programs.ts";
import { askStatus } from "../install/report.ts";
import type { SaltDaemon } from "./record.ts";

export function findSalt(layout: Layout, { salt, mayBeUnmanaged }: Preparation): SaltDaemon {
  const places = { pidFile: salt.pidfile, configDir: dirname(salt.conf_file), cacheDir: salt.cachedir };
  const pid = saltPid(places.pidFile);
  const command = pid && saltCommand(pid);
  if (!pid || !command) throw new Failure(`${places.pidFile} does not name a running salt-minion.`);
  if (serviceState(layout) !== "unmanaged") {
    const [, unit] = /\/([^/\n]*salt[^/\n]*\.service)$/m.exec(processFile(pid, "cgroup")) ?? [];
    if (!unit || unit === layout.unitName)
      throw new Failure("systemd runs this host, but not its salt-minion. Start that as a service first.");
    return { ...places, start: { unit } };
  }
  if (!mayBeUnmanaged)
    throw new Failure("systemd does not run this minion. With unmanaged=True, saltbox is started as a plain process.");
  if (saltCommand(1))
    throw new Failure("salt-minion is this container's first process, so stopping it would end that.");
  const variables = processFile(pid, "environ").split("\0");
  const own = Object.fromEntries(variables.map((entry) => entry.split(/=(.*)/s, 2)).filter(({ length }) => length > 1));
  // Setting a title overwrites the environment that /proc shows.
  const env = own.PATH ? own : { ...process.env, ...own };
  const flags = command.rest.filter((word) => word === "--disable-keepalive");
  const argv = [...command.program, "-c", places.configDir, "--pid-file", places.pidFile, ...flags];
  return { ...places, start: { argv, env } };
}

export const isSaltRunning = ({ pidFile }: SaltDaemon): boolean => saltPid(pidFile) !== undefined;

/** It waits for the pid file, without which a step that is repeated would start a second. */
export async function startSalt(layout: Layout, salt: SaltDaemon): Promise<void> {
  const { start } = salt;
  const isUp = () => isSaltRunning(salt);
  if ("unit" in start) {
    const since = Date.now();
    systemctl("enable", "--now", start.unit);
    const hasEnded = () => outputIfAny(["systemctl", "is-active", start.unit]) === undefined;
    return awaitStart("salt-minion", isUp, { hasEnded, log: () => logSince(start.unit, since) });
  }
  if (isUp()) return;
  releaseStaleClaim(salt);
  await awaitStart("salt-minion", isUp, launch(layout, "salt-minion", start.argv, start.env));
}

/** Salt takes a predecessor that nobody has reaped, as in many a container, for one that still runs. */
function releaseStaleClaim({ pidFile }: SaltDaemon): void {
  const path = join(dirname(pidFile), `process_responsibility_${basename(pidFile)}`);
  const [, pid] = /"pid": *(\d+)/.exec(systemText(path) ?? "") ?? [];
  if (pid && !saltCommand(Number(pid))) rmSync(path, { force: true });
}

/** The master does not know of the jobs that Salt's schedule or salt-call started. Each has a file here. */
function saltJobs({ cacheDir }: SaltDaemon): string[] {
  const folder = join(cacheDir, "proc");
  return systemFolder(folder).filter((jid) => {
    const job = unlessRefused(() => readFileSync(join(folder, jid)));
    const pid = job && bodyFault(job) === undefined ? decodedField(job, "pid") : undefined;
    return typeof pid === "number" && processFile(pid, "cmdline").includes("salt");
  });
}

/** Says whether it was running. */
export async function stopSalt(salt: SaltDaemon, patienceMs: number): Promise<boolean> {
  const isBusy = () => isSaltRunning(salt) && saltJobs(salt).length > 0;
  if (!(await comesTrue(() => !isBusy(), patienceMs)))
    throw new Failure(
      `salt-minion still runs job ${saltJobs(salt).join(", ")}, so both daemons are up. Run this again when it ends.`,
    );
  const pid = saltPid(salt.pidFile);
  // Its package may have been removed since.
  if ("unit" in salt.start && systemctl("show", "--property=LoadState", salt.start.unit).includes("=loaded"))
    systemctl("disable", "--now", salt.start.unit);
  if (pid) await endProcess(pid, "salt-minion");
  return pid !== undefined;
}

/** Under systemd, the install's own plan starts it. */
export async function startUnmanagedSaltbox(layout: Layout, sockDir: string, { start }: SaltDaemon): Promise<void> {
  if ("unit" in start || (await askStatus("minion", sockDir))) return;
  const launched = launch(layout, "minion", layout.daemonWords, start.env);
  await awaitStart("saltbox", () => askStatus("minion", sockDir), launched);
}

/** Says whether it was running. */
export async function stopSaltbox(layout: Layout, sockDir: string): Promise<boolean> {
  const pid = (await askStatus("minion", sockDir))?.get("pid");
  rmSync(layout.bootLink, { force: true });
  if (["running", "starting"].includes(serviceState(layout))) systemctl("stop", layout.unitName);
  if (typeof pid === "number") await endProcess(pid, "saltbox");
  return pid !== undefined;
}

interface Launched {
  hasEnded(): boolean;
  log(): string;
}

/** In a session of its own, so that it outlives the job and the daemon that started it. */
function launch(layout: Layout, name: string, argv: string[], env: Record<string, string>): Launched {
  const path = layout.under(`/var/log/saltbox/${name}.out`);
  mkdirSync(dirname(path), { recursive: true });
  if (!Bun.which(argv[0] ?? "", { PATH: env.PATH ?? "" })) throw new Failure(`${argv[0]} is no longer there.`);
  const child = withDescriptor(openSync(path, "a", 0o600), (fd) =>
    Bun.spawn(argv, { cwd: "/", env, stdio: ["ignore", fd, fd], detached: true }),
  );
  child.unref();
  return { hasEnded: () => (child.exitCode ?? child.signalCode) !== null, log: () => `See ${path} on the host.` };
}

async function awaitStart(name: string, isUp: () => unknown, { hasEnded, log }: Launched): Promise<void> {
  await comesTrue(async () => (await isUp()) || hasEnded(), limits.serviceStartMsMax);
  if (!(await isUp())) throw new Failure(`${name} did not start. ${log()}`);
}

async function endProcess(pid: number, name: string): Promise<void> {
  const hasEnded = () => processFile(pid, "cmdline") === "";
  if (!hasEnded()) unlessRefused(() => process.kill(pid, "SIGTERM"));
  if (!(await comesTrue(hasEnded, limits.moveStopMsMax)))
    throw new Failure(`${name} (process ${pid}) has not stopped in ${limits.moveStopMsMax / 1000} s.`);
}

async function comesTrue(holds: () => unknown, patienceMs: number): Promise<boolean> {
  for (const deadline = performance.now() + patienceMs; ; await Bun.sleep(limits.movePollMs)) {
    if (await holds()) return true;
    if (performance.now() > deadline) return false;
  }
}
