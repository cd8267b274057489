// Salt's clients and routes, for a user who may do everything and for one who may not.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { clientOf } from "../access/support.ts";
import { runProcess } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { ApiClient, CLIENTS, PASSWORD, startApiFleet } from "./support.ts";

let fleet = null;
let admin = null;
let limited = null;

beforeAll(async () => {
  const users = { limited: [{ "web*": ["test.ping", { "test.arg": { kwargs: { mode: "safe" } } }] }, "@jobs"] };
  fleet = await startApiFleet({ minions: ["web1", "db1"], users, master: { db_password: "hunter2" } });
  [admin, limited] = [await fleet.api.logIn(), await fleet.api.logIn("limited")];
});
afterAll(() => fleet[Symbol.asyncDispose]());

const ping = { client: "local", tgt: "*", fun: "test.ping" };
const login = { username: "admin", password: PASSWORD, eauth: "sharedsecret" };
const run = async (command, client = admin) => (await client.post("/", [command])).body.return;

test("the local clients give each host's return", async () => {
  expect(await run(ping)).toEqual([{ web1: true, db1: true }]);
  expect(await run({ ...ping, tgt: "web1,away", tgt_type: "list" })).toEqual([{ web1: true, away: false }]);
  expect(await run({ ...ping, client: "local_batch", batch: 1 })).toEqual([{ db1: true }, { web1: true }]);
  expect(Object.keys((await run({ ...ping, client: "local_subset", subset: 1 }))[0])).toHaveLength(1);
  const failing = { ...ping, client: "local_batch", fun: "cmd.run", arg: "exit 3", batch: 1 };
  expect(await run({ ...failing, failhard: true })).toEqual([{ db1: "" }, { web1: false }]);
  expect((await run({ ...failing, raw: true }))[0].data).toMatchObject({ id: "db1", retcode: 3 });
  expect(await run({ ...ping, tgt: "db1", fun: "cmd.run", arg: ["x=1; echo $x"] })).toEqual([{ db1: "1" }]);
});

test("a job that is started through /minions is found through /jobs", async () => {
  const { status, body } = await admin.post("/minions", { tgt: "web1", fun: "test.echo", arg: "hi" });
  expect(status).toBe(202);
  await fleet.reaches(body.return[0].jid, "web1", "returned");
  const job = (await admin.get(body._links.jobs[0].href)).body;
  expect(job).toMatchObject({ info: [{ User: "admin", Arguments: ["hi"] }], return: [{ web1: "hi" }] });
  expect((await admin.get("/jobs")).body.return[0]).toHaveProperty(body.return[0].jid);
});

test("a body may be a form or YAML, and an answer YAML", async () => {
  const send = (type, body, Accept = "*/*") =>
    admin.request("/", { method: "POST", body, headers: { "Content-Type": type, Accept } });
  const form = await send("application/x-www-form-urlencoded", "client=local&tgt=web1&fun=test.echo&arg=a+%26");
  expect(form.body.return).toEqual([{ web1: "a &" }]);
  const yaml = "\ufeff- client: local\r\n  tgt: web1\r\n  fun: test.ping";
  expect((await send("text/yaml; charset=utf-8", yaml, "*/*, application/x-yaml")).body).toBe(
    "return:\n- web1: true\n",
  );
  expect((await send("application/xml", "<a/>")).status).toBe(406);
  expect((await send("application/json", "[\n{")).body).toEqual({ status: 400, return: expect.stringContaining(":2") });
});

test("a malformed command is named, and keeps the others from running", async () => {
  const marker = fleet.scratch.path("ran");
  const touch = { ...ping, fun: "cmd.run", arg: [`touch ${marker}`] };
  for (const [command, text] of [
    [{ ...ping, test: true }, "There is no argument 'test'"],
    [{ ...ping, client: "constructor" }, "'client' must be one of"],
    [{ ...ping, tgt: ["a", "b"] }, "needs 'tgt_type: list'"],
    [{ client: "local", tgt: "*" }, "'fun' is required"],
    [{ client: "runner", fun: "wheel.key.list_all" }, "a module and a function"],
  ]) {
    expect((await admin.post("/", [touch, command])).body).toEqual({
      status: 400,
      return: expect.stringContaining(text),
    });
  }
  expect(existsSync(marker)).toBe(false);
});

test("runners that make a job and those that do not answer alike", async () => {
  expect(await run({ client: "runner", fun: "manage.up" })).toEqual([["db1", "web1"]]);
  expect(await run({ client: "runner", fun: "test.sleep", s_time: 0 })).toEqual([true]);
  const [{ jid, tag }] = await run({ client: "wheel_async", fun: "key.list_all" });
  expect(tag).toBe(`salt/wheel/${jid}`);
  const [{ data }] = await run({ client: "wheel", fun: "key.finger" });
  expect(data).toMatchObject({ success: false, return: expect.stringContaining("'match' is required") });
  expect((await admin.post("/", { client: "runner", fun: "no.such" })).status).toBe(400);
});

test("a runner that does not end gets 504, and holds nobody up", async () => {
  const endless = admin.post("/", { client: "runner", fun: "state.event", timeout: 1 });
  expect(await run(ping)).toEqual([{ web1: true, db1: true }]);
  expect((await endless).body).toEqual({ status: 504, return: expect.stringContaining("was stopped") });
  const slow = await admin.post("/", { client: "runner", fun: "test.sleep", s_time: 30, timeout: 1 });
  expect(slow.status).toBe(504);
  await until("the listener to go", async () => (await fleet.master.status()).queues.event_listeners === 0);
});

test("the master's secrets are masked", async () => {
  const values = JSON.stringify(await run({ client: "wheel", fun: "config.values" }));
  expect(values).toContain("netapi_enable_clients");
  for (const secret of ["hunter2", PASSWORD]) expect(values).not.toContain(secret);
});

test("/run leaves neither a session nor a password behind", async () => {
  const { body } = await fleet.api.post("/run", [
    { client: "runner", fun: "test.arg", a: 1, ...login },
    { ...ping, tgt: "web1", token: limited.token },
  ]);
  expect(body.return).toEqual([{ args: [], kwargs: { a: 1 } }, { web1: true }]);
  using owner = clientOf(fleet);
  await until("the session to end", async () => (await owner.call("access.list")).result.length === 2);
});

test("POST /keys gives a key that is accepted", async () => {
  const body = JSON.stringify({ ...login, mid: "new1" });
  const response = await fleet.api.fetch("/keys", {
    method: "POST",
    body,
    headers: { "Content-Type": "application/json" },
  });
  const minion = fleet.addMinion("new1", { pki_dir: "/pki" });
  await Bun.write(`${minion.root}/pki/keys.tar`, response);
  expect((await runProcess(["tar", "-xf", "keys.tar"], { cwd: `${minion.root}/pki` })).status).toBe(0);
  await minion.start();
  expect((await admin.get("/keys")).body.return).toMatchObject({
    minions: ["db1", "new1", "web1"],
    minions_denied: [],
  });
  expect((await admin.post("/keys", { mid: "new1" })).status).toBe(400);
  await fleet.key("-d", "new1", "--yes");
});

test("every client and route refuses a stranger, an ended session, and a user without the right", async () => {
  const ended = await fleet.api.logIn();
  await ended.post("/logout");
  const forbidden = (client) =>
    client.startsWith("local")
      ? { ...ping, client }
      : { client, fun: client.startsWith("wheel") ? "key.list_all" : "test.arg" };
  const jobs = Object.keys(await fleet.runner("jobs.list_jobs"));
  for (const caller of [fleet.api, new ApiClient(fleet.api.url, "__proto__"), ended, limited]) {
    const answers = [
      ...CLIENTS.map((client) => caller.post("/", forbidden(client))),
      ...CLIENTS.map((client) => fleet.api.post("/run", { ...forbidden(client), token: caller.token })),
      caller.post("/minions", ping),
      caller.post("/keys", { mid: "other" }),
      ...["/minions", "/minions/web1", "/keys", "/keys/web1"].map((path) => caller.get(path)),
      ...(caller === limited ? [] : ["/jobs", "/jobs/1", "/events", "/ws", "/stats"].map((path) => caller.get(path))),
      ...(caller === limited ? [] : ["/hook", "/logout"].map((path) => caller.post(path, {}))),
    ];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual(answers.map(() => 401));
  }
  expect(Object.keys(await fleet.runner("jobs.list_jobs"))).toEqual(jobs);
});

test("a keyword is checked however it is written", async () => {
  const status = async (fields) =>
    (await limited.post("/", { ...ping, tgt: "web1", fun: "test.arg", ...fields })).status;
  expect(await status({ arg: ["mode=safe"] })).toBe(200);
  expect(await status({ arg: ["mode=rash"] })).toBe(401);
  expect(await status({ arg: ["mode=safe"], kwarg: { mode: "rash" } })).toBe(401);
});

test("a limited user sees only their hosts' returns and events", async () => {
  await using events = await fleet.api.events(`/events?token=${limited.token}`);
  const { jid } = (await run({ ...ping, full_return: true }))[0].db1;
  expect((await limited.get(`/jobs/${jid}`)).body.return).toEqual([{ web1: true }]);
  expect((await events.next(`salt/job/${jid}/ret/web1`)).data).toMatchObject({ id: "web1", return: true });
  expect(events.text).not.toContain("db1");
});

test("a hook reaches the event stream without its token, and a logout ends the stream", async () => {
  const own = await fleet.api.logIn();
  await using events = await own.events();
  expect((await own.post("/hook/ci/done", { ok: 1 }, { "x-build-id": "7" })).body).toEqual({ success: true });
  const { data } = await events.next("salt/netapi/hook/ci/done");
  expect(data).toMatchObject({ post: { ok: 1 }, body: '{"ok":1}', headers: { "X-Build-Id": "7" } });
  expect(events.text).not.toContain(own.token);
  await own.post("/logout");
  await events.ended;
});

test("a WebSocket gets events once it is ready", async () => {
  const socket = new WebSocket(`${fleet.api.url.replace("http", "ws")}/ws/${admin.token}`);
  const heard = [];
  socket.onmessage = ({ data }) => heard.push(JSON.parse(data.replace(/^data: /, "")).tag);
  socket.onopen = () => socket.send("websocket client ready");
  await until("an event", async () => (await fleet.api.post(`/hook/ws?token=${admin.token}`)) && heard.length > 0);
  expect(heard[0]).toBe("salt/netapi/hook/ws");
  socket.close();
  await until("the listener to go", async () => (await fleet.master.status()).queues.event_listeners === 0);
});
