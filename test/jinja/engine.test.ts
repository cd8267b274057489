import { describe, expect, test } from "bun:test";
import { define, JinjaFunction, JinjaObject, Markup, toPlain } from "../../src/render/jinja/index.ts";
import { repr } from "../../src/value/repr.ts";
import { failureOf, render, rendered } from "./support.ts";

test.each([
  ["{{ 4 / 2 }} {{ 7 // -2 }} {{ 2 ** 64 }} {{ none }} {{ (1,) }}", "2.0 -4 18446744073709551616 None (1,)"],
  ["{{ 'é🙂b'[1] }} {{ 'é🙂b'[::-1] }} {{ 'é🙂b'.find('b') }}", "🙂 b🙂é 2"],
  ["{{ '%05.1f|%-3s|' % (2.25, 'a') }} {{ '{:>+9,d}'.format(1234) }}", "002.2|a  |    +1,234"],
  ["{{ {2: 'a', 1: 'b', 2.0: 'c'} }}", "{2: 'c', 1: 'b'}"],
  ["{% set d = dict(a=1, b=2, c=3) %}{% do d.move_to_end('a'), d.move_to_end('c', false) %}{{ d | join }}", "cba"],
  ["{% set x = 1 %}{% for i in 'ab' %}{% set x = x + 1 %}{{ x }}{% endfor %}{{ x }}", "221"],
  ["{% for i in range(5) if i is odd %}{{ i }}{{ ',' if not loop.last }}{% endfor %}", "1,3"],
  ["{% macro m(a, b=2) %}{{ caller(a + b) }}{% endmacro %}{% call(sum) m(1) %}={{ sum }}{% endcall %}", "=3"],
  ["{{ [{'a': 2}, {'a': 1}] | sort(attribute='a') | map(attribute='a') | join('<') }}", "1<2"],
  ["a \n {%- if true -%} \n b {% endif %}\n", "ab "],
  ["\ufeffa\r\n{{ 'b\r\nc' }}\r\n", "a\nb\nc"],
])("%j renders as %j", (text, expected) => {
  expect(render(text)).toBe(expected);
});

test.each([
  [{ trimBlocks: true, lstripBlocks: true }, "  {% if 1 %}\n  a\n  {% endif %}\nb", "  a\nb"],
  [{ keepTrailingNewline: true, newlineSequence: "\r\n" }, "a\nb\n", "a\r\nb\r\n"],
  [{ lineStatementPrefix: "%", lineCommentPrefix: "##" }, "% for x in [1,\n2]:\n{{ x }} ## note\n% endfor\n", "1\n2\n"],
  [
    { blockStart: "<%", blockEnd: "%>", variableStart: "<%=", variableEnd: "%>" },
    "<% if 1 %><%= 2 %>{{<% endif %>",
    "2{{",
  ],
  [{ commentStart: "/*", commentEnd: "*/" }, "a /*- note */{# b #}", "a{# b #}"],
])("the options %j change the syntax", (syntax, text, expected) => {
  expect(render(text, { syntax })).toBe(expected);
});

test("delimiters that cannot work are refused", () => {
  expect(failureOf("a", { syntax: { blockStart: "{{" } }).problem).toContain("delimiters");
});

describe("the sandbox", () => {
  const subjects = [
    "''",
    "[]",
    "{}",
    "()",
    "1",
    "1.0",
    "none",
    "range",
    "range(1)",
    "namespace()",
    "''.encode()",
    "'' | safe",
    "self",
  ];

  test.each(["constructor", "__proto__", "__class__", "toString", "byteLength", "size", "typeName", "call"])(
    "has no %s",
    (name) => {
      const probes = subjects.map(
        (subject) => `{{ (${subject}).${name} is defined or (${subject})['${name}'] is defined }}`,
      );
      expect(
        render(`${probes.join("")}{{ ${name} is defined or '${name}' is filter or '${name}' is test }}`),
      ).not.toContain("True");
    },
  );

  test("does not render a value a second time", () => {
    expect(render("{{ grain }}", { variables: { grain: "{{ 7*7 }}" } })).toBe("{{ 7*7 }}");
  });
});

describe("the environment", () => {
  test("declares callables that bind and convert their arguments", () => {
    const show = define("a: text, b: int = 2, c: list = None, *rest, **extra", (...args) => repr(args.slice(0, -1)));
    const options = { filters: new Map([["show", show]]) };
    expect(render("{{ 1 | show(c='xy', d=0) }}", options)).toBe("['1', 2, ['x', 'y'], [], {'d': 0}]");
    expect(render("{{ 1 | show(true, none, 'm' | safe) }}", options)).toBe("['1', 1, None, ['m'], {}]");
    expect(failureOf("{{ 1 | show('2') }}", options).problem).toBe(
      "The filter 'show': 'b' must be an integer, not a str.",
    );
    expect(failureOf("{{ 1 | show(2, b=2) }}", options).problem).toContain("'b' is given twice.");
    expect(failureOf("{{ nope | show }}", options).problem).toStartWith("'nope' is undefined.");
  });

  test("supplies objects that answer only through their protocol", () => {
    class Functions extends JinjaObject {
      typeName = "functions";
      secret = "hidden";
      item = (key) => (key === "ping" ? new JinjaFunction(key, () => true) : undefined);
      contains = (key) => key === "ping";
    }
    const text = "{{ salt['ping']() }} {{ salt.ping() }} {{ 'pong' in salt }} {{ salt.secret is defined }}";
    expect(render(text, { globals: new Map([["salt", new Functions()]]) })).toBe("True True False False");
  });

  test("gives a file its own variables, unless it gets the importer's context", () => {
    const load = (path) => ({ path, text: "{% set seen = folder %}", variables: new Map([["folder", "theirs"]]) });
    const text =
      "{% set folder = 'ours' %}{% import 'a' as a %}{% import 'a' as b with context %}{{ a.seen }} {{ b.seen }}";
    expect(render(text, { load })).toBe("theirs ours");
  });

  test("is asked for a file once for each importer, and a changed file is compiled again", () => {
    const asked = [];
    const serving = (text) => (path, importer) => asked.push(`${importer.path} ${path}`) && { path, text };
    expect(render("{% for i in 'ab' %}{% include 'a' %}{% endfor %}", { load: serving("old") })).toBe("oldold");
    expect(asked).toEqual(["main.sls a"]);
    expect(render("{% include 'a' %}", { load: serving("new") })).toBe("new");
  });

  test("gets plain arguments that it can still change in place", () => {
    const argument = new Map([["a", [new Markup("<")]]]);
    expect(toPlain(argument)).toBe(argument);
    expect(argument.get("a")).toEqual(["<"]);
  });
});

describe("the trace of the output", () => {
  const files = {
    "lib.jinja": "{% macro pair(v) -%}\nfirst: {{ v }}\nsecond: {{ 2 }}\n{%- endmacro %}",
    part: "\npart",
  };
  const text = [
    "{% from 'lib.jinja' import pair -%}",
    "{% for v in ['no', 'a\\nb'] -%}",
    "- {{ v }}",
    "{% endfor -%}",
    "{{ pair('3006.10') }}",
    "  {{ pair(1) | indent(2) }}",
    "{%- include 'part' %}",
  ].join("\n");

  test("leads from each line to the line that wrote it", () => {
    const result = rendered(text, { files });
    const traced = result.text.split("\n").map((line, index) => [line, ...Object.values(result.placeOf(index + 1))]);
    expect(traced).toEqual([
      ["- no", "main.sls", 3],
      ["- a", "main.sls", 3],
      ["b", "main.sls", 3],
      ["first: 3006.10", "lib.jinja", 2],
      ["second: 2", "lib.jinja", 3],
      ["  first: 1", "lib.jinja", 2],
      ["  second: 2", "lib.jinja", 3],
      ["part", "part", 2],
    ]);
  });

  test("lists the strings that were printed, and not the text of macros", () => {
    expect(rendered(text, { files }).printedStrings()).toEqual([
      { text: "no", offset: 2, line: 1, place: { file: "main.sls", line: 3 } },
      { text: "a\nb", offset: 7, line: 2, place: { file: "main.sls", line: 3 } },
      { text: "3006.10", offset: 18, line: 4, place: { file: "lib.jinja", line: 2 } },
    ]);
  });
});
