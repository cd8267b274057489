// The date filters.
import { strftime as formatTime } from "../../../formats/strftime.ts";
import { Failure } from "../../../value/failure.ts";
import { numberOf, type Value } from "../../../value/value.ts";
import { define, textOf } from "../../jinja/index.ts";

export const strftime = define("date = None, format: str = '%Y-%m-%d'", (date, format) => {
  const seconds = epochSeconds(date);
  const year = new Date(seconds * 1000).getFullYear();
  if (year >= 1 && year <= 9999) return formatTime(format, seconds);
  throw new Failure("This is not a date. Give None for now, seconds since 1970, or text such as '2024-12-25 18:30'.");
});

export { strftime as date_format };

const WRITTEN_DATE =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?)? ?(Z|[-+]\d\d:?\d\d)?$/;
const DAYS_FROM_TODAY = new Map([
  ["yesterday", -1],
  ["today", 0],
  ["tomorrow", 1],
]);

/** NaN for what is not a time. */
function epochSeconds(date: Value): number {
  const number = numberOf(date);
  if (number !== undefined) return Number(number);
  const text = date === null ? "now" : textOf(date).trim();
  const now = new Date();
  if (text === "now") return now.getTime() / 1000;
  const days = DAYS_FROM_TODAY.get(text);
  if (days !== undefined) return new Date(now.getFullYear(), now.getMonth(), now.getDate() + days).getTime() / 1000;
  const [, year, month, day, hour, minute, second = "0", zone = ""] = WRITTEN_DATE.exec(text) ?? [];
  if (year === undefined) return /^-?\d+\.?\d*$/.test(text) ? Number(text) : Number.NaN;
  const two = (digits = "0") => digits.padStart(2, "0");
  return Date.parse(`${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}${zone}`) / 1000 + Number(second);
}
