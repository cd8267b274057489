// Reading the host's clock, in its own zone or at an offset from UTC.
import { defineFunction } from "../../declare/function.ts";
import { strftime } from "../../formats/strftime.ts";
import { arg } from "../../value/arg.ts";
import type { Value } from "../../value/value.ts";

function toMinutes(value: Value): number | undefined {
  const parts = typeof value === "string" ? /^([+-]?)(\d\d)(\d\d)$/.exec(value) : null;
  return parts ? (parts[1] === "-" ? -1 : 1) * (Number(parts[2]) * 60 + Number(parts[3])) : undefined;
}

const utc_offset = arg
  .custom("The offset from UTC; by default, the host's.", "quoted text such as '+0530'", toMinutes)
  .optional();

/** The moment at which the local clock shows what one at this offset shows now. */
const shiftedNow = (minutes: number): number =>
  Date.parse(new Date(Date.now() + minutes * 60_000).toISOString().replace("Z", ""));

const reading = (doc: string, format: string) =>
  defineFunction({
    doc,
    example: `"'+0530'"`,
    args: { utc_offset },
    run: (args) => strftime(format, (args.utc_offset === undefined ? Date.now() : shiftedNow(args.utc_offset)) / 1000),
  });

export const get_system_time = reading("The time, such as 09:30:00 PM.", "%r");
export const get_system_date = reading("The date, such as Tue 05/12/2026.", "%a %m/%d/%Y");
export const get_system_date_time = reading("The date and time, such as 2026-05-12 21:30:00.", "%F %T");
