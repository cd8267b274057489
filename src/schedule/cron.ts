// Cron expressions. Bun reads the five usual fields; as in Salt, a sixth holds seconds.
import { Failure, messageOf } from "../value/failure.ts";

const MINUTE_MS = 60_000;
/** The most by which clocks change for the summer. */
const CHANGE_MS_MAX = 120 * MINUTE_MS;

const nextMinute = (fields: string, ms: number, tz: string): number =>
  Bun.cron.parse(fields, ms, { tz })?.getTime() ?? Number.POSITIVE_INFINITY;

/** Seconds have the range and the syntax of minutes. */
function secondsIn(field: string): number[] {
  const seconds: number[] = [];
  const next = (ms: number) => nextMinute(`${field} * * * *`, ms, "UTC");
  for (let at = next(-1); at < 60 * MINUTE_MS; at = next(at)) seconds.push(at / MINUTE_MS);
  return seconds;
}

const offsetAt = (ms: number, zone: string): number =>
  Temporal.Instant.fromEpochMilliseconds(Math.floor(ms)).toZonedDateTimeISO(zone).offsetNanoseconds;

/** Bun finds a time that the clocks jumped over only when it searches from before the jump. */
function minuteAfter(fields: string, ms: number, zone: string): number {
  const hasJumped = offsetAt(ms - CHANGE_MS_MAX, zone) < offsetAt(ms, zone);
  let at = nextMinute(fields, hasJumped ? ms - CHANGE_MS_MAX : ms, zone);
  while (at <= ms) at = nextMinute(fields, at, zone);
  return Math.min(at, nextMinute(fields, ms, zone));
}

/** Gives the function that finds the first time after an instant. */
export function parseCron(expression: string, zone: string): (afterMs: number) => number {
  const words = expression.trim().replaceAll("?", "*").split(/\s+/);
  const fields = words.slice(0, 5).join(" ");
  let seconds: number[];
  try {
    if (words.length > 6) throw new Failure("it has more than six fields");
    seconds = secondsIn(words[5] ?? "0");
    if (!Number.isFinite(nextMinute(fields, 0, "UTC"))) throw new Failure("there is no such day");
  } catch (error) {
    const reason = messageOf(error).replace(/^Invalid cron expression: /, "");
    throw new Failure(`'cron' cannot be '${expression}': ${reason}.`);
  }
  return (afterMs) => {
    for (let minute = afterMs - MINUTE_MS; ; ) {
      minute = minuteAfter(fields, minute, zone);
      const at = seconds.map((second) => minute + second * 1000).find((each) => each > afterMs);
      if (at !== undefined) return at;
    }
  };
}
