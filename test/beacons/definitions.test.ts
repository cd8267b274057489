// What a definition may say, and what the polling beacons make of their readings.
import { expect, test } from "bun:test";
import { dumpJson } from "../../src/formats/json.ts";
import { define, toValue } from "./support.ts";

test.each([
  ["inotfy", [], "Did you mean 'inotify'"],
  ["mine", [], "Set beacon_module"],
  ["enabled", [{ beacon_module: "status" }], "is taken"],
  ["memusage", { percent: 5 }, "must be a list of mappings"],
  ["memusage", [], "'percent' is required"],
  ["memusage", [{ percent: "lots" }], "a percentage"],
  ["memusage", [{ percent: 5 }, { interval: -1 }], "'interval' must be"],
  ["memusage", [{ percent: 5 }, { enabled: "no" }], "True or False"],
  ["diskusage", [{ "/(": 5 }], "/(: "],
  ["diskusage", [{ interval: 5 }], "names no mount point"],
  ["load", [{ averages: { "2m": [0, 1] } }], "2m: The periods are"],
  ["load", [{ averages: { "1m": [2, 1] } }], "the lower first"],
  ["ps", [{ processes: { a: "up" } }], "one of running, stopped"],
  ["service", [{ services: { a: { onchange: true } } }], "a: There is no option 'onchange'"],
  ["status", [{ nothing: ["all"] }], "no function status.nothing"],
  ["inotify", [{ files: { "etc/f": {} } }], "an absolute path"],
  ["inotify", [{ files: { "/f": { mask: ["modfy"] } } }], "Did you mean 'modify'"],
  ["inotify", [{ files: { "/f": { mask: ["oneshot"] } } }], "not supported"],
  ["inotify", [{ files: { "/f": { exclude: [{ "(": { regex: true } }] } } }], "/f: (: "],
])("%s %j is refused", (name, definition, reason) => {
  expect(() => define(name, definition)).toThrow(reason);
});

/** The data of each poll's events, with one reading a second. */
function polled(name, definition, readings) {
  const { poll } = define(name, definition).source;
  return readings.map((reading, second) => {
    const probe = { call: () => toValue(reading), read: () => reading, nowMs: () => second * 1000 };
    return poll(probe).map(({ data }) => JSON.parse(dumpJson(data)));
  });
}

const fired = (...given) =>
  polled(...given)
    .map((events) => events.length)
    .join("");

test.each([
  [{}, "111111"],
  [{ onchangeonly: true }, "101001"],
  [{ onchangeonly: true, emitatstartup: false }, "001001"],
  [{ onchangeonly: true, delay: 2 }, "000010"],
])("service with %j fires at %s", (options, expected) => {
  expect(fired("service", [{ services: { web: options } }], [true, true, false, false, false, true])).toBe(expected);
});

test("a stopped service says whether it left its file", () => {
  expect(polled("service", [{ services: { web: { uncleanshutdown: "/run/web.pid" } } }], [true, false])).toEqual([
    [{ web: { running: true }, service_name: "web" }],
    [{ web: { running: false, uncleanshutdown: false }, service_name: "web" }],
  ]);
});

test.each([
  [{}, "110111"],
  [{ onchangeonly: true }, "100110"],
  [{ onchangeonly: true, emitatstartup: false }, "000110"],
])("load with %j fires at %s", (options, expected) => {
  const loads = [3, 3, 2, 3, 0.5, 0.5].map((load) => [9, load, 9]);
  expect(fired("load", [{ averages: { "5m": [1, 2] } }, options], loads)).toBe(expected);
});

test("a share fires from its threshold up", () => {
  const shares = [62.9, 63, 80].map((percent) => ({ percent }));
  expect(fired("memusage", [{ percent: "63%" }], shares)).toBe("011");
  expect(polled("diskusage", [{ "/": 70 }], shares)).toEqual([[], [], [{ diskusage: 80, mount: "/" }]]);
});

test("ps does not take a zombie for a running process", () => {
  const tables = ["S", "Z"].map((state) => [{ name: "a", state }]);
  expect(polled("ps", [{ processes: { a: "stopped", b: "running" } }], tables)).toEqual([[], [{ a: "Stopped" }]]);
});

test("status picks keys and positions", () => {
  expect(polled("status", [{ w: ["a", 0] }], [{ a: 1, b: 2 }, ["x", "y"], "text"]).flat()).toEqual([
    { data: { w: { a: 1, 0: null } } },
    { data: { w: { a: null, 0: "x" } } },
    { data: { w: "text" } },
  ]);
});
