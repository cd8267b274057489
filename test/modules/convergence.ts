// The check that every state with a settled goal must pass.
import { expect } from "bun:test";
import type { StateResult } from "./scratch-minion.ts";

/** A `ScratchMinion` or a `ThrowawayRoot`. */
interface Host {
  state(name: string, args: object, test?: boolean): StateResult;
  /** Differs after any write that a state could make. */
  snapshot(): unknown;
}

interface Expectations {
  /** For the states whose real run, as in Salt, words its changes differently from the dry one. */
  readonly reported?: object;
  /** Reads what the state changes outside files: a running service, a table in a database, a firewall's rules. */
  readonly observe?: () => unknown;
}

/** A dry run touches nothing, the real run makes the changes that it predicted, and a second run makes none. */
export function expectConvergence(host: Host, state: string, args: object, { reported, observe }: Expectations = {}) {
  const snapshot = () => [observe?.(), host.snapshot()];
  const before = snapshot();
  const dry = host.state(state, args, true);
  expect(dry).toMatchObject({ result: null });
  if (!reported) expect(dry.changes).not.toEqual({});
  expect(snapshot()).toEqual(before);

  const real = host.state(state, args);
  expect(real).toMatchObject({ result: true });
  expect<object>(real.changes).toEqual(reported ?? dry.changes);
  const after = snapshot();
  expect(after).not.toEqual(before);

  for (const isDry of [true, false]) {
    expect(host.state(state, args, isDry)).toSatisfy(
      ({ result, changes }) => result === true && Bun.deepEquals(changes, {}),
    );
  }
  expect(snapshot()).toEqual(after);
  return real;
}

/** A real run fails, says why, and touches nothing. */
export function expectRefusal(host: Host, state: string, args: object, cause: string): void {
  const before = host.snapshot();
  const { result, changes, comment } = host.state(state, args);
  expect({ result, changes, comment }).toEqual({ result: false, changes: {}, comment: expect.stringContaining(cause) });
  expect(host.snapshot()).toEqual(before);
}
