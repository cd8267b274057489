// What the gate lets a limited user do and see.
import { expect, test } from "bun:test";
import { decodeDict } from "../../src/value/codec.ts";
import { Fleet, until } from "../support/fleet.ts";
import { clientFor, clientOf, logIn, refusal, runAs } from "./support.ts";

const start = (users) =>
  Fleet.start({ minions: ["web1", "db1"], master: { external_auth: { file: users }, nodegroups: { all: "*" } } });

test("a user limited to web* reaches db1 through no form of target", async () => {
  await using fleet = await start({ ann: [{ "web*": ["test.*"] }] });
  using ann = await clientFor(fleet, "ann");
  expect((await runAs(ann, "web*", "test.ping")).returns).toEqual({ web1: true });
  const targets = { glob: "*", pcre: ".*1", list: "web1,db1", grain: "id:db1", compound: "not web1", nodegroup: "all" };
  for (const [type, target] of Object.entries(targets))
    expect(await refusal(runAs(ann, target, "test.ping", [], type)), type).toBe("forbidden");
  for (const fun of ["cmd.run", "test.ping,cmd.run"])
    expect(await refusal(runAs(ann, "web1", fun, [[], []]))).toBe("forbidden");
  expect(Object.values(await fleet.runner("jobs.list_jobs"))).toMatchObject([{ User: "ann", Target: "web*" }]);
});

test("such a user sees only their hosts, in jobs, events and the runners that they start", async () => {
  await using fleet = await start({ ann: [{ "web*": ["test.ping"] }, "@jobs"] });
  using ann = await clientFor(fleet, "ann");
  const events = [];
  ann
    .call("events.listen", { pattern: "salt/*" }, { onItem: ({ tag }, body) => events.push({ tag, body }) })
    .catch(() => {});
  await until("the stream to begin", () => events.length > 0);
  const hidden = await fleet.submit("db1", "test.echo", "secret");
  await fleet.reaches(hidden, "db1", "returned");
  const shared = await fleet.submit("-L", "web1,db1", "test.ping");
  await fleet.reaches(shared, "db1", "returned");
  await until("the return of web1", () => events.length >= 3);
  expect(events.slice(1).map(({ tag }) => tag)).toEqual([`salt/job/${shared}/new`, `salt/job/${shared}/ret/web1`]);
  expect(decodeDict(events[1].body).get("minions")).toEqual(["web1"]);
  expect(Buffer.from(events[1].body).includes("db1")).toBe(false);

  expect((await ann.call("jobs.get", { jid: hidden })).result).toBeUndefined();
  expect((await ann.call("jobs.list", { limit: 10 })).result).toMatchObject([
    { job: { jid: shared, target: ["web1"] } },
  ]);
  const { returns } = await runAs(ann, undefined, "runner.jobs.lookup_jid", [shared]);
  expect(returns["the master"]).toEqual(new Map([["web1", true]]));
  expect(await refusal(runAs(ann, undefined, "runner.manage.up"))).toBe("forbidden");
});

test("a token that has expired or is revoked is refused, and its stream ends", async () => {
  await using fleet = await start({ ann: [".*"] });
  using expired = await clientFor(fleet, "ann", { lifeMs: 0 });
  expect(await refusal(expired.call("ping", undefined))).toBe("unauthenticated");
  const { token, login } = await logIn(fleet, "ann", { kind: "api" });
  using ann = clientOf(fleet, { token });
  using owner = clientOf(fleet);
  const begun = Promise.withResolvers();
  const stream = refusal(ann.call("events.listen", { pattern: "*" }, { onItem: begun.resolve }));
  await begun.promise;
  await owner.call("access.revoke", { id: login.id.slice(0, 12) });
  expect(await stream).toBe("unauthenticated");
  expect(await refusal(runAs(ann, "*", "test.ping"))).toBe("unauthenticated");
  expect(await refusal(logIn(fleet, "nobody"))).toBe("unauthenticated");
});
