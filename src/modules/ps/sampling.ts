// Measuring over a span of time, and showing the figures as Python's floats.
import { limits } from "../../config/limits.ts";
import { waitWithinLimit } from "../../host/time-limit.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { type Dict, Float } from "../../value/value.ts";

export const intervalArg = arg.number("For how many seconds to measure.");

export function sampleTwice<T>(seconds: number, read: () => T): [before: T, after: T] {
  if (seconds * 1000 > limits.samplingMsMax) {
    throw new ArgumentFailure(`'interval' must be at most ${limits.samplingMsMax / 1000} seconds.`);
  }
  const before = read();
  waitWithinLimit(seconds * 1000, Bun.sleepSync);
  return [before, read()];
}

export const floats = (figures: readonly (readonly [string, number])[]): Dict =>
  new Map(figures.map(([name, figure]) => [name, new Float(figure)]));
