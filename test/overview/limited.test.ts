// The dashboard's data routes, for users who may do little.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { startApiFleet } from "../api/support.ts";
import { until } from "../support/fleet.ts";
import { DataClient } from "./support.ts";

const users = {
  reader: [{ "web*": ["test.*"] }, "@jobs"],
  pinger: [{ "web*": ["test.ping", "grains.items"] }],
  porter: [{ "@wheel": ["key.finger", "key.reject"] }],
};

let fleet: Awaited<ReturnType<typeof startApiFleet>>;
let [admin, reader, pinger, porter]: DataClient[] = [];
let [onBoth, onDb, onMaster]: string[] = [];
const jidsOf = async (client, query?) => (await client.get("jobs", query)).jobs.map(({ jid }) => jid);

beforeAll(async () => {
  fleet = await startApiFleet({ minions: ["web1", "db1"], users });
  [admin, reader, pinger, porter] = await Promise.all(
    ["admin", ...Object.keys(users)].map((user) => DataClient.of(fleet, user)),
  );
  const failsOnDb = `cmd.run 'echo $HOST_DIR | grep /web'`;
  onBoth = (await admin.run("web1,db1", failsOnDb, { targetType: "list" })).jid;
  onDb = (await admin.run("db*", "test.ping")).jid;
  onMaster = (await admin.run("", "runner.test.arg")).jid;
});
afterAll(() => fleet[Symbol.asyncDispose]());

test("only their hosts are listed, counted and previewed, and grains need grains.items", async () => {
  expect(await reader.get("fleet")).toMatchObject({ hosts: [{ id: "web1" }], total: 1, byPresence: { connected: 1 } });
  expect(await porter.get("fleet")).toMatchObject({ hosts: [], total: 0 });
  expect(await reader.post("preview", { target: "*" })).toMatchObject({ hosts: [{ id: "web1" }], matched: 1 });
  expect((await reader.tryGet("host", { id: "db1" })).status).toBe(404);
  expect((await reader.get("host", { id: "web1" })).allGrains).toBeUndefined();
  expect((await pinger.get("host", { id: "web1" })).allGrains.text).toContain("id: web1");
});

test("jobs are those on their hosts, and no count, filter or target tells of another host", async () => {
  expect((await admin.get("job", { jid: onBoth })).counts).toEqual({ ok: 1, failed: 1 });
  const seen = [await reader.get("jobs"), await reader.get("job", { jid: onBoth })];
  expect(seen[0].jobs.map(({ jid, counts, target }) => [jid, counts, target])).toEqual([[onBoth, { ok: 1 }, "web1"]]);
  expect(JSON.stringify(seen)).not.toContain("db1");
  for (const query of [{ status: "failed" }, { host: "db1" }, { search: "db1" }, { host: "the master" }]) {
    expect(await jidsOf(admin, query)).not.toEqual([]);
    expect(await jidsOf(reader, query)).toEqual([]);
  }
  expect(await jidsOf(reader, { status: "ok" })).toEqual([onBoth]);
  expect((await reader.get("return", { jid: onBoth, host: "web1" })).value.text).toContain("/web1");
  for (const [name, query] of [
    ["job", { jid: onDb }],
    ["job", { jid: onMaster }],
    ["return", { jid: onBoth, host: "db1" }],
    ["return", { jid: onMaster, host: "the master" }],
  ])
    expect((await reader.tryGet(name, query)).status).toBe(404);
});

test("neither a halted batch nor a compound target names another host", async () => {
  const more = { targetType: "compound", batch: "1", failuresMax: 1 };
  const { jid, hosts } = await admin.run("db1 or web1", "cmd.run false", more);
  expect(hosts[1]).toMatchObject({ id: "web1", status: "skipped", cause: expect.stringContaining("db1") });
  const seen = [await reader.get("job", { jid }), await reader.get("return", { jid, host: "web1" })];
  expect(JSON.stringify(seen)).not.toContain("db1");
  expect(await jidsOf(reader, { search: "db1" })).toEqual([]);
});

test("without @jobs, they have only their own jobs", async () => {
  const { jid } = await pinger.run("web1", "test.ping");
  expect(await jidsOf(pinger)).toEqual([jid]);
  expect((await pinger.tryGet("return", { jid: onBoth, host: "web1" })).status).toBe(404);
  expect(await pinger.get("me")).toMatchObject({
    user: "pinger",
    may: { run: true, runRunners: false, seeAllHosts: false, readJobs: false, listKeys: false },
  });
});

test("each action needs the right that it would on the command line", async () => {
  const [key] = (await porter.get("keys", { search: "db1" })).keys;
  expect((await porter.get("me")).may).toMatchObject({ listKeys: true, rejectKeys: true, deleteKeys: false });
  expect((await reader.tryGet("keys")).status).toBe(403);
  for (const [client, name, request] of [
    [reader, "run", { target: "*", command: "test.ping" }],
    [reader, "run", { target: "web1", command: "cmd.run id" }],
    [reader, "run", { command: "runner.manage.up" }],
    [reader, "retry", { jid: onBoth }],
    [reader, "cancel", { jid: onBoth }],
    [reader, "schedules", {}],
    [reader, "schedules", { host: "web1" }],
    [reader, "key", { ...key, action: "reject" }],
    [porter, "key", { ...key, action: "delete" }],
  ])
    expect([name, request, (await client.tryPost(name, request)).status]).toEqual([name, request, 403]);
  expect((await admin.get("keys")).byState.accepted).toBe(2);
});

test("the live stream has only their hosts", async () => {
  using live = await reader.live();
  const hidden = (await admin.run("db1", "test.ping")).jid;
  const { jid } = await admin.run("*", "test.ping");
  await until("the job's end", () => live.all("jobs").some((job) => job.jid === jid && !job.isOpen));
  await until("its return", () => live.all("events").some(({ tag }) => tag === `salt/job/${jid}/ret/web1`));
  expect(live.all("jobs").at(-1).counts).toEqual({ ok: 1 });
  expect(JSON.stringify(live.messages)).not.toMatch(new RegExp(`db1|${hidden}`));
});

test("no data route answers without a login", async () => {
  const stranger = new DataClient(fleet.api);
  for (const name of ["me", "fleet", "host", "jobs", "job", "return", "keys", "live"])
    expect([name, (await stranger.tryGet(name)).status]).toEqual([name, 401]);
  for (const name of ["preview", "run", "cancel", "retry", "key", "schedules"])
    expect([name, (await stranger.tryPost(name)).status]).toEqual([name, 401]);
});

test("the pages need no login, and may load nothing inline or from elsewhere", async () => {
  const index = await fleet.api.get("/saltbox/");
  expect(index.headers.get("Content-Security-Policy")).toMatch(/^default-src 'none'; .*frame-ancestors 'none'/);
  expect(index.headers.get("Content-Security-Policy")).not.toMatch(/unsafe|\*|https?:/);
  expect(index.headers.get("X-Content-Type-Options")).toBe("nosniff");
  expect((await fleet.api.get("/saltbox/hosts/web1.example.com")).body).toBe(index.body);
  expect((await fleet.api.fetch("/saltbox")).headers.get("Location")).toBe("/saltbox/");
  const path = /src="([^"]+)"/.exec(index.body)[1];
  const { headers } = await fleet.api.get(path);
  expect(headers.get("Content-Type")).toContain("javascript");
  expect((await fleet.api.get(path, { "If-None-Match": headers.get("ETag") })).status).toBe(304);
  expect((await fleet.api.get(path, { "If-None-Match": index.headers.get("ETag") })).status).toBe(200);
});
