// The audit log, and API tokens from the command line.
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { Logger } from "../../src/host/log.ts";
import { AuditLog } from "../../src/master/audit/log.ts";
import { Scratch } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { audited, auditPath, clientOf, entriesIn, logIn, refusal, runAs } from "./support.ts";

const external_auth = { file: { ann: [{ "web*": ["test.*"] }] } };

test("every way of starting a job is recorded, with decisions and refusals, and no argument", async () => {
  await using fleet = await Fleet.start({
    master: {
      external_auth,
      peer: { web1: ["test.true"] },
      reactor: [{ go: ["salt://react.sls"] }],
      schedule: { tick: { function: "test.arg", seconds: 3600, run_on_start: true } },
      publisher_acl_blacklist: { modules: ["disk.*"] },
    },
    files: { "salt/react.sls": "ask: {local.publish.publish: [{tgt: web1}, {arg: [web1, test.true]}]}" },
  });
  const path = auditPath(fleet);
  const jid = await fleet.submit("web*", "test.echo", "hunter2");
  const where = { target: "web*", target_type: "glob", hosts: ["web1"], host_count: 1 };
  await audited(path, { event: "job", via: "socket", uid: process.getuid(), jid, fun: "test.echo", ...where });
  await fleet.runner("event.send", "go");
  await audited(path, { event: "job", via: "reaction", fun: "publish.publish" });
  await audited(path, { event: "job", via: "peer", user: "peer:web1", fun: "test.true" });
  await audited(path, { event: "job", via: "schedule", origin: "tick", fun: "runner.test.arg" });
  await fleet.runner("salt.execute", "web1", "test.false");
  await audited(path, { event: "job", via: "job", fun: "test.false" });
  await audited(path, { event: "key", via: "join", action: "accept", minion: "web1" });

  const { token, login } = await logIn(fleet, "ann");
  const ann = { via: "api", user: "ann", eauth: "file", address: "127.0.0.1", token: login.id.slice(0, 12) };
  using client = clientOf(fleet, { token, address: "127.0.0.1" });
  await runAs(client, "web1", "test.ping");
  const forged = 'x\n{"event":"job"}\u2028\x1b[2J';
  expect(await refusal(runAs(client, forged, "cmd.run", ["hunter2"]))).toBe("forbidden");
  await client.call("access.close", undefined);
  await audited(path, { event: "login", user: "ann", token: ann.token });
  await audited(path, { event: "job", ...ann, fun: "test.ping" });
  await audited(path, { event: "refusal", ...ann, fun: "cmd.run", target: forged });
  await audited(path, { event: "logout", ...ann });
  expect((await fleet.run("web1", "test.ping,disk.usage", ",")).stderr).toContain("publisher_acl_blacklist");
  await audited(path, { event: "refusal", via: "socket", fun: "test.ping,disk.usage" });
  expect(readFileSync(path, "utf8")).not.toMatch(new RegExp(`hunter2|${token}|[^\n -~]`));
  expect(statSync(path).mode & 0o777).toBe(0o600);

  renameSync(path, `${path}.moved`);
  fleet.master.process.signal("SIGHUP");
  await audited(path, { event: "reload" });
  await fleet.key("-y", "-r", "web1", "--include-accepted");
  await audited(path, { event: "key", via: "socket", action: "reject", minion: "web1" });
  await fleet.master.stop();
  await fleet.key("-y", "-d", "web1");
  await audited(path, { event: "key", via: "store", action: "delete", minion: "web1" });
});

test("an API token is made, listed and revoked, with or without a running master", async () => {
  await using fleet = await Fleet.start({ master: { external_auth } });
  const command = (...words) => fleet.command(["token", "-c", fleet.master.configDir, ...words]);
  const token = (await command("create", "--api", "--user", "ann", "--note", "deploys")).stdout.trim();
  const [[id, listed]] = Object.entries((await command("list", "--out=json")).json());
  expect(listed).toMatchObject({ kind: "api", user: "ann", eauth: "file", note: "deploys", expires: null });
  using client = clientOf(fleet, { token });
  expect((await runAs(client, "web1", "test.ping")).returns).toEqual({ web1: true });
  expect(await refusal(runAs(client, "web1", "cmd.run", ["true"]))).toBe("forbidden");
  await command("revoke", id);
  expect(await refusal(runAs(client, "web1", "test.ping"))).toBe("unauthenticated");
  await audited(auditPath(fleet), { event: "token", action: "revoke", id });
  const actions = entriesIn(auditPath(fleet)).filter(({ event }) => event === "token");
  expect(actions.map(({ action }) => action)).toEqual(["create", "use", "revoke"]);

  expect((await command("create", "--api", "--user", "eve")).stderr).toContain("grants eve nothing");
  expect((await command("create", "--api", "--user", "ann", "--eauth", "the owner")).stderr).toContain(
    "which has file",
  );
  expect((await command("create", "--user", "ann")).stderr).toContain("go with --api");
  await fleet.master.stop();
  const offline = (await command("create", "--api", "--user=ann", "--expires=1d", "--out=json")).json();
  expect(Date.parse(offline.expires) - Date.parse(offline.created)).toBe(86_400_000);
  expect((await command("revoke", offline.token)).stderr).toContain(`${offline.id} is revoked`);
  expect((await command("list", "--out=json")).json()).toEqual({});
});

function auditIn(scratch, lines = []) {
  const config = { audit_log: scratch.path("audit"), audit_log_bytes: 4096 };
  return new AuditLog(config, new Logger("error", "text", (line) => lines.push(line)));
}

test("the log is rotated, and a flood of refusals pushes out nothing else", async () => {
  using scratch = new Scratch();
  const audit = auditIn(scratch);
  audit.note("key", { via: "socket" });
  for (let count = 0; count < 400; count++) {
    audit.refusal({ via: "api" }, { cause: "x".repeat(100) });
    await audit.close();
  }
  const events = entriesIn(scratch.path("audit")).map(({ event }) => event);
  expect([events[0], events.at(-1), existsSync(scratch.path("audit.1"))]).toEqual(["key", "overflow", false]);
  for (let count = 0; count < 200; count++) {
    audit.note("key", { via: "socket" }, { minion: "x".repeat(100) });
    await audit.close();
  }
  const names = readdirSync(scratch.root);
  expect(names).toHaveLength(10);
  for (const name of names) expect(statSync(scratch.path(name)).size).toBeLessThanOrEqual(4096);
});

test("entries that cannot be written are counted, and the log says so when it can", async () => {
  using scratch = new Scratch({ other: "untouched" });
  const errors = [];
  const audit = auditIn(scratch, errors);
  symlinkSync(scratch.path("other"), scratch.path("audit"));
  for (const event of ["one", "two"]) audit.note(event, { via: "socket" });
  await until("both to be dropped", () => audit.droppedCount === 2);
  expect([errors.length, readFileSync(scratch.path("other"), "utf8")]).toEqual([1, "untouched"]);
  rmSync(scratch.path("audit"));
  audit.note("three", { via: "socket" });
  await audit.close();
  expect(entriesIn(scratch.path("audit"))).toMatchObject([{ event: "three" }, { event: "dropped", count: 2 }]);
});
