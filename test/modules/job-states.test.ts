// The states of grains, module, environ and http.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

test("grains are set, added to, taken from and removed", () => {
  using minion = new ScratchMinion();
  const observe = () => existsSync(minion.path("etc/grains")) && readFileSync(minion.path("etc/grains"), "utf8");
  const reporting = (reported: object) => ({ reported, observe });
  expectRefusal(minion, "grains.exists", { name: "site:rack" }, "does not exist");
  expectConvergence(
    minion,
    "grains.present",
    { name: "site|rack", delimiter: "|", value: 1 },
    reporting({ site: { rack: 1 } }),
  );
  expectConvergence(minion, "grains.list_present", { name: "roles", value: "a" }, reporting({ new: { roles: ["a"] } }));
  expectConvergence(minion, "grains.append", { name: "roles", value: ["a", "b"] }, { observe });
  expectConvergence(minion, "grains.list_absent", { name: "roles", value: "a" }, { observe });
  expectRefusal(minion, "grains.absent", { name: "site" }, "force=True");
  expectConvergence(minion, "grains.absent", { name: "site", force: true }, { observe });
  expect(observe()).toBe("roles:\n- b\nsite: null\n");
});

test("module.run passes further arguments, and warns of one that has no effect", () => {
  using minion = new ScratchMinion();
  minion.write("salt/main.sls", "test.arg: {module.run: [args: [1], kwargs: {a: b}, stray: 1]}");
  expect(Object.values(minion.call("state.apply", ["main"]))).toMatchObject([
    { changes: { ret: { args: [1], kwargs: { a: "b" } } }, warnings: [expect.stringContaining("'stray'")] },
  ]);
});

test("environ.setenv reaches later commands, though earlier ones have run", () => {
  using minion = new ScratchMinion();
  const name = "SALTBOX_TEST_VARIABLE";
  const seen = () => minion.call("cmd.run", [`printenv ${name} || echo unset`]);
  minion.state("environ.setenv", { name, value: "a; $(b)" }, true);
  expect(seen()).toBe("unset");
  expect(minion.state("environ.setenv", { name, value: "a; $(b)" }).changes).toEqual({ [name]: "a; $(b)" });
  expect(seen()).toBe("a; $(b)");
  expect(minion.state("environ.setenv", { name, value: "a; $(b)" }).changes).toEqual({});
  minion.state("environ.setenv", { name, value: false, false_unsets: true });
  expect(seen()).toBe("unset");
});

/** It has a process of its own, since states block this one. */
const SLOW_STARTER = `let count = 0;
const fetch = () => new Response(\`request \${++count}\`, { status: count < 3 ? 503 : 200 });
console.log(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch }).url.href);`;

test("the http states judge an answer, wait for a good one, and ask nothing in a dry run", async () => {
  using minion = new ScratchMinion();
  await using server = Bun.spawn([process.execPath, "-e", SLOW_STARTER], { stdout: "pipe" });
  const name = Buffer.from((await server.stdout.getReader().read()).value)
    .toString()
    .trim();
  expect(minion.state("http.query", { name, status: 200 }, true).result).toBeNull();
  expectRefusal(minion, "http.query", { name, status: 200 }, "The status is 503, not 200.");
  const wait = (args: object) => minion.state("http.wait_for_successful_query", { name, request_interval: 0, ...args });
  expect(wait({ status: [200, 204] })).toMatchObject({ result: true, data: { text: "request 3" } });
  minion.write("salt/main.sls", `${name}: {http.query: [status: 200, no_log: True]}`);
  expect(JSON.stringify(minion.call("state.apply", ["main"]))).not.toContain("request");
  expect(wait({ match: "^never", match_type: "pcre", wait_for: 0.01 }).result).toBe(false);
});
