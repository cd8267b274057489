// Salt's syntax for who may call what.
import { expect, test } from "bun:test";
import { covers, grantsFor, readPermissions } from "../../src/config/permissions.ts";
import { loadYaml } from "../../src/formats/yaml/load.ts";

const yaml = (text) => loadYaml(text, "test");
const members = new Map([
  ["web*", new Set(["web1"])],
  ["db*", new Set(["db1"])],
]);
const restart = "[{'web*': [{service.restart: {args: ['nginx|haproxy', null], kwargs: {wait: '\\d+'}}}]}]";
const waits = (seconds) => `{__kwarg__: true, wait: ${seconds}}`;

test.each([
  ["[test.ping]", "test.ping", "[]", "db1", true],
  ["[test.ping]", "test.ping2", "[]", "db1", false],
  ["['test.ping|grains.get']", "test.pinger", "[]", "db1", false],
  ["['test.*']", "test.ping,test.echo", "[]", "db1", true],
  ["['test.*']", "test.ping,cmd.run", "[]", "db1", false],
  ["['.*']", "test.ping,", "[]", "db1", false],
  ["[{'web*': test.ping}]", "test.ping", "[]", "web1", true],
  ["[{'web*': [test.ping]}]", "test.ping", "[]", "web1 db1", false],
  ["[{'web*': [test.ping]}, {'db*': [test.ping]}]", "test.ping", "[]", "web1 db1", true],
  ["[{'web*': [test.ping]}, {'db*': [test.echo]}]", "test.ping,test.echo", "[]", "web1", false],
  [restart, "service.restart", `[nginx, 1, ${waits(3)}]`, "web1", true],
  [restart, "service.restart", `[nginx;id, 1, ${waits(3)}]`, "web1", false],
  [restart, "service.restart", `["nginx\\n", 1, ${waits(3)}]`, "web1", false],
  [restart, "service.restart", `[nginx, ${waits(3)}]`, "web1", false],
  [restart, "service.restart", `[nginx, 1, ${waits("x")}]`, "web1", false],
  [restart, "service.restart,service.restart", `[[nginx, 1, ${waits(3)}], [sshd]]`, "web1", false],
])("%s, for %s %s on %s: %p", (entries, fun, args, ids, expected) => {
  const grants = readPermissions("peer", yaml(`me: ${entries}`)).grantsOf("me");
  expect(covers(grantsFor(grants, fun, yaml(args)), ids.split(" "), members)).toBe(expected);
});

test("a name has the grants of every pattern that matches the whole of it", () => {
  const permissions = readPermissions("peer_run", yaml("{web1: [a.b], 'web.*': [c.d], db: null}"));
  expect(["web1", "web10", "aweb1", "db"].map((name) => permissions.grantsOf(name).length)).toEqual([2, 1, 0, 0]);
});

test.each(["['(']", "[[a.b]]", "[{'*': [{a.b: {arg: [x]}}]}]", "[{'*': [{a.b: [x]}]}]"])("%s is refused", (entries) => {
  expect(() => readPermissions("peer", yaml(`me: ${entries}`))).toThrow("In 'peer', under 'me'");
});
