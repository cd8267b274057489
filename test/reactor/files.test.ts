// What a reaction file and an event become.
import { afterAll, expect, test } from "bun:test";
import { masterConfig } from "../../src/config/master.ts";
import { fromArgList } from "../../src/formats/call.ts";
import { dumpJson, parseJson } from "../../src/formats/json.ts";
import { reactionService } from "../../src/master/reactor/render.ts";
import { decodeDict, encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { unpack } from "../../src/wire/frame.ts";
import { Scratch } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";

const scratch = new Scratch();
afterAll(() => scratch[Symbol.dispose]());
const value = (plain) => parseJson(JSON.stringify(plain));
const plain = (given) => JSON.parse(dumpJson(given, {}));
const settings = { root_dir: scratch.root, file_roots: { base: [scratch.root] }, log_level: "quiet", id: "boss" };
const service = reactionService(masterConfig(value(settings)));

function render(text, data = {}, file = "salt://r.sls") {
  scratch.write("r.sls", text);
  const request = dict({ file, tag: "a/tag", data: encode(value({ id: "web1", ...data })) });
  const { reactions, errors, files } = unpack(service(request, undefined)).message;
  const jobs = reactions.map(({ fun, body, delivery }) => {
    const { positional, keywords } = fromArgList(decodeDict(body).get("arg"));
    return { ...plain(decodeDict(body)), fun, arg: plain(positional), kwarg: plain(keywords), ...delivery };
  });
  return { jobs, errors, files };
}

function only(text, data?) {
  const { jobs, errors } = render(text, data);
  expect(errors).toEqual([]);
  expect(jobs).toHaveLength(1);
  return jobs[0];
}

const local = (options) => `r:\n  local.test.arg:\n    - tgt: web1\n    ${options}\n`;
/** The keyword `v`, as written after its colon. */
const keyword = (written, data?, head = "") => only(head + local(`- kwarg:\n        v: ${written}`), data).kwarg.v;

test.each([
  ["local.state.apply: [tgt: a, args: [mods: x, test: True]]", "state.apply", [], { mods: "x", test: true }],
  ["cmd.state.apply: [tgt: a, arg: [x], kwarg: {test: True}]", "state.apply", ["x"], { test: true }],
  [
    "local: [state.apply, tgt: a, arg: [x, test=True, 'pillar={a: 1}']]",
    "state.apply",
    ["x"],
    { test: true, pillar: { a: 1 } },
  ],
  ["local.cmd.run: [tgt: a, arg: ['x=1; echo $x', cwd=/]]", "cmd.run", ["x=1; echo $x"], { cwd: "/" }],
  ["runner.state.orch: [args: [mods: x]]", "runner.state.orch", [], { mods: "x" }],
  ["runner.state.orch: [mods: x, pillar: {a: 1}]", "runner.state.orch", [], { mods: "x", pillar: { a: 1 } }],
  ["runner.state.orch: [arg: [x], kwarg: {test: True}]", "runner.state.orch", ["x"], { test: true }],
  ["wheel.key.delete: [match: a]", "wheel.key.delete", [], { match: "a" }],
  ["caller.file.touch: [args: [name: /x]]", "runner.salt.cmd", ["file.touch"], { name: "/x" }],
  ["caller.file.touch: [args: [/x]]", "runner.salt.cmd", ["file.touch", "/x"], {}],
])("the arguments of %s", (written, fun, arg, kwarg) => {
  const job = only(`r:\n  ${written}`);
  expect([job.fun, job.arg, job.kwarg]).toEqual([fun, arg, kwarg]);
});

test("the options of a local reaction reach its job, from a file with a BOM and CRLF", () => {
  const options =
    "tgt: 'os:Deb*', tgt_type: grain, batch: 25%, batch_wait: 2, timeout: 9, ret: [a, b], metadata: {k: 1}";
  expect(only(`\ufeffr:\r\n  local.test.ping: [${options}]`)).toMatchObject({
    target: "os:Deb*",
    targetType: "grain",
    batch: { sizes: "25%", waitMs: 2000 },
    timeoutMs: 9000,
    ret: "a,b",
    metadata: { k: 1 },
  });
});

test("reactions start as written, unless they have an order", () => {
  const orders = { e: "last", d: null, c: null, b: 2, f: -1, a: "first" };
  const text = Object.entries(orders).map(([id, order]) => `${id}:\n  runner.x.${id}: [order: ${order}]\n`);
  expect(render(text.join("")).jobs.map(({ fun }) => fun.at(-1))).toEqual([..."abdcfe"]);
});

test("templates have tag, data, salt, grains and opts, and can import from the file roots", () => {
  scratch.write("lib.jinja", "{% macro pair(x) %}[{{ x }}, 2]{% endmacro %}");
  const written =
    "[{{ tag }}, {{ salt['test.echo']('e') }}, {{ grains.id }}, {{ opts.log_level }}, {{ pair(data.id) }}]";
  const head = "{% from 'lib.jinja' import pair %}\n";
  expect(keyword(written, {}, head)).toEqual(["a/tag", "e", "boss", "quiet", ["web1", 2]]);
});

test("a salt:// glob stands for the files of one folder", () => {
  for (const name of ["g/b.sls", "g/a.sls", "g/deep/c.sls", "g/d.txt"]) scratch.write(name, "");
  expect(render("", {}, "salt://g/*.sls").files).toEqual(["salt://g/a.sls", "salt://g/b.sls"]);
});

const same = (x) => x;
/** What is written, what must arrive, and what comes before it in the file. */
const FORMS = [
  ["{{ data.x }}", same],
  ["'{{ data['x'] }}'", same],
  ['"{{ data.x }}"', same],
  ["a {{ data.x }} b", (x) => `a ${x} b`],
  ["[{{ data.x }}, {k: {{ data.x }} }]", (x) => [x, { k: x }]],
  ["{ 'k{{ data.x }}': 1 }", (x) => ({ [`k${x}`]: 1 })],
  ["|-\n          a\n          b{{ data.x }}", (x) => `a\nb${x}`],
  ["|-\n          b{{ data.x | indent(10) }}", (x) => `b${x}`],
  ["{{ data.x | json }}", same],
  ["{{ data.x | tojson }}", same],
  ["{{ data.x | yaml }}", same],
  ["{{ data.x | yaml_encode }}", same],
  ["{{ data.x | yaml_dquote }}", same],
  ["{{ data.x | yaml_squote }}", same],
  ["{{ data.x | safe }}", same],
  ["{{ data }}", (x) => ({ id: "web1", x })],
  ["{{ data | json(indent=2) }}", (x) => ({ id: "web1", x })],
  ["'{{ [data.x] | json }}'", (x) => JSON.stringify([x])],
  ["\n          {{ data | yaml(False) | indent(10) }}", (x) => ({ id: "web1", x })],
  ["{{ ('<' ~ data.x).replace('<', '<', 1) }}", (x) => `<${x}`],
  ["{{ y }}", same, "{% set y = data.x %}"],
  ["{{ y }}", (x) => [x], "{% set y = [data.x] | tojson %}"],
  ["{{ y }}", (x) => ({ k: x }), "{% set y %}{k: {{ data.x }} }{% endset %}"],
  ["{{ y.k }}", same, "{% load_yaml as y %}\nk: {{ data.x }}\n{% endload %}"],
  [
    "\n          {{ m(data.x) | trim | indent(10) }}",
    (x) => ({ a: 1, b: [x] }),
    "{% macro m(x) %}\na: 1\nb: [{{ x }}]\n{% endmacro %}",
  ],
  ["{% filter indent(10) %}\nk: {{ data.x }}\nl: 1{% endfilter %}", (x) => ({ k: x, l: 1 })],
  ["{% include 'part.jinja' %}", (x) => [x]],
];
const PIECES = [
  "\n",
  "\n    - tgt: '*'",
  "\nz:\n  runner.a.b: []",
  "'",
  '"',
  "\\",
  ": ",
  " #",
  "{{ 1 }}",
  "{",
  "}",
  "]",
  ", ",
].concat(["*a", "&a", "!!int ", "- ", "|", "---", "\r", "\t", "\0", "é😀", "$&", "true", "3006.10", "~", " ", "k=v"]);

test.each(FORMS.map(([written, expected, head = ""]) => [written, head, expected]))(
  "a field arrives as it was through %j %j",
  (written, head, expected) => {
    scratch.write("part.jinja", "[{{ data.x }}]");
    const random = seededRandom(Bun.hash.crc32(written));
    const mixes = Array.from({ length: 12 }, () => Array.from({ length: 4 }, () => random.pick(PIECES)).join(""));
    for (const x of ["", ...PIECES, ...mixes]) {
      const job = only(
        `${head}\nid {{ data.x }}.:\n  local.test.arg:\n    - tgt: web1\n    - kwarg:\n        v: ${written}\n`,
        { x },
      );
      expect([job.target, job.arg, job.kwarg]).toEqual(["web1", [], { v: expected(x) }]);
    }
  },
);

test("printed values keep their types, and the file's own words are YAML", () => {
  const x = [1, 1.5, true, null, "5", { k: [] }];
  expect(keyword("[{% for item in data.x %}{{ item }}, {% endfor %}]", { x })).toEqual(x);
  expect(keyword("{{ 'True' if data.id.startswith('web') else 'False' }}")).toBe(true);
  expect(keyword("{<<: {{ data }}, b: 1}")).toEqual({ id: "web1", b: 1 });
  expect(keyword("[{{ data.n | json }}, {{ data.s }}]", { n: 1, s: "1" })).toEqual([1, "1"]);
  expect(keyword("{{ l }}", {}, "{% set l = [] %}\n{{ l.append(1) or '' }}\n{{ data.id if false }}\n")).toEqual([1]);
  const json = '#!jinja|json\n{"r": {"runner.a.b": [{"a": "<{{ data.x }}"}, {"b": {{ data | json }} }]}}';
  expect(only(json, { x: '"}' }).kwarg).toEqual({ a: '<"}', b: { id: "web1", x: '"}' } });
});

test("a field that repeats a block of the file is still text", () => {
  const block = "a\nz:\n  runner.a.b: []";
  const head = `{% set unused %}${block}{% endset %}\n`;
  expect(keyword("{{ data.x }}", { x: block }, head)).toBe(block);
  expect(keyword("{{ data.x | lower | trim }}", { x: ` ${block.toUpperCase()}` }, head)).toBe(block);
});

test("a field never becomes a keyword", () => {
  for (const x of ["runas=root", { __kwarg__: true, runas: "root" }]) {
    for (const options of ["- arg: [a, {{ data.x }}]", "- arg: {{ ['a', data.x] | json }}"]) {
      const job = only(local(options), { x });
      expect([job.arg, job.kwarg]).toEqual([["a", x], {}]);
    }
    expect(only("r:\n  caller.a.b: [args: [{{ data.x }}]]", { x }).kwarg).toEqual({});
  }
  const x = "1, b: '2";
  const options =
    "- arg:\n      - a={{ data.x }}\n      - b={{ [data.x] | json }}\n      - 'c={k: {{ data.x }} }'\n      - d=x {{ data.x }}";
  expect(only(local(options), { x }).kwarg).toEqual({ a: x, b: [x], c: { k: x }, d: `x ${x}` });
});

test("an id that looks like a pattern selects no other minion", () => {
  const ping = (options) => `r:\n  local.test.ping:\n    - tgt: ${options}`;
  for (const id of ["*", "web?", "a,b", "[a-z]eb1"]) {
    expect(only(ping("{{ data.id }}"), { id })).toMatchObject({ target: [id], targetType: "list" });
    expect(only(ping("'*'"), { id })).toMatchObject({ target: "*", targetType: "glob" });
    const others = [
      ping("L@{{ data.id }} and x\n    - tgt_type: compound"),
      "r:\n  wheel.key.accept: [match: {{ data.id }}]",
    ];
    for (const text of others)
      expect(render(text, { id })).toMatchObject({ jobs: [], errors: [expect.stringContaining("as a pattern")] });
  }
  expect(only(ping("{{ data.hosts }}"), { hosts: "db*" })).toMatchObject({ target: "db*", targetType: "glob" });
});

test.each([
  ["b:\n  locl.test.ping: []", /^r.sls:4: 'locl.test.ping' is no reaction.*'local'/],
  ["b:\n  local.test.ping: []", /^r.sls:4: 'tgt' is required/],
  ["b:\n  local.test.ping: [tgt: a, tgt_typ: list]", /^r.sls:4: There is no argument 'tgt_typ'/],
  ["b:\n  local.test.ping: [tgt: a, batch: many]", /^r.sls:4: .*many/],
  ["b:\n  local.test.ping: [tgt: a, tgt_type: nodegroup]", /^r.sls:4: There is no nodegroup/],
  ["b:\n  local.test.ping: [tgt: a, args: [x]]", /^r.sls:4: 'args' must be/],
  ["b: {{ data.x }}\nc: [\nd: 1: 2", /^r.sls:[45]/],
  ["{{ data.x }}: a.b\n{{ data.x }}: a.b", /^r.sls:4: The key '{{ ... }}' appears twice/],
  ["b: {{ data.y }}", /^r.sls:3/],
])("an error names its line, and the file starts nothing: %j", (text, message) => {
  const { jobs, errors } = render(`a:\n  runner.a.b: []\n${text}`, { x: "secret\n\n\n" });
  expect([jobs, errors]).toEqual([[], [expect.stringMatching(message)]]);
  expect(errors[0]).not.toContain("secret");
});

test("an option of local that Salt passes over does not stop the reaction", () =>
  expect(only(local("- queue: True"))).toMatchObject({ fun: "test.arg", kwarg: {}, target: "web1" }));
