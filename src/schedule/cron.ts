// Cron expressions. Bun reads the five usual fields; as in Salt, a sixth holds seconds.
import { Failure, messageOf } from "../value/failure.ts";
import { timeAt } from "./moment.ts";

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

const offsetAt = (ms: number, zone: string): number => timeAt(ms, zone).offsetNanoseconds;

/** Bun finds a time that the clocks jumped over only when it searches from before the jump. */
function minuteAfter(fields: string, ms: number, zone: string): number {
  const hasJumped = offsetAt(ms - CHANGE_MS_MAX, zone) < offsetAt(ms, zone);
  let at = nextMinute(fields, hasJumped ? ms - CHANGE_MS_MAX : ms, zone);
  while (at <= ms) at = nextMinute(fields, at, zone);
  return Math.min(at, nextMinute(fields, ms, zone));
}

type DayTest = (date: Temporal.ZonedDateTime) => boolean;

/** Bun has no `L`, `L5` or `5#2`. They become plain fields, and a test that picks among the days which those allow. */
function widened(words: readonly string[]): { fields: string; isDay?: DayTest } {
  const [minute, hour, day = "", month, weekday = ""] = words;
  const nth = /^(\w+)#([1-5])$/.exec(weekday);
  const last = /^L(\d)$|^(\d)L$/i.exec(weekday);
  const isLastDay = /^L$/i.test(day);
  if (!nth && !last && !isLastDay) return { fields: words.slice(0, 5).join(" ") };
  if ((isLastDay ? weekday : day) !== "*") throw new Failure("with L or #, the other field for the day must be *");
  const fieldsOf = (days: string, weekdays = "*") => [minute, hour, days, month, weekdays].join(" ");
  if (nth) return { fields: fieldsOf("*", nth[1]), isDay: (date) => Math.ceil(date.day / 7) === Number(nth[2]) };
  if (last) return { fields: fieldsOf("*", last[1] ?? last[2]), isDay: (date) => date.day + 7 > date.daysInMonth };
  return { fields: fieldsOf("28-31"), isDay: (date) => date.day === date.daysInMonth };
}

/** Gives the function that finds the first time after an instant. */
export function parseCron(expression: string, zone: string): (afterMs: number) => number {
  const words = expression.trim().replaceAll("?", "*").split(/\s+/);
  let seconds: number[];
  let fields: string;
  let isDay: DayTest | undefined;
  try {
    ({ fields, isDay } = widened(words));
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
      if (!Number.isFinite(minute)) return minute;
      if (isDay && !isDay(timeAt(minute, zone))) {
        minute = timeAt(minute, zone).add({ days: 1 }).startOfDay().epochMilliseconds - 1;
        continue;
      }
      const at = seconds.map((second) => minute + second * 1000).find((each) => each > afterMs);
      if (at !== undefined) return at;
    }
  };
}
