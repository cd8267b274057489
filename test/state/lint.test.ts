// `saltbox lint`, as a CI job uses it.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { runSaltbox } from "../support/binary.ts";
import { Tree } from "./tree.ts";

async function lint(tree: Tree, ...words: string[]) {
  const { status, stdout, stderr } = await runSaltbox(["lint", "salt", "--out=json", ...words], { cwd: tree.root });
  if (stdout === "") throw new Error(stderr);
  const report = JSON.parse(stdout);
  const found = report.problems.map(
    (one: Record<string, string>) => `${one.file}:${one.line} ${one.severity} ${one.kind}`,
  );
  return { ...report, status, found };
}

test("a sound tree passes, with the given grains and pillar, though a part needs its siblings", async () => {
  using tree = new Tree({
    "salt/web/init.sls": "include: [.config, .service]",
    "salt/web/config.sls": "{% import_yaml 'web/data.sls' as data %}{{ grains.role }}-{{ pillar.port }}: test.nop",
    "salt/web/data.sls": "plain: data",
    "salt/web/service.sls": "service: {test.nop: [watch: [test: front-80]]}",
    "grains.yaml": "role: front",
    "pillar.yaml": "port: 80",
  });
  const report = await lint(tree, "--grains=grains.yaml", "--pillar=pillar.yaml", "--strict");
  expect(report).toMatchObject({ status: 0, found: [], states: 2 });
});

test("each kind of fault is found, and what saltbox lacks is listed", async () => {
  using tree = new Tree({
    "salt/site.sls": `a: teapot.brewed
b:
  test.configurable_test_state:
    - coment: x
    - result: maybe
    - require: [test: nowhere]
c:
  test.nop:
    - version: {{ "3006.10" }}
{% if false %}{{ salt['boto_vpc.describe']() }}{% endif %}
`,
    "salt/filter.sls": "a: {{ 1 | unheard_of }}",
    "salt/test/pillar.sls": "not: states",
    "salt/python.sls": "#!py\ndef run(): pass",
    "salt/undefined.sls": "\na: {{ nowhere }}",
    "salt/_modules/own.py": "",
  });
  expect(await lint(tree, "--ignore=test/*")).toMatchObject({
    status: 1,
    found: [
      "_modules/own.py:null warning function",
      "filter.sls:1 error render",
      "python.sls:null error render",
      "site.sls:1 error function",
      "site.sls:4 warning argument",
      "site.sls:5 error argument",
      "site.sls:6 error requisite",
      "site.sls:9 warning value",
      "site.sls:10 warning function",
      "undefined.sls:2 error render",
    ],
    lacks: {
      states: ["teapot.brewed"],
      arguments: ["test.configurable_test_state: coment"],
      functions: ["boto_vpc.describe"],
      filters: ["unheard_of"],
      renderers: ["py"],
      python_modules: ["_modules/own.py"],
    },
  });
});

test("no command is run, by a state, a template, a pillar file or gpg", async () => {
  const touch = "{% do salt['cmd.run']('touch @ROOT@/ran') %}";
  using tree = new Tree({
    "salt/site.sls": `${touch}\na: {cmd.run: [name: touch @ROOT@/ran, onlyif: touch @ROOT@/ran]}`,
    "pillar/top.sls": "base: {'*': [data]}",
    "pillar/data.sls": `#!jinja|yaml|gpg\n${touch}key: -----BEGIN PGP MESSAGE----- x -----END PGP MESSAGE-----`,
  });
  expect(await lint(tree, "--pillar-root=pillar")).toMatchObject({
    status: 0,
    found: ["site.sls:1 warning unchecked"],
  });
  expect((await lint(tree, "--strict")).status).toBe(1);
  expect(existsSync(tree.path("ran"))).toBe(false);
});

test("a path with no tree is a usage error", async () => {
  using tree = new Tree({});
  expect((await runSaltbox(["lint", tree.path("missing")])).status).toBe(64);
  expect((await runSaltbox(["lint", tree.path("etc")])).status).toBe(64);
});
