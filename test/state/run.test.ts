// What a run does beyond the recorded cases: its messages, its limits, and where it departs from Salt.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { type Context, silentJob } from "../../src/declare/context.ts";
import { defineFunction } from "../../src/declare/function.ts";
import { defineState } from "../../src/declare/state.ts";
import { parseSlot } from "../../src/state/run/slots.ts";
import { arg } from "../../src/value/arg.ts";
import type { Value } from "../../src/value/value.ts";
import { isRoot, runProcess } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";
import { Tree } from "./tree.ts";

const site = (text: string) => new Tree({ "salt/site.sls": text });

test("misspelt arguments, states and requisites get a place and a suggestion", () => {
  using tree = site(`argument:
  test.configurable_test_state:
    - coment: hello
state: test.nopp
requisite:
  test.nop:
    - require: [test: argumnet]
module:
  test.nop:
    - require: [file: argument]
`);
  const results = tree.apply();
  expect(results.argument?.result).toBe(true);
  expect(results.argument?.warnings?.[0]).toMatch(/^site.sls:3: .*'coment'.*Did you mean 'comment'\?$/);
  expect(results.state?.comment).toBe("site.sls:4: There is no state 'test.nopp'. Did you mean 'test.nop'?");
  expect(results.requisite?.comment).toMatch(/^site.sls:7: .*Did you mean 'argument'\?$/);
  expect(results.module?.comment).toEndWith("Did you mean 'test: argument'?");
});

test("a value that changes type on its way into a state is reported in the result", () => {
  using tree = site("a:\n  test.nop:\n    - version: {{ pillar.version }}\n");
  expect(tree.apply('pillar={"version": "3006.10"}').a?.warnings?.[0]).toStartWith("site.sls:3: ");
});

test("a cycle is printed", () => {
  using tree = site("a: {test.nop: [require: [b]]}\nb: {test.nop: [require: [c]]}\nc: {test.nop: [require: [a]]}");
  expect(tree.apply().c?.comment).toEndWith("test: a -> test: b -> test: c -> test: a");
});

test.each([
  ["require", 1],
  ["require", -1],
  ["prereq", 1],
])("a chain of 10,000 states by %s, step %d, runs whole", (requisite, step) => {
  using tree = site(`#!json\n${JSON.stringify(chain(10_000, requisite, step))}`);
  const ids = Object.keys(tree.apply());
  expect(ids).toHaveLength(10_000);
  expect(ids[0]).toBe(requisite === "require" && step === 1 ? "s9999" : "s0");
});

function chain(length: number, requisite: string, step: number) {
  const argsOf = (next: number) => (next >= 0 && next < length ? [{ [requisite]: [{ test: `s${next}` }] }] : []);
  return Object.fromEntries(Array.from({ length }, (_, n) => [`s${n}`, { "test.nop": argsOf(n + step) }]));
}

test("in random graphs, each state runs once, after all that it requires, and fails if any of that did", () => {
  const random = seededRandom(4);
  for (let round = 0; round < 20; round++) {
    const ids = Array.from({ length: 30 }, (_, n) => `s${n}`);
    const states = ids.map((id, n) => ({
      id,
      fails: random.chance(0.1),
      needs: ids.slice(0, n).filter(() => random.chance(0.1)),
    }));
    const lines = states.map(({ id, fails, needs }) => {
      const order = random.below(100);
      return `${id}: {test.${fails ? "fail_without_changes" : "nop"}: [order: ${order}, require: [${needs}]]}`;
    });
    using tree = site(lines.join("\n"));
    const results = tree.apply();
    const order = Object.keys(results);
    expect(order.toSorted()).toEqual(ids.toSorted());
    for (const { id, fails, needs } of states) {
      expect(needs.filter((need) => order.indexOf(need) > order.indexOf(id))).toEqual([]);
      expect(results[id]?.result).toBe(!fails && needs.every((need) => results[need]?.result));
    }
  }
});

test("any tangle of requisites ends, with one result for each state", () => {
  const random = seededRandom(5);
  const ids = Array.from({ length: 8 }, (_, n) => `s${n}`);
  const requisite = () => `${random.pick(["require", "prereq", "onfail_all", "watch_any"])}: [${random.pick(ids)}]`;
  for (let round = 0; round < 60; round++) {
    using tree = site(
      ids.map((id) => `${id}: {test.succeed_with_changes: [${requisite()}, ${requisite()}]}`).join("\n"),
    );
    expect(Object.keys(tree.apply()).sort()).toEqual(ids);
  }
});

test("a prereq holds when one of its targets depends on another through a third state", () => {
  using tree = site(`
config: {test.succeed_with_changes: [require: [folder]]}
folder: {test.nop: [require: [package]]}
package: test.nop
stop: {test.succeed_with_changes: [prereq: [package, config]]}`);
  const results = tree.apply();
  expect(Object.keys(results)).toEqual(["stop", "package", "folder", "config"]);
  expect(results.stop?.changes).toHaveProperty("testing");
});

test("prereq takes globs, and onfail_all waits for states that come later", () => {
  using tree = site(`
rescue: {test.succeed_with_changes: [onfail_all: [drain, deploy-1]]}
deploy-1: test.succeed_with_changes
drain: {test.fail_without_changes: [prereq: [test: deploy-*]]}`);
  const results = tree.apply();
  expect(Object.keys(results)).toEqual(["drain", "deploy-1", "rescue"]);
  expect(results["deploy-1"]).toMatchObject({ result: false, comment: expect.stringContaining("test: drain") });
  expect(results.rescue?.changes).toHaveProperty("testing");
});

test("a state that throws fails alone, and each result is journaled and shown as it comes", () => {
  using tree = site("a: bug.hit\nb: test.succeed_with_changes");
  const seen: string[] = [];
  const note = (text: string) => void seen.push(text);
  const context = tree.context({ ...silentJob("1"), isFollowed: true, output: note, stateFinished: note });
  const bug = defineState({
    doc: "",
    args: { name: arg.value("") },
    observe: () => JSON.parse("{"),
    plan: (_, plan) => plan,
  });
  const findState = (name: string) => (name === "bug.hit" ? bug : context.registry.findState(name));
  expect(tree.call(["state.apply", "site"], { ...context, registry: { ...context.registry, findState } }).retcode).toBe(
    2,
  );
  expect(seen).toEqual([
    "bug_|-a_|-a_|-hit",
    expect.stringMatching(/^FAILED {2}bug.hit a: Internal error/),
    "test_|-b_|-b_|-succeed_with_changes",
    "changed test.succeed_with_changes b\n",
  ]);
});

test("fire_event sends the result when there is a master", () => {
  using tree = site("a: {test.nop: [fire_event: True]}\nb: test.nop\nc: {test.nop: [fire_event: my/tag]}");
  const tags: string[] = [];
  const send = defineFunction({
    doc: "",
    args: { tag: arg.string(""), data: arg.dict("") },
    run: ({ tag }): Value => tags.push(tag),
  });
  const context = tree.context(silentJob("7"));
  const findFunction = (name: string) => (name === "event.send" ? send : context.registry.findFunction(name));
  const master = {} as Context["site"]["master"];
  tree.call(["state.apply", "site"], {
    ...context,
    site: { ...context.site, master },
    registry: { ...context.registry, findFunction },
  });
  expect(tags).toEqual(["salt/state_result/7/web1/a", "salt/state_result/7/web1/my/tag"]);
});

test("a condition that YAML turned into a bool is pointed out", () => {
  using tree = site("a: {test.nop: [onlyif: false]}");
  expect(tree.apply().a?.warnings?.[0]).toContain("Does it need quotes?");
});

test.skipIf(!isRoot)("runas is the user of a state's commands (needs root)", () => {
  using tree = site(`a: {test.succeed_with_changes: [runas: nobody, check_cmd: ['test "$(id -un)" = nobody']]}`);
  expect(tree.apply().a?.result).toBe(true);
});

test("reload_grains shows new grains to later states", () => {
  using tree = site(`
write: {cmd.run: [name: "echo 'role: db' > @ROOT@/etc/grains", reload_grains: True]}
read: {test.succeed_without_changes: [comment: "__slot__:salt:grains.get(role)"]}`);
  expect(tree.apply().read?.comment).toBe("db");
});

test("a pillar that breaks on reload stops the run", () => {
  using tree = new Tree({
    "salt/site.sls": `a: {cmd.run: [name: "rm @ROOT@/pillar/data.sls", reload_pillar: True]}\nb: test.nop`,
    "pillar/top.sls": "base: {'*': [data]}",
    "pillar/data.sls": "key: 1",
  });
  expect(Object.values(tree.apply()).map(({ result }) => result)).toEqual([false]);
});

test("state.disable refuses an SLS until state.enable", () => {
  using tree = site("a: test.nop");
  const context = tree.context();
  tree.call(["state.disable", "site"], context);
  expect(tree.call(["state.apply", "site"], context).value[0]).toContain("state.enable 'site'");
  const later = { ...tree.context(), grains: context.grains };
  tree.call(["state.enable", "site"], later);
  expect(tree.call(["state.apply", "site"], later).retcode).toBe(0);
});

test("parallel states meet each other, get the run's pillar, and may return much or die", async () => {
  const meet = (own: string, other: string) =>
    `${own}: {cmd.run: [name: "touch ${own}; until test -f ${other}; do sleep 0.01; done", cwd: @ROOT@, parallel: True]}`;
  using tree = site(`
${meet("left", "right")}
${meet("right", "left")}
large: {cmd.run: [name: "yes | head -c 1000000", parallel: True]}
sees-pillar: {test.check_pillar: [present: given, parallel: True]}
dies: {cmd.run: [name: "kill -9 $PPID", parallel: True]}
held: {cmd.run: [name: "touch @ROOT@/held", parallel: True, onlyif: "false"]}`);
  const { stdout } = await runProcess(tree.command("state.apply", "site", "pillar={given: 1}"));
  expect(Object.values(JSON.parse(stdout).local)).toMatchObject([
    { result: true },
    { result: true },
    { changes: { stdout: expect.stringMatching(/^[y\n]{999999}$/) } },
    { result: true },
    { result: false, comment: expect.stringContaining("signal 9") },
    { result: true },
  ]);
  expect(existsSync(tree.path("held"))).toBe(false);
});

test.each([
  ["a.b()", { positional: [], path: undefined, suffix: undefined }],
  [`a.b( x , "y, ~z)" ,'it\\'s', [1,2])`, { positional: ["x", "y, ~z)", "it's", "[1,2]"] }],
  ["a.b(k=v=w).c.0 ~ /d~e", { keywords: new Map([["k", "v=w"]]), path: "c.0", suffix: "/d~e" }],
])("the slot %s is read", (call, parts) => {
  expect(parseSlot(`__slot__:salt:${call}`)).toMatchObject(parts);
});

test.each(["a.b", "a.b(x", "a.b(x) y", "(x)"])("%s is no slot", (call) => {
  expect(parseSlot(`__slot__:salt:${call}`)).toBeUndefined();
});
