// Starts this program again as a child in a session of its own, and takes up its descriptors on the other side.
import { closeSync, openSync } from "node:fs";
import { variablesOf } from "./environment.ts";
import { addon, addonDescriptor, adoptAddon } from "./native/load.ts";
import { selfCommand } from "./self.ts";

/** What the child works from: a socket to its parent, or its job file. */
export const CHILD_FD = 3;
const ADDON_FD = 4;
/** A further file for the child to read, if it was given one. */
export const INPUT_FD = 5;

/** The child gets `fd` as `CHILD_FD`. Its stdout goes nowhere, so that it never holds a reader's pipe open. */
export function spawnSelf(words: readonly string[], fd: number, stderr: number, input?: number): number {
  const nothing = openSync("/dev/null", "r+");
  try {
    return addon().spawn({
      ...selfCommand(...words),
      env: variablesOf(process.env),
      fds: [nothing, nothing, stderr, fd, addonDescriptor(), ...(input === undefined ? [] : [input])],
      isolation: "session",
    });
  } finally {
    closeSync(nothing);
  }
}

/** Starts a child that talks to us over a socket pair. */
export function spawnConnected(words: readonly string[], input?: number): { pid: number; fd: number } {
  const [fd, theirs] = addon().socketPair();
  try {
    return { pid: spawnSelf(words, theirs, 2, input), fd };
  } catch (error) {
    closeSync(fd);
    throw error;
  } finally {
    closeSync(theirs);
  }
}

/** The first thing that such a child does. */
export function becomeChild(): void {
  adoptAddon(ADDON_FD);
  addon().setCloseOnExec(CHILD_FD);
}
