// Formats a local time as Python's `strftime` does with glibc, in English.

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAY_MS = 86_400_000;

/** A number comes with the width and the fill that it has by default. */
type Field = string | readonly [value: number, width: number, fill?: " "];

const calendarDay = (date: Date): number => Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / DAY_MS;
const daysIntoYear = (date: Date): number => calendarDay(date) - Date.UTC(date.getFullYear(), 0, 1) / DAY_MS;
const daysSinceMonday = (date: Date): number => (date.getDay() + 6) % 7;
const hourOfTwelve = (date: Date): number => date.getHours() % 12 || 12;
const weekNumber = (date: Date, daysIntoWeek: number): number =>
  Math.floor((daysIntoYear(date) + 7 - daysIntoWeek) / 7);

/** An ISO week belongs to the year of its Thursday. */
const thursdayOf = (date: Date): Date =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + 3 - daysSinceMonday(date), 12);

const FIELDS: Readonly<Record<string, (date: Date, epochSeconds: number) => Field>> = {
  A: (date) => DAYS[date.getDay()] ?? "",
  a: (date) => DAYS[date.getDay()]?.slice(0, 3) ?? "",
  B: (date) => MONTHS[date.getMonth()] ?? "",
  b: (date) => MONTHS[date.getMonth()]?.slice(0, 3) ?? "",
  C: (date) => [Math.floor(date.getFullYear() / 100), 2],
  d: (date) => [date.getDate(), 2],
  e: (date) => [date.getDate(), 2, " "],
  f: (_, seconds) => [Math.min(Math.round((seconds - Math.floor(seconds)) * 1e6), 999_999), 6],
  G: (date) => [thursdayOf(date).getFullYear(), 1],
  g: (date) => [thursdayOf(date).getFullYear() % 100, 2],
  H: (date) => [date.getHours(), 2],
  I: (date) => [hourOfTwelve(date), 2],
  j: (date) => [daysIntoYear(date) + 1, 3],
  k: (date) => [date.getHours(), 2, " "],
  l: (date) => [hourOfTwelve(date), 2, " "],
  M: (date) => [date.getMinutes(), 2],
  m: (date) => [date.getMonth() + 1, 2],
  n: () => "\n",
  P: (date) => (date.getHours() < 12 ? "am" : "pm"),
  p: (date) => (date.getHours() < 12 ? "AM" : "PM"),
  S: (date) => [date.getSeconds(), 2],
  s: (_, seconds) => [Math.floor(seconds), 1, " "],
  t: () => "\t",
  U: (date) => [weekNumber(date, date.getDay()), 2],
  u: (date) => [daysSinceMonday(date) + 1, 1],
  V: (date) => [Math.floor(daysIntoYear(thursdayOf(date)) / 7) + 1, 2],
  W: (date) => [weekNumber(date, daysSinceMonday(date)), 2],
  w: (date) => [date.getDay(), 1],
  Y: (date) => [date.getFullYear(), 1],
  y: (date) => [date.getFullYear() % 100, 2],
  // Salt's times carry no zone.
  Z: () => "",
  z: () => "",
  "%": () => "%",
};

const SHORTHANDS: Readonly<Record<string, string>> = {
  c: "%a %b %e %T %Y",
  D: "%m/%d/%y",
  F: "%Y-%m-%d",
  h: "%b",
  R: "%H:%M",
  r: "%I:%M:%S %p",
  T: "%H:%M:%S",
  X: "%T",
  x: "%D",
};

/** An unknown directive is left as it is. */
export function strftime(format: string, epochSeconds: number): string {
  const date = new Date(Math.floor(epochSeconds) * 1000);
  return format.replace(/%([-_0^]*)(\d{0,3})[EO]?([a-zA-Z%])/g, (whole, flags: string, width: string, code: string) => {
    const shorthand = SHORTHANDS[code];
    const field = shorthand === undefined ? FIELDS[code]?.(date, epochSeconds) : strftime(shorthand, epochSeconds);
    if (field === undefined) return whole;
    const [value, usualWidth, usualFill = "0"] = typeof field === "string" ? [field, 0, " "] : field;
    const style = flags.replaceAll("^", "").at(-1);
    const fill = style === undefined ? usualFill : style === "0" ? "0" : " ";
    const text = String(value).padStart(Math.max(Number(width), style === "-" ? 0 : usualWidth), fill);
    return flags.includes("^") ? text.toUpperCase() : text;
  });
}
