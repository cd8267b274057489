// The check that every state with a settled goal must pass.
import { expect } from "bun:test";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { ScratchMinion, StateResult } from "./scratch-minion.ts";

/** The inode and the change time give away even a write that restored what was there. */
function snapshot(path: string): string[] {
  const stat = lstatSync(path, { bigint: true });
  const below = stat.isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => snapshot(join(path, name)))
    : [];
  return [[path, stat.ino, stat.mode, stat.uid, stat.gid, stat.size, stat.mtimeNs, stat.ctimeNs].join(" "), ...below];
}

/**
 * A dry run touches nothing in `work`, the real run makes the changes that it predicted, and a second run makes none.
 * `reported` is for the states whose real run, as in Salt, words its changes differently from the dry one.
 */
export function expectConvergence(scratch: ScratchMinion, state: string, args: object, reported?: object): StateResult {
  const work = scratch.path("work");
  const before = snapshot(work);
  const dry = scratch.state(state, args, true);
  expect(dry).toMatchObject({ result: null });
  expect(dry.changes).not.toEqual({});
  expect(snapshot(work)).toEqual(before);

  const real = scratch.state(state, args);
  expect(real).toMatchObject({ result: true });
  expect<object>(real.changes).toEqual(reported ?? dry.changes);
  const after = snapshot(work);
  expect(after).not.toEqual(before);

  for (const isDry of [true, false]) {
    const { result, changes } = scratch.state(state, args, isDry);
    expect({ result, changes }).toEqual({ result: true, changes: {} });
  }
  expect(snapshot(work)).toEqual(after);
  return real;
}

/** A real run fails, says why, and touches nothing in `work`. */
export function expectRefusal(scratch: ScratchMinion, state: string, args: object, cause: string): void {
  const before = snapshot(scratch.path("work"));
  const { result, changes, comment } = scratch.state(state, args);
  expect({ result, changes, comment }).toEqual({ result: false, changes: {}, comment: expect.stringContaining(cause) });
  expect(snapshot(scratch.path("work"))).toEqual(before);
}
