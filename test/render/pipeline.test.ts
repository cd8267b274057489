// Renderer pipelines: their choice, the variables and imports of templates, and the places in messages.
import { describe, expect, test } from "bun:test";
import type { Dict } from "../../src/value/value.ts";
import { failureOf, Tree } from "./tree.ts";

describe("choosing renderers", () => {
  test.each([
    ["#!py\ndef run(): pass", "app/web.sls: The renderer 'py' needs Python"],
    ["#!mako|yaml\n", "app/web.sls: The renderer 'mako' needs Python"],
    ["#!jinja|ymal\n", "saltbox has no renderer 'ymal'"],
    ["#!yaml -x\n", "has no option '-x'"],
    ["#!yaml|jinja\na: 1", "'jinja' reads text, but the one before it gave a dict"],
  ])("%j is refused", (text, message) => {
    using tree = new Tree();
    expect(() => tree.sls(text)).toThrow(message);
  });

  test("a refused pipeline runs none of its renderers", () => {
    using tree = new Tree();
    expect(() => tree.sls("#!jinja|py\n{{ salt.log.error('ran') }}")).toThrow("'py'");
    expect(tree.logged).toEqual([]);
  });

  test("the setting applies to files with no #! line, or with an interpreter's", () => {
    using tree = new Tree({}, "renderer: yaml");
    expect(tree.data("#!/bin/sh\na: '{{ 1 }}'")).toBe("{'a': '{{ 1 }}'}");
    expect(tree.data("#!json_jinja\n[{{ 1 }}]")).toBe("[1]");
  });

  test("a managed file can only use Jinja", () => {
    using tree = new Tree();
    expect(() => tree.template("", {}, "mako")).toThrow("app/files/conf.j2: The template engine 'mako' needs Python");
  });
});

describe("line ends", () => {
  test.each(["#!jinja|yaml\n", "#!yaml\n", ""])("a BOM and CRLF change nothing after %j", (first) => {
    using tree = new Tree();
    const clean = `${first}a: |\n  one\n  two\nb: 'x\n  y'\n`;
    expect(tree.data(`\ufeff${clean.replaceAll("\n", "\r\n")}`)).toBe(tree.data(clean));
    expect(tree.data(clean.trimEnd())).toBe(tree.data(clean));
  });

  test.each([
    ["a", "a"],
    ["a\n", "a\n"],
    ["a\n\n", "a\n\n"],
    ["a\r\nb\r\n", "a\nb\n"],
    ["{% if true -%}\na\n{%- endif -%}\n", "a\n"],
  ])("the template %j gives %j", (text, output) => {
    using tree = new Tree();
    expect(tree.template(text)).toBe(output);
  });
});

describe("variables", () => {
  test("the pillar is compiled only for a template that reads it", () => {
    using tree = new Tree({ "pillar/top.sls": "base: {'*': [broken]}", "pillar/broken.sls": "{{ nope }}" });
    expect(tree.data("a: {{ grains.id }} {{ salt.config.get('id') }}")).toBe("{'a': 'web1 web1'}");
    expect(() => tree.sls("a: {{ pillar.get('x') }}")).toThrow("broken");
  });

  test("a value is not rendered again", () => {
    using tree = new Tree({ "pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "#!yaml\nx: '{{ 7 * 7 }}'" });
    expect(tree.data("a: {{ pillar.x | json }}")).toBe("{'a': '{{ 7 * 7 }}'}");
  });

  test("a managed file's context reaches its imports, and it has no SLS variables", () => {
    using tree = new Tree({ "salt/lib.j2": "{% set seen = port %}" });
    const text = "{% from 'lib.j2' import seen %}{{ seen }} {{ saltenv }} {{ tpldir is defined }} {{ sls is defined }}";
    expect(tree.template(text, { port: 80 })).toBe("80 base False False");
  });

  test("changing opts changes no setting", () => {
    using tree = new Tree({}, "own: {a: 1}");
    expect(tree.template("{% do opts.own.update(a=2) %}{{ opts.own.a }} {{ salt.config.get('own:a') }}")).toBe("2 1");
  });

  test("salt can be probed, and a call that fails on an undefined argument names it", () => {
    using tree = new Tree();
    expect(tree.print("salt.nope is defined, salt.test is defined, salt.get('test.ping')()")).toBe(
      "(False, True, True)",
    );
    expect(() => tree.print("salt.network.calc_net(adress)")).toThrow("'adress' is undefined");
    expect(() => tree.print("salt['pillar.gte']('a')")).toThrow("pillar.get");
  });

  test("Jinja options are checked", () => {
    using tree = new Tree({}, "jinja_env: {trim_block: true, variable_start_string: '<<'}\njinja_trim_blocks: true");
    expect(tree.template("{% if 1 %}\n<< 1 }}{% endif %}")).toBe("1");
    expect(tree.logged).toEqual(["jinja_env has no option 'trim_block'. Did you mean 'trim_blocks'?"]);
  });
});

describe("relative imports", () => {
  const files = {
    "salt/app/x.j2": "app",
    "salt/app/only.j2": "only",
    "salt/app/files/near.j2": "near",
    "salt/lib/x.j2": "lib",
    "salt/lib/where.j2": "{% set where = [tpldir, tplfile] %}",
    "secret.txt": "outside",
  };

  test("an earlier import shifts their base, as in Salt, and the importer's folder is the fallback", () => {
    using tree = new Tree(files);
    const text =
      "{% from 'lib/where.j2' import where %}[{{ where }}, {% include './x.j2' %}, {% include './only.j2' %}]";
    expect(tree.data(text)).toBe("[['lib', 'lib/where.j2'], 'lib', 'only']");
  });

  test("they work in a managed file", () => {
    using tree = new Tree(files);
    expect(tree.template("{% include './near.j2' %} {% include '../x.j2' %}")).toBe("near app");
  });

  test("they cannot leave the roots", () => {
    using tree = new Tree(files);
    for (const name of ["../../secret.txt", "app/../../secret.txt", tree.path("secret.txt")]) {
      expect(() => tree.sls(`a: {% include '${name}' %}`)).toThrow("not found");
    }
  });
});

describe("places", () => {
  const loop = "{% for n in range(50) %}\nid{{ n }}:\n  test.nop: []\n{% endfor %}\n";

  test("a key's place is its line as written", () => {
    using tree = new Tree({ "salt/part.sls": "\n\nincluded: 1\n" });
    const { value, placeOf } = tree.sls(`${loop}last: 1\n{% include 'part.sls' %}`);
    expect(["id49", "last", "included", "none"].map((key) => placeOf(value as Dict, key))).toEqual([
      { file: "app/web.sls", line: 2 },
      { file: "app/web.sls", line: 5 },
      { file: "part.sls", line: 3 },
      undefined,
    ]);
  });

  test("bad indentation in a loop is shown as written, without the values", () => {
    using tree = new Tree();
    const text = `${loop}{% for n in [1] %}\na:\n    b: 1\n  c: {{ secret }}\n{% endfor %}\n`;
    const message = failureOf(() => tree.sls(text, { secret: "hunter2" }));
    expect(message).toStartWith("app/web.sls:8: ");
    expect(message).toContain("8 |   c: {{ secret }}");
    expect(message).not.toContain("hunter2");
  });

  test.each([
    ["{% for n in [1, 2] %}\na: 1\n{% endfor %}", /^app\/web.sls:2: .*printed more than once/],
    [`${loop}id7: 1`, /^app\/web.sls:5: .*The first is at app\/web.sls:2/],
    ["a:\n  b: {{ 'one\\ntwo' }}\n  c: 1\n", /^app\/web.sls:\d: .*printed at app\/web.sls:2 has several lines/],
    ["{% from 'm.j2' import m %}\n{{ m() }}", /^m.j2:3: .*While rendering app\/web.sls/],
    ["{% import_yaml 'd.yaml' as d %}", /^d.yaml:3: /],
    ["#!jinja|json\n{# a\nb #}\n{\n'a': 1}", /^app\/web.sls:5: This is not valid JSON/],
    ["a: [1,\n{{ 2 }}\n", /^app\/web.sls:\d: /],
  ])("%j fails at its place", (text, message) => {
    using tree = new Tree({
      "salt/m.j2": "{% macro m() %}\na: 1\nb: c: d\n{% endmacro %}",
      "salt/d.yaml": "{# a\ncomment #}\na: b: c\n",
    });
    expect(failureOf(() => tree.sls(text))).toMatch(message);
  });
});

describe("strings that YAML alters", () => {
  const warningsFor = (line: string, value: string) => {
    using tree = new Tree();
    return tree.sls(`{% for n in [1, 2] %}\nid{{ n }}:\n  ${line}\n{% endfor %}`, { value }).warnings;
  };

  test.each([
    ["a: {{ value }}", "3006.10", "'3006.10' printed here becomes the float 3006.1"],
    ["- {{ value }} # why", "no", "the bool False"],
    ["a: [{{ value }}, 1]", "0755", "the int 755"],
    ["{{ value }}: 1", "12:30", "the int 750"],
    ["a: {{ value }}:{{ value }}", "22", "'22:22'"],
    ["a: {{ value }}", "000000000000000000001", "another value, of type int"],
    ["a: {{ value }}", "pass #word", "as a comment"],
    ["a: '{{ value }}'", "one\ntwo\n", "joins its lines"],
    ["a: {{ value | indent(4) }}", "one\ntwo", "joins its lines"],
  ])("%j with %j warns once", (line, value, words) => {
    const warnings = warningsFor(line, value);
    expect(warnings).toEqual([expect.stringContaining(words)]);
    expect(warnings[0]).toStartWith("app/web.sls:3: ");
  });

  test.each([
    ["a: {{ value }}", "80"],
    ["a: {{ value }}", "1.5"],
    ["a: {{ value }}", "true"],
    ["a: {{ value }}", ""],
    ["a: '{{ value }}'", "no"],
    ["a: {{ value | json }}", "3006.10"],
    ["a: {{ value | yaml_encode }}", "one\ntwo # three"],
    ["a: !!str {{ value }}", "no"],
    ["a: say {{ value }}", "no"],
    ["a: 1 # {{ value }}", "no"],
    ["- mode: {{ value }}", "0644"],
    ["a: |\n    b: {{ value }}", "no"],
    ["a: |\n    {{ value | indent(4) }}", "one\ntwo"],
    ["{{ value | indent(2) }}", "a: 1\nb: 2"],
  ])("%j with %j is quiet", (line, value) => {
    expect(warningsFor(line, value)).toEqual([]);
  });
});
