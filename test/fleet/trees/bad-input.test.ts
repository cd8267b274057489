// Templates and YAML that would never end, or that try to be code, while the daemons keep answering.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { Fleet, until } from "../../support/fleet.ts";
import { byId, onWeb1 } from "./support.ts";

let fleet: Fleet;
beforeAll(async () => {
  const minion = { render_timeout: 2, grains: { sum: "{{ 7*7 }}" } };
  fleet = await Fleet.start({
    files: { "pillar/top.sls": "base: {'*': [data]}" },
    master: { render_timeout: 2 },
    minion,
  });
});
afterAll(() => fleet[Symbol.asyncDispose]());

const aliases = Array.from({ length: 30 }, (_, n) => `&a${n + 1} [*a${n}, *a${n}, *a${n}]`);
const BAD_LINES = [
  ["endless recursion", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", /limit of 256/],
  ["a huge range", "{{ range(10 ** 12) | list }}", /100,?000/],
  ["an alias explosion", `b: [&a0 x, ${aliases.join(", ")}]`, /alias/],
  ["a Python tag", "b: !!python/object/apply:os.getpid []", /tag/],
  ["an endless loop", "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", /limit of 2 s/],
  ["a command that hangs", "{{ salt['cmd.run']('sleep 600') }}", /limit of 2 s/],
  [
    "a regex that hangs",
    String.raw`{{ ('a' * 9000) | regex_search('(a*)(a*)(a*)\\1\\2\\3\\d') }}`,
    /limit (of 2 s|on back)/,
  ],
];
// Only the built executable's engine says when it gives up.
const EXPONENTIAL = String.raw`{{ ('a' * 40) | regex_search('(a+)+\\1\\d') }}`;
if (process.env.SALTBOX_BIN) BAD_LINES.push(["an exponential regex", EXPONENTIAL, /limit on backtracking/]);

describe.each(BAD_LINES)("%s", (_, line, cause) => {
  test("ends with its place named, in an SLS and in the pillar", async () => {
    const mark = fleet.master.process.stderr.length;
    const errorOf = async (pillar) => {
      fleet.scratch.write("pillar/data.sls", pillar);
      const [{ status, value }, ping] = await Promise.all([
        onWeb1(fleet, "state.apply", "bad"),
        onWeb1(fleet, "test.ping"),
      ]);
      expect([status, ping.value]).toEqual([1, true]);
      return value.join("\n");
    };
    const text = `a: test.nop\n${line}\n`;
    fleet.scratch.write("salt/bad.sls", text);
    expect(await errorOf("")).toMatch(new RegExp(`^bad.sls:2: .*${cause.source}`));
    expect(await errorOf(text)).toMatch(/data.sls:2|data.*line 2/);
    await until("the master's log", () => cause.test(fleet.master.process.stderr.slice(mark)));
  });
});

test("data stays data", async () => {
  fleet.scratch.write("pillar/data.sls", "again: {{ grains.sum | json }}\n__proto__: {polluted: 1}");
  const seen = "[grains.sum, pillar.again, ''.constructor is defined, {}.polluted is defined, merged]";
  fleet.scratch.write(
    "salt/data.sls",
    `{% set merged = salt['slsutil.merge']({}, pillar).keys() | list %}\nseen: {test.nop: [name: {{ ${seen} | json | json }}]}`,
  );
  const { name } = byId((await onWeb1(fleet, "state.apply", "data")).value).seen;
  expect(JSON.parse(name)).toEqual(["{{ 7*7 }}", "{{ 7*7 }}", false, false, ["again", "__proto__"]]);
});
