// Errors in a tree name their file, line and remedy.
import { expect, test } from "bun:test";
import { Tree } from "./tree.ts";

function errorsOf(files: Record<string, string>): string {
  using tree = new Tree(files);
  const { value, retcode } = tree.call(["state.apply", "site"]);
  expect(retcode).toBe(1);
  return value.join("\n");
}

test("a missing include gets a suggestion and the chain that led to it", () => {
  const errors = errorsOf({
    "salt/site.sls": "# one\ninclude:\n  - web\n",
    "salt/web/init.sls": "include:\n  - .config\n  - .servce\n",
    "salt/web/config.sls": "",
    "salt/web/service.sls": "",
  });
  expect(errors).toBe(
    "web/init.sls:3: There is no SLS 'web.servce' in the environment 'base'. Did you mean 'web.service'?\n" +
      "  included from site.sls:3",
  );
});

test("a line is the one that was written, not the one that was rendered", () => {
  const loop = "{% for n in range(50) %}\nok-{{ n }}: test.nop\n{% endfor %}\n";
  expect(errorsOf({ "salt/site.sls": `${loop}bad:\n  test.nop:\n    - require: ok-1\n` })).toStartWith("site.sls:6: ");
});

test("a repeated ID names both places", () => {
  const errors = errorsOf({ "salt/site.sls": "include: [lib]\ntwin: test.nop\n", "salt/lib.sls": "twin: test.nop\n" });
  expect(errors).toStartWith("lib.sls:1: The ID 'twin' is already used in 'base:site' (site.sls:2).");
});

test.each([
  ["extend:\n  ngnix:\n    test: [{a: 1}]\nnginx: test.nop", "Did you mean 'nginx'?"],
  ["a:\n  test.nop:\n    - watch_in: [{test: ngnix}]\nnginx: test.nop", "Did you mean 'nginx'?"],
  ["a: {test.nop: [require: [test: b]]}\nb: {test.nop: [watch: [test: a]]}", "test: b -> test: a -> test: b"],
  ["a:\n  test.nop:\n    - name x", "Does an argument lack its ': '?"],
  ["8080: test.nop", "Put it in quotes."],
  ["a:\n  test.nop: []\n  test.fail_with_changes: []", "two 'test' states"],
  ["a:\n  test.nop:\n    - names: x", "'names' must be a list"],
  ["a:\n  test.nop:\n    - require:\n      - test: [x]", "Write 'ID' or 'module: ID'."],
])("%j is refused", (text, advice) => {
  expect(errorsOf({ "salt/site.sls": text })).toContain(advice);
});

test("a pillar error stops the run with its own return code", () => {
  using tree = new Tree({ "salt/site.sls": "a: test.nop", "pillar/top.sls": "base: {'*': [unwritten]}" });
  const { value, retcode } = tree.call(["state.apply", "site"]);
  expect(retcode).toBe(5);
  expect(value.join("\n")).toContain("unwritten");
});

test("states that share a YAML anchor are extended one at a time", () => {
  using tree = new Tree({
    "salt/site.sls": `
a: &shared {test.nop: [require: [test: fine]]}
b: *shared
fine: test.nop
broken: {test.fail_without_changes: [require_in: [test: a]]}`,
  });
  expect(tree.apply()).toMatchObject({ a: { result: false }, b: { result: true } });
});

test("the output of state.show_sls runs as state.high", () => {
  using tree = new Tree({
    "salt/site.sls": "z: test.nop\na: test.nop\ngone: test.nop\nexclude: [id: gone]\nextend: {a: {test: [name: b]}}",
  });
  const high = JSON.stringify(tree.call(["state.show_sls", "site"]).value);
  expect(Object.keys(tree.call(["state.high", high]).value)).toEqual(["test_|-z_|-z_|-nop", "test_|-a_|-b_|-nop"]);
});

test("SLS files and sources are fetched in batches", () => {
  const numbers = Array.from({ length: 30 }, (_, n) => n);
  using tree = new Tree({
    "salt/site.sls": "include: [part.*]",
    ...Object.fromEntries(numbers.map((n) => [`salt/part/p${n}.sls`, `s${n}: {test.nop: [source: "salt://f${n}"]}`])),
    ...Object.fromEntries(numbers.map((n) => [`salt/f${n}`, String(n)])),
  });
  const context = tree.context();
  const files = context.site.openFiles();
  const batches: number[] = [];
  const fetch = files.fetch.bind(files);
  files.fetch = (saltenv, entries) => {
    batches.push(entries.length);
    return fetch(saltenv, entries);
  };
  // Only a remote source has this.
  files.prefetch = files.fetch;
  tree.call(["state.apply", "site"], { ...context, site: { ...context.site, openFiles: () => files } });
  expect(batches.filter((size) => size > 1)).toEqual([30, 30]);
});
