// Every operation of the gate, for every role. What is not granted is refused, and changes nothing.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import * as v from "valibot";
import { zmq } from "../../src/host/native/load.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { fromZ85 } from "../../src/wire/link-keys.ts";
import { operatorParams } from "../../src/wire/operations.ts";
import { Fleet, until } from "../support/fleet.ts";
import { clientFor, clientOf, logIn, refusal, runAs } from "./support.ts";

let fleet: Fleet;
let owner: ReturnType<typeof clientOf>;
/** A job on db1. */
let jid: string;

beforeAll(async () => {
  const users = { ann: [{ "web*": ["test.ping"] }], bob: [{ "web*": [".*"] }, "@runner"], gone: [".*"] };
  fleet = await Fleet.start({
    minions: ["web1", "db1"],
    master: { external_auth: { file: users } },
    minion: { mine_functions: { "test.echo": ["mined"] } },
    files: {
      "pillar/top.sls": "base: {'*': [own]}",
      "pillar/own.sls": "secret: of-{{ grains.id }}",
      "salt/both.sls": "step: {salt.function: [name: cmd.run, tgt: '*', arg: ['touch $HOST_DIR/reached']]}",
    },
  });
  owner = clientOf(fleet);
  ({ jid } = await runAs(owner, "db1", "test.exception", ["failed"]));
});

afterAll(async () => {
  owner[Symbol.dispose]();
  await fleet[Symbol.asyncDispose]();
});

/** The plainest value that fits the schema, aimed at db1 and its job. */
function sampleOf(schema, name?) {
  const key = fromZ85(zmq().curveKeyPair()).publicKey;
  const wanted = { jid, fun: "runner.test.arg", targetType: "glob", publicKey: key }[name];
  if (schema.type === "object")
    return Object.fromEntries(Object.entries(schema.entries).map(([name, field]) => [name, sampleOf(field, name)]));
  const choices = [wanted, undefined, "db1", ["db1"], 1, false, [], "0123456789abcdef", schema.options?.[0]];
  return choices.slice(wanted ? 0 : 1).find((value) => v.is(schema, value));
}

const ask = (client, name) =>
  client.call(name, sampleOf(operatorParams[name]), { body: encode(dict({ arg: [] })), onItem() {} });

const stored = async () =>
  JSON.stringify([
    ...(await Promise.all(["keys.list", "tokens.list", "access.list"].map((name) => owner.call(name, undefined)))),
    await owner.call("jobs.list", { limit: 1000 }),
    await owner.call("cache.get", { ids: ["db1"] }),
  ]);

const OPERATIONS = Object.keys(operatorParams);
const NO_OPERATIONS = ["constructor", "__proto__", "toString", "pillar.compile", "peers.publish"];

test("a token that is unknown, expired, revoked or no longer granted anything gets no operation", async () => {
  const revoked = await logIn(fleet, "bob");
  await owner.call("access.revoke", { id: revoked.login.id });
  const { token: ungranted } = await logIn(fleet, "gone");
  fleet.master.configure({
    external_auth: { file: { ann: [{ "web*": ["test.ping"] }], bob: [{ "web*": [".*"] }, "@runner"] } },
  });
  fleet.master.process.signal("SIGHUP");
  await fleet.master.process.says("Reloaded the configuration");
  const { token: expired } = await logIn(fleet, "bob", { lifeMs: 0 });
  const before = await stored();
  for (const token of ["", "0".repeat(40), revoked.login.id, revoked.token, expired, ungranted]) {
    using client = clientOf(fleet, { token, isInRunner: true });
    for (const name of OPERATIONS) expect(await refusal(ask(client, name)), name).toBe("unauthenticated");
    for (const name of NO_OPERATIONS) expect(await refusal(client.call(name)), name).toBe("unauthenticated");
  }
  expect(await stored()).toBe(before);
});

test("a user limited to web* learns nothing of db1 from any operation, and changes nothing", async () => {
  using ann = await clientFor(fleet, "ann");
  const before = await stored();
  // The first ends her login, and the second never ends.
  for (const name of OPERATIONS.filter((name) => name !== "access.close" && name !== "events.listen")) {
    expect(v.is(operatorParams[name], sampleOf(operatorParams[name])), `a sample for ${name}`).toBe(true);
    const told = await ask(ann, name).then(
      ({ result, body }) => Bun.inspect(result, { depth: 20 }) + Buffer.from(body),
      (error) => (error.kind === "forbidden" || error.message.startsWith("There is no job") ? "" : `db1? ${error}`),
    );
    // A random id in hexadecimal may have those three characters in it.
    expect(told.replace(/\b[\da-f]{64}\b/g, ""), name).not.toMatch(new RegExp(`db1|${jid}`));
  }
  for (const name of NO_OPERATIONS) expect(await refusal(ann.call(name))).toContain("has no operation");
  expect(await stored()).toBe(before);
});

test("runners keep their caller's hosts", async () => {
  using bob = await clientFor(fleet, "bob");
  const run = async (name, ...arg) => (await runAs(bob, undefined, `runner.${name}`, arg)).returns["the master"];
  await runAs(owner, "*", "mine.update");
  expect(await run("manage.up")).toEqual(["web1"]);
  for (const call of [["cache.grains"], ["cache.pillar"], ["cache.mine"], ["mine.get", "*", "test.echo"]])
    expect([...(await run(...call)).keys()], call[0]).toEqual(["web1"]);
  expect((await run("pillar.show_pillar", "web1")).get("secret")).toBe("of-web1");
  expect(await refusal(run("pillar.show_pillar", "db1"))).toBe("forbidden");
  expect(await run("salt.execute", "db1", "test.echo", ["hi"])).toContain("bob may not run test.echo");
  expect(Bun.inspect(await run("state.orchestrate", "both"), { depth: 20 })).toContain("bob may not run cmd.run");
  expect(readdirSync(fleet.minion("db1").root)).not.toContain("reached");
});

test("another's job names no other host: not in its target, its batch or a retry", async () => {
  using bob = await clientFor(fleet, "bob");
  const heard = [];
  bob
    .call("events.listen", { pattern: "*" }, { onItem: ({ tag }, body) => heard.push(`${tag} ${Buffer.from(body)}`) })
    .catch(() => {});
  await until("the stream to begin", () => heard.length > 0);
  const shared = await fleet.submit("-b", "1", "--failhard", "-C", "db1 or web1", "test.exception");
  await fleet.reaches(shared, "web1", "skipped");
  const { result: retried } = await bob.call("jobs.retry", { jid: shared, requestId: "1", user: "", timeoutMs: 5000 });
  await fleet.reaches(retried.jid, "web1", "returned");
  await until("the retry's return", () => heard.some((text) => text.includes(`${retried.jid}/ret/web1`)));
  for (const jid of [shared, retried.jid]) {
    const { job, call, hosts } = (await bob.call("jobs.get", { jid })).result;
    await bob.call("jobs.watch", { jid }, { onItem: (item) => heard.push(JSON.stringify(item)) });
    expect(job.target).toEqual(["web1"]);
    heard.push(JSON.stringify([job, hosts]), Buffer.from(call).toString());
  }
  heard.push(Buffer.from((await owner.call("jobs.get", { jid: retried.jid })).result.call).toString());
  expect(heard.filter((text) => text.includes("db1"))).toEqual([]);
});

test("a minion that joins after the check gets no job, and a peer passes the same check of wrappers", async () => {
  using ann = await clientFor(fleet, "ann");
  const { jid } = await runAs(ann, "w*", "test.ping");
  await fleet.addMinion("warehouse").start();
  expect(Object.keys(await fleet.runner("jobs.status", jid))).toEqual(["web1"]);
  expect(await refusal(runAs(ann, "w*", "test.ping"))).toBe("forbidden");

  fleet.master.configure({ peer: { web1: ["test.*"] } });
  fleet.master.process.signal("SIGHUP");
  await fleet.master.process.says(/changed="?peer/);
  const { stderr } = await fleet.minion("web1").call("publish.publish", "db1", "test.try", "[cmd.run, cmd=true]");
  expect(stderr).toContain("need the right to cmd.run");
});
