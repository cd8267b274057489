// Every mistake gets one message with its remedy, a status that is not 0, and no stack trace.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { commands } from "../../src/cli/dispatch.ts";
import { isRoot, runProcess, Scratch, saltbox } from "../support/binary.ts";
import { Fleet, freePort } from "../support/fleet.ts";

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.start();
}, 60_000);
afterAll(() => fleet[Symbol.asyncDispose]());

function expectRefusal(finished, status: number, message: RegExp) {
  expect(finished).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
  // All that may follow the message is an excerpt from the file.
  expect(finished.stderr).toMatch(/^.+\n(?:[ >]+\d+ \|.*\n)*$/);
}

test.each(["link", "join"])("a %s port in use", async (name) => {
  const ports = { link: freePort(), join: freePort(), [name]: fleet.ports[`${name}_port`] };
  const flags = [`--link-port=${ports.link}`, `--join-port=${ports.join}`, `--root-dir=${fleet.scratch.path(name)}`];
  const finished = await fleet.command(["master", "--interface=127.0.0.1", ...flags]);
  expectRefusal(finished, 1, new RegExp(`port ${ports[name]} .* in use.* --${name}-port`));
});

test("a second daemon on the same folder, which leaves the first alone", async () => {
  for (const { role, configDir } of [fleet.master, fleet.minion("web1")]) {
    expectRefusal(await fleet.command([role, "-c", configDir]), 1, /is already running on .* --root-dir/);
  }
  expect(await fleet.results("*", "cmd.run", "echo hi")).toEqual({ web1: "hi" });
});

test.each([
  [["run", "*", "test.ping"]],
  [["runner", "jobs.list_jobs"]],
  [["key"]],
  [["cp", "*", import.meta.path, "copy"]],
  [["status", "master"]],
])("%j with no master", async (words) => {
  const finished = await fleet.command([...words, "--root-dir", fleet.scratch.path("unused")]);
  expectRefusal(finished, 1, /No master is running .* Start one with 'saltbox master'/);
});

test.each([
  ["file_roots: [a\n", /master:1: A \[ or \{ is never closed/],
  ["file_roots:\n\tbase: []\n", /master:2: .* use spaces/],
  ["\nlink_port: many\n", /master:2: 'link_port' must be a whole number from 1 to 65535/],
  ["log_file: udp://127.0.0.1:514\n", /master:1: 'log_file' must be a file's path/],
  ["- a\n", /master:1: expected lines of 'key: value'/],
])("the configuration %j", async (text, message) => {
  using scratch = new Scratch({ master: text });
  const flags = ["-c", scratch.root, "--root-dir", scratch.root];
  expectRefusal(await fleet.command(["master", "--interface=127.0.0.1", ...flags]), 1, message);
  expectRefusal(await fleet.command(["key", ...flags]), 1, message);
});

test("a configuration folder that is missing, or is the file", async () => {
  expectRefusal(await fleet.command(["key", "-c", fleet.scratch.path("absent")]), 1, /does not exist\. Give -c/);
  expectRefusal(await fleet.command(["key", "-c", `${fleet.master.configDir}/master`]), 1, /is a file\. Give -c/);
});

test.each(["etc/master", "etc/master.d", "etc", "."])("a configuration whose %s is unreadable", async (path) => {
  using scratch = new Scratch({ "site/etc/master": "", "site/etc/master.d/a.conf": "" });
  // Root reads anything, unless it gives up the capabilities to.
  const asMortal = isRoot ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  chmodSync(scratch.path("site", path), 0);
  const finished = await runProcess([...asMortal, ...saltbox, "key", "-c", scratch.path("site/etc")]);
  chmodSync(scratch.path("site", path), 0o700);
  expectRefusal(finished, 1, /Cannot read .* \(EACCES\)\. Run as a user who can/);
});

test.each([
  [["nobody", "test.ping"], 2, /No minions matched the target\..*'saltbox key'/],
  [["web1", "test.ping", "--statik"], 64, /no flag '--statik'\. Did you mean '--static'\?/],
  [["web1", "test.ping", "--out=jsno"], 64, /Did you mean 'json'\?/],
  [["web1", "test.ping", "-t", "soon"], 64, /must be a number/],
  [["web1", "test.ping", "--return=mysql"], 64, /There is no returner 'mysql'/],
  [["web1"], 64, /Name a target and a function/],
  [["web1", "test.ping,test.echo", "hi"], 64, /2 functions need 2 lists of arguments/],
  [["web1", "test.ping,"], 64, /lacks a function's name/],
  [["-G", "-E", "web1", "test.ping"], 64, /Join them with -C/],
  [["-G", "os", "test.ping"], 1, /Write it as KEY:VALUE/],
  [["-E", "(", "test.ping"], 1, /never closed/],
  [["-N", "front", "test.ping"], 1, /no nodegroup 'front'/],
  [["jobs.list_job", "20200101000000000000"], 1, /There is no job .*jobs\.list_jobs/],
])("run %j", async (words, status, message) => expectRefusal(await fleet.run(...words), status, message));

test("an unknown function gets a suggestion from each command", async () => {
  const run = await fleet.run("web1", "test.pong");
  expect([run.status, run.stdout]).toEqual([1, "web1:\n    'test.pong' is not available. Did you mean 'test.ping'?\n"]);
  expectRefusal(await fleet.minion("web1").call("test.pong"), 255, /Did you mean 'test\.ping'\?/);
  const runner = await fleet.command(["runner", "-c", fleet.master.configDir, "jobs.list_jbos"]);
  expectRefusal(runner, 1, /Did you mean 'jobs\.list_jobs?'\?/);
});

const offered = [...commands].filter(([, { isHidden }]) => !isHidden).map(([word]) => word);

test.each(offered)("%s refuses an unknown flag, and the help that it points to has examples", async (word) => {
  expectRefusal(await fleet.command([word, "--frobnicate"]), 64, new RegExp(`See 'saltbox ${word} --help'`));
  const { status, stdout } = await fleet.command([word, "--help"]);
  expect([status, stdout]).toEqual([0, expect.stringContaining(`\nExamples:\n  saltbox ${word}`)]);
});
