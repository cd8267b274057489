// Ends the running command if this process dies first, by whatever signal. A blocked thread can run no handler.
import { closeSync, readSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { addon } from "./native/load.ts";
import { POLL_READABLE } from "./run-streams.ts";
import { unlessRefused } from "./system-file.ts";

/**
 * The guard sleeps on a pipe that only our death closes. It then looks in a second pipe, which holds the number of a
 * process group for as long as that group runs. So a command costs one write and one read, and wakes nobody.
 * The child writes its number itself, while its copy of the first pipe keeps the guard asleep, so no moment is missed.
 */
const GUARD_SCRIPT = `read -r _; read -r group <&3 || exit 0
kill -s TERM -- "-$group" && sleep "$0" && kill -s KILL -- "-$group"`;

export interface Guard extends Disposable {
  /** For `spawn`. */
  readonly announceFd: number;
}

let guard: Guard | undefined;

/** Guards one command, until the end of the `using` scope. */
export function guardCommand(nullDevice: number): Guard {
  guard ??= startGuard(nullDevice);
  return guard;
}

function startGuard(nullDevice: number): Guard {
  const native = addon();
  const [lifeline, lifelineWriteEnd] = native.pipe();
  const [notes, announceFd] = native.pipe();
  // A command that failed to start may have left no note.
  native.setNonblocking(notes);
  const pid = native.spawn({
    path: "/bin/sh",
    argv: ["saltbox-guard", "-c", GUARD_SCRIPT, String(limits.commandStopMsMax / 1000)],
    env: ["PATH=/usr/bin:/bin"],
    fds: [lifeline, nullDevice, nullDevice, notes],
    isolation: "session",
    cwd: "/",
  });
  closeSync(lifeline);
  // In a container, there may be no init to collect the guard after us.
  process.once("exit", () => {
    for (const fd of [announceFd, lifelineWriteEnd]) closeSync(fd);
    const deadline = performance.now() + limits.commandLingerMsMax;
    const pidfd = native.openPidfd(pid);
    if (pidfd !== undefined) native.poll([pidfd], [POLL_READABLE], limits.commandLingerMsMax);
    while (!native.reap(pid) && performance.now() < deadline) Bun.sleepSync(1);
  });
  const discarded = Buffer.alloc(16);
  return { announceFd, [Symbol.dispose]: () => unlessRefused(() => readSync(notes, discarded)) };
}
