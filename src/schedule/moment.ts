// Times as people write them, such as `Monday 5:00pm` or `2030-01-31 02:30`, and the instants that they stand for.
import { Failure } from "../value/failure.ts";

/** What is left out recurs: with no date and no weekday, it is a time of every day. */
export interface Moment {
  readonly year?: number | undefined;
  readonly month?: number | undefined;
  readonly day?: number | undefined;
  /** Sunday is 0. */
  readonly weekday?: number | undefined;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly zone: string;
}

const DAY_MS = 86_400_000;
/** The longest wait for a 29 February. */
const DAYS_TO_RECUR_MAX = 8 * 366;
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const MONTHS = "january february march april may june july august september october november december".split(" ");

const CLOCK =
  /(?<![\d:])(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?|(?= ?[ap]\.?m))(?: ?([ap])\.?m\.?)?(?: ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?))?(?![\w:])/;

const indexOfName = (names: readonly string[], word: string): number =>
  word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word));

/** Undefined if the words are not a date. No words are every day. */
function dateIn(words: readonly string[]): Pick<Moment, "year" | "month" | "day"> | undefined {
  if (words.length === 0) return {};
  const named = words.findIndex((word) => indexOfName(MONTHS, word) >= 0);
  const digits = words.filter((_, index) => index !== named).map((word) => word.replace(/(?<=\d)(st|nd|rd|th)$/, ""));
  if (!digits.every((word) => /^(\d\d?|\d{4})$/.test(word))) return undefined;
  const [year, ...otherYears] = digits.filter((word) => word.length === 4).map(Number);
  const small = digits.filter((word) => word.length < 4).map(Number);
  // As in Salt, a month in digits comes before its day.
  const [month, day, ...rest] = named < 0 ? small : [indexOfName(MONTHS, words[named] ?? "") + 1, ...small];
  if (month === undefined || day === undefined || rest.length + otherYears.length > 0) return undefined;
  const date = new Date(Date.UTC(year ?? 2000, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? { year, month, day } : undefined;
}

function momentIn(text: string, zone: string): Moment | undefined {
  const lower = text.toLowerCase().replace(/(?<=\d)t(?=\d)/, " ");
  const [clock = "", hours = "0", minutes = "0", seconds = "0", half, offset] = CLOCK.exec(lower) ?? [];
  const words = lower
    .replace(CLOCK, " ")
    .split(/[\s,/-]+/)
    .filter((word) => !["", "at", "on"].includes(word));
  const [weekday, ...otherWeekdays] = words.map((word) => indexOfName(WEEKDAYS, word)).filter((index) => index >= 0);
  const date = dateIn(words.filter((word) => indexOfName(WEEKDAYS, word) < 0));
  if (!date || otherWeekdays.length > 0 || (clock === "" && words.length === 0)) return undefined;
  const [hour, minute, second] = [Number(hours), Number(minutes), Number(seconds)];
  if (hour > (half ? 12 : 23) || minute > 59 || second > 59) return undefined;
  if (offset && !/^([a-z]+|.([01]\d|2[0-3])(:?[0-5]\d)?)$/.test(offset)) return undefined;
  return {
    ...date,
    weekday: date.day === undefined ? weekday : undefined,
    hour: half ? (hour % 12) + (half === "p" ? 12 : 0) : hour,
    minute,
    second,
    zone: offset === undefined ? zone : offset.replace(/^[a-z]+$/, "UTC"),
  };
}

/** `option` names the place of the text, for the complaint. A zone in the text beats `zone`. */
export function parseMoment(option: string, text: string, zone: string): Moment {
  const moment = momentIn(text, zone);
  if (moment) return moment;
  throw new Failure(
    `'${option}' cannot be read as a time: '${text}'. Write it like '5:00pm', 'Monday 17:00' or '2030-01-31 17:00', in quotes.`,
  );
}

const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: "\\d{4}",
  y: "\\d\\d",
  ...Object.fromEntries([..."mdHIMS"].map((code) => [code, "\\d\\d?"])),
  ...Object.fromEntries([..."aAbB"].map((code) => [code, "[a-z]+"])),
  f: "\\d{1,6}",
  p: "[ap]m",
  z: "z|[-+]\\d\\d:?\\d\\d",
  Z: "utc|gmt",
};

/** Reads a date and time by a format of Python's `strptime`. */
export function parseFormatted(option: string, text: string, format: string, zone: string): Moment {
  const codes: string[] = [];
  const pattern = format.replace(/%?./gs, (piece) => {
    if (piece.length === 1 || piece === "%%") return RegExp.escape(piece.slice(-1));
    const code = piece.slice(1);
    if (!DIRECTIVES[code]) throw new Failure(`The format of '${option}' has ${piece}, which is not supported.`);
    codes.push(code);
    return `(${DIRECTIVES[code]})`;
  });
  const match = new RegExp(`^${pattern}$`, "i").exec(text);
  const { Y, y, m, b, B, d, H, I, M, S, p, z, Z } = Object.fromEntries(
    codes.map((code, at) => [code, match?.[at + 1]]),
  );
  const clock = `${H ?? I ?? 0}:${(M ?? "0").padStart(2, "0")}:${(S ?? "0").padStart(2, "0")}${(I && p) ?? ""}`;
  const moment = match && momentIn(`${Y ?? `20${y}`} ${m ?? b ?? B} ${d} ${clock}${z ?? Z ?? ""}`, zone);
  if (moment) return moment;
  throw new Failure(`'${option}' is '${text}', which is not a whole date in the format '${format}'.`);
}

export const isDated = (moment: Moment): boolean => moment.year !== undefined;

export const timeAt = (ms: number, zone: string): Temporal.ZonedDateTime =>
  Temporal.Instant.fromEpochMilliseconds(Math.floor(ms)).toZonedDateTimeISO(zone);

/** Days since 1970 on the zone's calendar. */
function dayAt(ms: number, zone: string): number {
  const { offsetNanoseconds } = timeAt(ms, zone);
  return Math.floor((ms + offsetNanoseconds / 1e6) / DAY_MS);
}

/** A time that the clocks jump over comes as much later as they jump. One that they pass twice is the first. */
const instantOn = (year: number, month: number, day: number, { hour, minute, second, zone }: Moment): number =>
  new Temporal.PlainDateTime(year, month, day, hour, minute, second).toZonedDateTime(zone).epochMilliseconds;

/** The moment's instants from a day on, forwards or backwards. A dated moment has its one, wherever that lies. */
function* instantsFrom(moment: Moment, firstDay: number, step: 1 | -1): Generator<number> {
  if (moment.year !== undefined) return yield instantOn(moment.year, moment.month ?? 1, moment.day ?? 1, moment);
  for (let count = 0; count <= DAYS_TO_RECUR_MAX; count++) {
    const date = new Date((firstDay + count * step) * DAY_MS);
    const [month, day, weekday] = [date.getUTCMonth() + 1, date.getUTCDate(), date.getUTCDay()];
    if ((moment.month ?? month) === month && (moment.day ?? day) === day && (moment.weekday ?? weekday) === weekday)
      yield instantOn(date.getUTCFullYear(), month, day, moment);
  }
}

/** The first instant after `ms`, or infinity. */
export const nextInstant = (moment: Moment, ms: number): number =>
  instantsFrom(moment, dayAt(ms, moment.zone) - 1, 1).find((at) => at > ms) ?? Number.POSITIVE_INFINITY;

/** The instant that the moment means when it is read at `ms`: today's, the coming weekday's, or this year's. */
export function currentInstant(moment: Moment, ms: number): number {
  const today = dayAt(ms, moment.zone);
  const newYear = Date.UTC(new Date(today * DAY_MS).getUTCFullYear(), 0, 1) / DAY_MS;
  return instantsFrom(moment, moment.month === undefined ? today : newYear, 1).next().value;
}

export interface Span {
  readonly start: Moment;
  readonly end: Moment;
}

/** When the span ends, if `ms` is in it. Its last second belongs to it. A span may cross midnight or a weekend. */
export function endOfSpanAt({ start, end }: Span, ms: number): number | undefined {
  const began = instantsFrom(start, dayAt(ms, start.zone), -1).find((at) => at <= ms);
  if (began === undefined) return undefined;
  const ends = nextInstant(end, began) + 1000;
  return ms < ends ? ends : undefined;
}
