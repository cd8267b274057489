// Reading times and definitions.
import { expect, test } from "bun:test";
import { checkDefinition } from "../../src/schedule/definition.ts";
import { nextInstant, parseMoment } from "../../src/schedule/moment.ts";
import { Failure } from "../../src/value/failure.ts";
import { seededRandom } from "../support/random.ts";
import { asValue, iso } from "./support.ts";

const MONDAY = Date.parse("2030-01-07T00:00:01Z");
const next = (text) => nextInstant(parseMoment("when", text, "UTC"), MONDAY);
const check = (options) =>
  checkDefinition("job", asValue({ function: "a.b", ...options }), {
    defaults: new Map(),
    whens: new Map(),
    returners: ["syslog"],
  });

test.each([
  ["5:00pm", "2030-01-07T17:00:00Z"],
  ["12 AM", "2030-01-08T00:00:00Z"],
  ["12:15 p.m.", "2030-01-07T12:15:00Z"],
  ["Thurs at 3:00:09", "2030-01-10T03:00:09Z"],
  ["Sunday", "2030-01-13T00:00:00Z"],
  ["2030-02-01T10:00:00.5+05:30", "2030-02-01T04:30:00Z"],
  ["2030/2/1 10:00 -0800", "2030-02-01T18:00:00Z"],
  ["11/29/2030 4:00pm", "2030-11-29T16:00:00Z"],
  ["Fri, 1st March 2030 9am", "2030-03-01T09:00:00Z"],
  ["Feb 29 1:00", "2032-02-29T01:00:00Z"],
])("%s is next at %s", (text, expected) => expect(iso(next(text))).toBe(expected));

test("any instant reads back, and any text is a time or a refusal", () => {
  const random = seededRandom(7);
  const pieces = "1 12 31 2030 : :00 - / T pm z + Mon feb 99 ,".split(" ").concat(" ");
  for (let round = 0; round < 2000; round++) {
    const at = MONDAY + Math.ceil(random.next() * 1e9) * 1000;
    for (const text of [iso(at), new Date(at).toUTCString()]) expect(next(text)).toBe(at);
    const noise = Array.from({ length: 1 + (round % 6) }, () => pieces[Math.floor(random.next() * pieces.length)]);
    try {
      expect(next(noise.join(""))).toBeGreaterThan(MONDAY);
    } catch (error) {
      expect(error).toBeInstanceOf(Failure);
    }
  }
});

test.each([
  [{ seconds: 5, cron: "* * * * *" }, "'seconds' and 'cron' cannot be used together"],
  [{ when: "5pm", once: "2030-01-01" }, "'when' and 'once'"],
  [{ seconds: 0 }, "from a second to a century"],
  [{ hours: "two" }, "'hours' must be a number"],
  [{ cron: "61 * * * *" }, "'cron' cannot be '61 * * * *': value out of range"],
  [{ cron: "0 0 30 2 *" }, "no such day"],
  [{ when: "25:00" }, "cannot be read as a time"],
  [{ when: "2030-02-30" }, "cannot be read as a time"],
  [{ when: 1020 }, "in quotes"],
  [{ once: "5pm" }, "needs a whole date"],
  [{ once: "2030-01-01", once_fmt: "%d.%m.%Y" }, "in the format"],
  [{ hours: 1, timezone: "Mars/Olympus" }, "'timezone' cannot be"],
  [{ hours: 1, splay: { start: 9, end: 1 } }, "'splay' must be"],
  [{ hours: 1, range: { start: "9am" } }, "In 'range': 'end' is required"],
  [{ hours: 1, skip_during_range: { start: "2030-01-02", end: "2030-01-01" } }, "'end' must be after 'start'"],
  [{ hours: 1, maxrunning: 0 }, "'maxrunning' must be"],
  [{ hours: 1, args: ["x".repeat(50_000)] }, "the limit is"],
  [{ hours: 1, function: "ping" }, "'function' must be a name"],
])("a bad definition is refused with its reason (%#)", (options, reason) =>
  expect(() => check(options)).toThrow(reason),
);

test("a run's call has the arguments, the metadata and each returner once", () => {
  const options = { args: [1], kwargs: { a: 2 }, metadata: { b: 3 }, returner: ["x", "syslog"], return_config: "alt" };
  const call = { arg: [1, { __kwarg__: true, a: 2 }], schedule: "job", metadata: { b: 3 }, ret: "x,syslog" };
  expect(check(options).call).toEqual(asValue({ ...call, ret_config: "alt" }));
});
