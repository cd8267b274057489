// What the outputters do beyond Salt's: safe terminals, valid JSON, odd data and the fleet summary.
import { describe, expect, test } from "bun:test";
import { formatOutput } from "../../src/cli/output/index.ts";
import { RunSummary } from "../../src/cli/output/summary.ts";
import { limits } from "../../src/config/limits.ts";
import { type Dict, dict, Float, Tuple, type Value } from "../../src/value/value.ts";
import { randomValue, seededRandom } from "../support/random.ts";
import { anyValue, awkwardText, byHost, stateReturn, stateSettings, styleFor } from "./samples.ts";

const OUTPUTTERS = [
  "nested",
  "highstate",
  "json",
  "yaml",
  "txt",
  "raw",
  "pprint",
  "newline_values_only",
  "key",
  "no_return",
];

const controlsIn = (text: string) => text.match(/(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu);

function run(...states: [id: string, result: boolean | null, changes?: Dict, comment?: string][]): Dict {
  return new Map(
    states.map(([id, result, changes = dict(), comment = ""], index) => [
      `cmd_|-${id}_|-${id}_|-run`,
      dict({ result, changes, comment, __run_num__: index }),
    ]),
  );
}

describe("on a terminal", () => {
  test.each(OUTPUTTERS)("%s lets no control character through", (outputter) => {
    const random = seededRandom(2);
    for (let round = 0; round < 60; round++) {
      const style = styleFor({ ...stateSettings(random), strip_colors: random.chance(0.5) }, true);
      const hosts = byHost(random, () => (random.chance(0.5) ? stateReturn(random) : anyValue(random)));
      const data = random.pick([hosts, hosts, dict({ minions: hosts }), awkwardText(random)]);
      expect(controlsIn(formatOutput(data, style, { outputter }))).toBeNull();
    }
  });

  test("a control character is shown, unless the text is to be as Salt gives it", () => {
    const data = dict({ "web\x1b1": "a\x07b\x1b[2J" });
    expect(formatOutput(data, styleFor({}, true))).toBe("web\\x1b1:\n    a\\x07b?[2J");
    expect(formatOutput(data, styleFor())).toBe("web\x1b1:\n    a\x07b?[2J");
  });

  test("JSON still reads back as the same text", () => {
    const text = formatOutput("\x7f\x9b\x1b", styleFor({ output: "json" }, true));
    expect(JSON.parse(text)).toBe("\x7f\x9b\x1b");
  });
});

describe("JSON", () => {
  const json = (data: Value) => JSON.parse(Buffer.from(formatOutput(data, styleFor({ output: "json" }))).toString());

  test("is valid for any value", () => {
    const random = seededRandom(3);
    for (let round = 0; round < 300; round++) expect(json(dict({ web1: randomValue(random) }))).toHaveProperty("web1");
  });

  test("gives as text what it has no form for", () => {
    const data = new Map<Value, Value>([
      [new Tuple([1, "a"]), [new Float(Number.NaN), new Float(-Infinity)]],
      [Uint8Array.of(1), Uint8Array.of(255)],
    ]);
    expect(json(data)).toEqual({ "(1, 'a')": ["nan", "-inf"], "b'\\x01'": "b'\\xff'" });
  });
});

test("nested prints bytes that are not text", () => {
  expect(formatOutput(dict({ web1: Uint8Array.of(255) }), styleFor())).toBe("web1:\n    b'\\xff'");
});

describe("highstate", () => {
  const highstate = (data: Value) => formatOutput(data, styleFor(), { outputter: "highstate" });

  test.each<[Value]>([[dict({ os: "Debian" })], [dict({ a: dict({ result: true }) })], [null], [new Float(1.5)]])(
    "leaves what is no state run to nested",
    (value) => expect(highstate(dict({ web1: value }))).toBe(formatOutput(dict({ web1: value }), styleFor())),
  );

  test.each(["data", "return"])("prints a host called %s", (host) => {
    expect(highstate(new Map([[host, run(["a", true])]]))).toContain(`Summary for ${host}`);
  });

  test("keeps the function of a state whose name holds the separator", () => {
    const states = dict({ "cmd_|-id_|-a_|-b_|-run": dict({ result: true }) });
    expect(highstate(dict({ web1: states }))).toContain("Function: cmd.run\n        Name: a_|-b\n");
  });

  test("when chosen by the user, does not take a function's list for errors", () => {
    const style = styleFor({ output: "highstate" });
    expect(formatOutput(dict({ web1: ["a"] }), style, { outputter: "nested" })).toBe("web1:\n    - a");
  });
});

describe("the summary of a fleet run", () => {
  test("groups hosts that changed and failed alike, worst first", () => {
    const summary = new RunSummary();
    for (const [pid, host] of ["web2", "web1"].entries())
      summary.add(host, run(["a", true, dict({ pid })], ["b", true]));
    summary.add("db1", run(["a", true]));
    summary.add("web3", run(["a", true, dict({ pid: 9 })], ["b", false, dict(), "Disk full\nat 12:00"]));
    summary.add("web4", run(["a", null]));
    summary.add("web5", ["No SLS 'web'"]);
    summary.addMissing("web6", "offline");
    expect(summary.format(styleFor())).toBe(`Summary of 7 hosts in 6 groups

1 host: web6
    no return     offline

1 host: web5
    error         No SLS 'web'

1 host: web3
    failed        cmd.run b: Disk full
    changed       cmd.run a

1 host: web4
    would change  cmd.run a

2 hosts: web1, web2
    changed       cmd.run a

1 host: db1
    no changes`);
  });

  test("lists a bounded part, but tells hosts apart by all of it", () => {
    const summary = new RunSummary();
    const pending = (count: number) => run(...Array.from({ length: count }, (_, n): [string, null] => [`s${n}`, null]));
    for (let n = 0; n < limits.summaryHostsMax + 2; n++) summary.add(`web${n}`, pending(limits.summaryLinesMax + 3));
    summary.add("db1", pending(limits.summaryLinesMax + 4));
    expect(summary.format(styleFor()).match(/and \d+ more/g)).toEqual(["and 2 more", "and 3 more", "and 4 more"]);
  });

  test("lets no control character through to a terminal", () => {
    const random = seededRandom(4);
    const summary = new RunSummary();
    for (let round = 0; round < 30; round++) summary.add(awkwardText(random), stateReturn(random));
    expect(controlsIn(summary.format(styleFor({}, true)))).toBeNull();
  });
});
