import { afterEach, describe, expect, test } from "bun:test";
import { limits } from "../../src/config/limits.ts";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { define, JinjaFunction } from "../../src/render/jinja/index.ts";
import { failureOf, render } from "./support.ts";

describe("a failure's place", () => {
  test("is the line as written, with an excerpt and the way there", () => {
    const files = {
      "macros.jinja": "{% macro port(site) %}\n  listen {{ site.prot }}\n{% endmacro %}\n",
      "site.conf": "{% from 'macros.jinja' import port %}\n\n{{ port({'port': 80}) }}\n",
    };
    expect(failureOf("one\n{% include 'site.conf' %}", { files }).message.split("\n")).toEqual([
      "macros.jinja:2: 'prot' is undefined: site (a dict) has no such key. Did you mean 'port'?",
      "  1 | {% macro port(site) %}",
      "> 2 |   listen {{ site.prot }}",
      "  3 | {% endmacro %}",
      "  in the macro 'port', called from site.conf:3",
      "  included from main.sls:2",
    ]);
  });

  test.each([
    ["a later line of one expression", "{% set x = {\n  'a': 1,\n  'b': 1 / 0,\n} %}", 3],
    ["an elif", "{% if false %}\n{% elif nope %}\n{% endif %}", 2],
    ["a later turn of a loop", "{% for a, b in ['xy', 'z'] %}\n{{ a }}\n{% endfor %}", 1],
    ["a line after stripped whitespace and comments", "{# a\nb -#}\n\n{%- raw %}\n{% endraw -%}\n{{ nope }}", 6],
    ["a file with a BOM and CRLF", "\ufeffa\r\nb\r\n{{ nope }}\r\n", 3],
    ["the line that called a macro which has returned", "{% macro m() %}\n{% endmacro %}\n{{ m() ~ nope }}", 3],
    ["the tag that is never closed", "a\n{% for x in y %}\n{% if x %}{% endif %}\nb", 2],
    ["the bracket that is never closed", "{% set x =\n[1,\n2", 2],
    ["an unknown filter in code that does not run", "{% macro m() %}\n{{ 1 | nope }}{% endmacro %}", 2],
  ])("can be %s", (_what, text, line) => {
    expect(failureOf(text).place).toEqual({ file: "main.sls", line });
  });

  test("is inside an imported file whose syntax is wrong", () => {
    const { message } = failureOf("\n{% import 'bad.jinja' as bad %}", { files: { "bad.jinja": "\n\n{{ 1 + }}" } });
    expect(message).toStartWith("bad.jinja:3: Expected an expression");
    expect(message).toEndWith("| {{ 1 + }}\n  imported from main.sls:2");
  });

  test("is inside imported YAML, before that was rendered", () => {
    const files = { "map.yaml": "{% for i in range(3) %}\nk{{ i }}: 1\n{% endfor %}\nk1: 2\n" };
    const filters = new Map([["load_yaml", define("text: str", (text) => loadYaml(text, "text"))]]);
    const { place, message } = failureOf("{% import_yaml 'map.yaml' as map %}", { files, filters });
    expect(place).toEqual({ file: "map.yaml", line: 4 });
    expect(message).toEndWith("from main.sls:1");
  });

  test("comes with the line that made an undefined value, when that is another", () => {
    expect(failureOf("{% set a = nope %}\n{{ a }}").problem).toBe(
      "'nope' is undefined. The value comes from main.sls:1.",
    );
  });
});

test.each([
  ["{% set version = 1 %}{{ verison }}", "Did you mean 'version'?"],
  ["{{ pilar }}", "Did you mean 'pillar'?"],
  ["{{ pillar['ngnix'] }}", "pillar (a dict) has no such key. Did you mean 'nginx'?"],
  ["{{ 'a'.starswith('a') }}", "Did you mean 'startswith'?"],
  ["{{ pillar.iteritems() }}", "Use items()."],
  ["{{ [1][3] }}", "has 1 item(s)"],
  ["{{ 1 | defualt }}", "Did you mean 'default'?"],
  ["{{ 1 is definde }}", "Did you mean 'defined'?"],
  ["{% inclde 'a' %}", "Did you mean 'include'?"],
  ["{% for x in 'a' %}{% endfro %}", "Did you mean 'endfor'?"],
  ["{% for x in 'a' %}{{ loop.frist }}{% endfor %}", "Did you mean 'first'?"],
  ["{% macro m(name) %}{% endmacro %}{{ m(nmae=1) }}", "Did you mean 'name'?"],
  ["{% from 'map.jinja' import setings %}{{ setings }}", "map.jinja does not export it. Did you mean 'settings'?"],
  ["{{ 'a' | indent(widht=1) }}", "The filter 'indent': There is no argument 'widht'. Did you mean 'width'?"],
  ["{{ ['a'] | map('replace') | list }}", "The filter 'map': 'old' is required."],
  ["{{ 'port ' + 80 }}", "use '~'"],
  ["{% if {{ pillar }} %}{% endif %}", "without {{ }}"],
  ["{% if true %}\n{% endfor %}", "the 'if' of line 1 needs its 'endif'"],
  ["{{ [1] | select | length }}", "Put '| list' before it."],
])("%j is explained by %j", (text, advice) => {
  const options = { variables: { pillar: { nginx: 1 } }, files: { "map.jinja": "{% set settings = 1 %}" } };
  expect(failureOf(text, options).problem).toContain(advice);
});

describe("limits", () => {
  const usual = { ...limits };
  afterEach(() => Object.assign(limits, usual));

  const repeated = (start, step) =>
    `{% set ns = namespace(v=${start}) %}{% for i in range(99999) %}{% set ns.v = ${step} %}{% endfor %}`;
  const ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";

  test.each([
    ["{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "endless recursion"],
    ["{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", "endless recursion"],
    ["{% include 'main.sls' %}", "endless recursion"],
    ["{% import 'main.sls' as again %}", "endless recursion"],
    ["{% extends 'main.sls' %}", "endless recursion"],
    ["{{ range(10 ** 12) }}", "limit of 100000 items"],
    ["{{ 'ab' * 10 ** 12 }}", "limit of 10000 characters"],
    ["{{ [1] * 10 ** 12 }}", "limit of 200000 items"],
    ["{{ 9 ** (9 ** 9) }}", "bits"],
    ["{{ 1.5 | round(10 ** 9) }}", "bits"],
    ["{{ '%.999999999f' % 1 }}", "bits"],
    ["{{ '%999999999999d' % 1 }}", "characters"],
    ["{{ '{:0999999999999,}'.format(1) }}", "characters"],
    ["{{ 'a' | center(10 ** 12) }}", "characters"],
    ["{{ 'a' | indent(10 ** 12) }}", "characters"],
    ["{{ ('a' * 999).replace('a', 'b' * 999) }}", "characters"],
    ["{{ [1] | batch(10 ** 12, 0) | list }}", "items"],
    ["{% for i in range(99999) %}text{% endfor %}", "characters"],
    ["{% set l = [1] %}{% for x in l %}{% do l.append(x) %}{% endfor %}", "items"],
    [repeated("'a'", "ns.v ~ ns.v"), "characters"],
    [repeated("[1]", "ns.v + ns.v"), "items"],
    [repeated("3", "ns.v * ns.v"), "bits"],
    [`${repeated("[]", "[ns.v, ns.v] if i < 60 else ns.v")}{{ ns.v }}`, "items"],
    ["{% set d = {} %}{% do d.update(d=d) %}{{ d }}", "contains itself"],
    [`{{ ${"(".repeat(5000)}1${")".repeat(5000)} }}`, "limit of 200 levels"],
  ])("end case %#, and name its place", (template, cause) => {
    Object.assign(limits, { templateTextLengthMax: 10_000, templateItemsMax: 200_000 });
    const text = `\n${template}`;
    const { problem, place, message } = failureOf(text, { files: { "main.sls": text } });
    expect(problem).toContain(cause);
    expect(place).toEqual({ file: "main.sls", line: 2 });
    expect(message.length).toBeLessThan(1000);
  });

  test.each([
    ["renderCpuMsMax", 1, "processor time"],
    ["renderMemoryBytesMax", -1, "memory"],
  ])("%s ends a template that hangs, and the next render starts afresh", (name, limit, cause) => {
    limits[name] = limit;
    expect(failureOf(ENDLESS).message).toMatch(new RegExp(`^main.sls:1: .*${cause}`));
    Object.assign(limits, usual);
    expect(render("{{ range(2) | list }}")).toBe("[0, 1]");
  });

  test("end a template that renders itself through a function", () => {
    const globals = new Map([["again", new JinjaFunction("again", () => render("{{ again() }}", { globals }))]]);
    expect(failureOf("{{ again() }}", { globals }).problem).toContain("nested more than 32 deep");
  });
});
