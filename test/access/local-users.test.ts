// Other users of the master's host, under `publisher_acl`.
import { expect, test } from "bun:test";
import { chmodSync, copyFileSync, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { limits } from "../../src/config/limits.ts";
import { pack, withLength } from "../../src/wire/frame.ts";
import { sharedSocketPath } from "../../src/wire/local.ts";
import { isRoot, runProcess, saltbox } from "../support/binary.ts";
import { Fleet, Running, until } from "../support/fleet.ts";
import { HELD, release } from "../support/jobs.ts";
import { audited, auditPath } from "./support.ts";

const [DAEMON, NOBODY] = [1, 65534];
const asUser = (uid) => ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups"];
const needs = test.skipIf(!isRoot || !process.env.SALTBOX_BIN);

/** Gives a user's command line. The checkout may be closed to them, so they get a copy of the binary. */
function commandsIn(fleet) {
  const binary = fleet.scratch.path("saltbox");
  copyFileSync(saltbox[0], binary);
  chmodSync(binary, 0o755);
  return (uid, name, ...words) => [...asUser(uid), binary, name, "-c", fleet.master.configDir, ...words];
}

async function reload(fleet, settings) {
  const mark = fleet.master.process.stderr.length;
  fleet.master.configure(settings);
  fleet.master.process.signal("SIGHUP");
  await until("the reload", () => fleet.master.process.stderr.includes("Reloaded the configuration", mark));
}

needs("a local user runs what publisher_acl grants, and only while it is set (needs root and the binary)", async () => {
  await using fleet = await Fleet.start({ minions: ["web1", "db1"], master: { log_file: "/var/log/saltbox/master" } });
  const command = commandsIn(fleet);
  const run = (uid, ...words) => runProcess(command(uid, "run", "--out=json", ...words));
  const sockDir = dirname(fleet.master.socketPath);
  expect(existsSync(sharedSocketPath(sockDir))).toBe(false);
  expect((await run(NOBODY, "web1", "test.ping")).stderr).toContain("'publisher_acl' name you");

  await reload(fleet, { publisher_acl: { nobody: [{ "web*": ["test.*", "cmd.run"] }, "@manage"] } });
  expect(await run(NOBODY, "web1", "test.ping")).toMatchObject({ status: 0, stdout: expect.stringContaining("true") });
  await audited(auditPath(fleet), { event: "job", via: "socket", user: "nobody", uid: NOBODY, fun: "test.ping" });
  const large = await run(NOBODY, "web1", "cmd.run", "head -c 12000000 /dev/zero | tr '\\0' x");
  expect([large.stderr, JSON.parse(large.stdout).web1.length]).toEqual(["", 12_000_000]);
  expect((await run(NOBODY, "*", "test.ping")).stderr).toContain("nobody may not run test.ping on all the hosts");
  expect((await run(DAEMON, "web1", "test.ping")).stderr).toContain("grants daemon nothing");
  await audited(auditPath(fleet), { event: "refusal", user: "daemon", uid: DAEMON });
  expect((await runProcess(command(NOBODY, "token", "list"))).stderr).toContain("nobody may not");
  const runner = (...words) => runProcess(command(NOBODY, "runner", "--out=json", ...words));
  expect(JSON.parse((await runner("manage.up")).stdout)).toEqual(["web1"]);
  expect((await runner("cache.grains")).stderr).toContain("nobody may not run runner.cache.grains");
  expect(statSync(sockDir).mode & 0o077).toBe(0);

  const waiting = new Running(command(NOBODY, "run", "-v", "web1", "cmd.run", HELD));
  await audited(auditPath(fleet), { event: "job", fun: "cmd.run" });
  await until("the held job", async () => Object.keys(await fleet.runner("jobs.active")).length > 0);
  await fleet.master.stop();
  await fleet.master.start();
  release(fleet.minion("web1"));
  expect((await waiting.finished).status).toBe(0);

  await reload(fleet, { publisher_acl_blacklist: { users: ["nob*"] } });
  expect((await run(NOBODY, "web1", "test.ping")).stderr).toContain("nobody may not run test.ping");
  await reload(fleet, { publisher_acl: null });
  expect(existsSync(sharedSocketPath(sockDir))).toBe(false);
});

needs("a local user cannot speak for a job, or take others' connections (needs root and the binary)", async () => {
  await using fleet = await Fleet.start({ master: { publisher_acl: { "nobody|daemon": ["test.ping"] } } });
  const job = await fleet.submit("web1", "test.ping");
  const request = { version: 1, id: 1, operation: "keys.list", credential: { job, isInRunner: true } };
  const script = `
    for (let count = 0; count < ${2 * limits.sharedConnectionsMax}; count++) {
      const socket = require("node:net").connect(${JSON.stringify(sharedSocketPath(dirname(fleet.master.socketPath)))});
      socket.write(Buffer.from("${Buffer.concat(withLength(pack(request))).toString("hex")}", "hex"));
      socket.on("data", (data) => console.log(data.includes("may not") ? "refused" : "answered"));
      socket.on("error", () => {}).on("close", () => console.log("closed"));
    }`;
  const crowd = new Running(["node", "-e", `process.setgid(${DAEMON}); process.setuid(${DAEMON}); ${script}`]);
  try {
    const count = (word) => crowd.stdout.split("\n").filter((line) => line === word).length;
    await until("every outcome", () => crowd.stdout.split("\n").length > 2 * limits.sharedConnectionsMax);
    expect([count("refused"), count("answered")]).toEqual([limits.sharedConnectionsMax / limits.sharedParts, 0]);
    expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
    expect((await runProcess(commandsIn(fleet)(NOBODY, "run", "web1", "test.ping"))).status).toBe(0);
  } finally {
    await crowd.stop();
  }
});
