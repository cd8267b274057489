// Ends the running command if this process dies first, by whatever signal. A blocked thread can run no handler.
import { closeSync, readSync, writeSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { addon } from "./native/load.ts";

/**
 * The guard sleeps on a pipe that only our death closes. It then looks in a second pipe, which holds the number of a
 * process group for as long as that group runs. So a command costs one write and one read, and wakes nobody.
 */
const GUARD_SCRIPT = `read -r _; read -r group <&3 || exit 0
kill -s TERM -- "-$group" && sleep "$0" && kill -s KILL -- "-$group"`;

let notes: { readonly readEnd: number; readonly writeEnd: number } | undefined;
const discarded = Buffer.alloc(16);

/** Call it before starting a command, so that `guardGroup` can follow the start at once. */
export function startGuard(nullDevice: number): void {
  if (notes) return;
  const native = addon();
  const [lifeline, lifelineWriteEnd] = native.pipe();
  const [readEnd, writeEnd] = native.pipe();
  const pid = native.spawn({
    path: "/bin/sh",
    argv: ["saltbox-guard", "-c", GUARD_SCRIPT, String(limits.commandStopMsMax / 1000)],
    env: ["PATH=/usr/bin:/bin"],
    fds: [lifeline, nullDevice, nullDevice, readEnd],
    isolation: "session",
    cwd: "/",
  });
  closeSync(lifeline);
  notes = { readEnd, writeEnd };
  // In a container, there may be no init to collect the guard after us.
  process.once("exit", () => {
    for (const fd of [writeEnd, lifelineWriteEnd]) closeSync(fd);
    const deadline = performance.now() + limits.commandLingerMsMax;
    while (!native.reap(pid) && performance.now() < deadline) Bun.sleepSync(1);
  });
}

export function guardGroup(group: number): void {
  if (notes) writeSync(notes.writeEnd, `${group}\n`);
}

export function releaseGroup(): void {
  if (notes) readSync(notes.readEnd, discarded);
}
