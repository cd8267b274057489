// Sends the same requests to real salt-api and to saltbox, and compares the statuses and the shapes of the answers.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { Scratch } from "../support/binary.ts";
import { freePort, until } from "../support/fleet.ts";
import { ApiClient, CLIENTS, EVERYTHING, PASSWORD, startApiFleet } from "./support.ts";

const { SALT_BIN } = process.env;
const hasSalt = SALT_BIN !== undefined && existsSync(`${SALT_BIN}/salt-api`);

const users = { limited: [{ "web*": ["test.ping"] }] };
const netapi_enable_clients = CLIENTS.filter((name) => name !== "wheel_async");

function startSalt(stack) {
  const scratch = stack.use(new Scratch());
  const [port, publish_port, ret_port] = [freePort(), freePort(), freePort()];
  const shared = (name) => ({ root_dir: scratch.path(name), user: userInfo().username, publish_port });
  const master = {
    ...shared("master"),
    interface: "127.0.0.1",
    ret_port,
    auto_accept: true,
    worker_threads: 3,
    file_roots: { base: [scratch.path("salt")] },
    pillar_roots: { base: [scratch.path("pillar")] },
    rest_cherrypy: { host: "127.0.0.1", port, disable_ssl: true, collect_stats: true },
    netapi_enable_clients,
    sharedsecret: PASSWORD,
    external_auth: { sharedsecret: { admin: EVERYTHING, ...users } },
  };
  const minion = {
    ...shared("minion"),
    id: "web1",
    master: "127.0.0.1",
    master_port: ret_port,
    acceptance_wait_time: 1,
  };
  scratch.write("etc/master", JSON.stringify(master));
  scratch.write("etc/minion", JSON.stringify({ ...minion, enable_fqdns_grains: false }));
  for (const name of ["master", "minion", "api"]) {
    const argv = [`${SALT_BIN}/salt-${name}`, "-c", scratch.path("etc")];
    const child = Bun.spawn(argv, { detached: true, stdio: ["ignore", "ignore", "ignore"] });
    stack.defer(() => {
      process.kill(-child.pid, "SIGKILL");
      return child.exited;
    });
  }
  return new ApiClient(`http://127.0.0.1:${port}`);
}

/** What differs from run to run becomes its type. */
const steady = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, item) => {
      if (["token", "start", "expire", "_stamp", "StartTime"].includes(key)) return typeof item;
      return typeof item === "string" ? item.replace(/\d{20}/, "JID") : item;
    }),
  );

const keysOf = (value) => Object.keys(value).sort();
const login = { username: "admin", password: PASSWORD, eauth: "sharedsecret" };
const ping = { client: "local", tgt: "*", fun: "test.ping" };
const typed = (type, body) => ({ method: "POST", headers: { "Content-Type": type }, body });
const FORM = "application/x-www-form-urlencoded";
const run = (command) => (side) => side.admin.post("/", [command]);
const withoutPub = ({ return: [{ web1 }] }) => [
  web1.args,
  Object.entries(web1.kwargs).filter(([key]) => !key.startsWith("__")),
];

async function finishedJob({ admin }) {
  return (await admin.post("/", [{ ...ping, full_return: true }])).body.return[0].web1.jid;
}

/** A name, the request, and the part of a successful answer that is compared. Of an error, only the status is. */
const CASES = [
  ["the welcome", ({ api }) => api.get("/"), (body) => [body.return, body.clients.filter((name) => name !== "ssh")]],
  ["the login prompt", ({ api }) => api.get("/login")],
  ["a login", ({ api }) => api.post("/login", login)],
  ["a limited login", ({ api }) => api.post("/login", [{ ...login, username: "limited" }])],
  ["a login by form", ({ api }) => api.request("/login", typed(FORM, new URLSearchParams(login)))],
  ["a wrong password", ({ api }) => api.post("/login", { ...login, password: "no" })],
  ["an unknown eauth", ({ api }) => api.post("/login", { ...login, eauth: "no" })],
  ["a logout", async ({ api }) => (await api.logIn()).post("/logout", {})],
  ["a token", ({ api }) => api.post("/token", login), (body) => [keysOf(body[0]), body[0].name]],
  ["a token without a password", ({ api }) => api.post("/token", { username: "admin" })],
  ["no login", ({ api }) => api.post("/", [ping])],
  ["an unknown token", ({ api }) => api.post("/", [ping], { "X-Auth-Token": "ab".repeat(20) })],
  ...["/minions", "/jobs", "/keys", "/events", "/stats"].map((path) => [
    `${path} without a login`,
    ({ api }) => api.get(path),
  ]),
  ["/hook without a login", ({ api }) => api.post("/hook/a", {})],
  ["local", run(ping)],
  ["a lone mapping", ({ admin }) => admin.post("/", ping)],
  ["two commands", ({ admin }) => admin.post("/", [ping, { ...ping, fun: "test.echo", arg: "a" }])],
  ["no command", ({ admin }) => admin.post("/", [])],
  ["no match", run({ ...ping, tgt: "none" })],
  [
    "a list with an unknown id",
    run({ ...ping, tgt: ["web1", "none"], tgt_type: "list" }),
    (body) => keysOf(body.return[0]),
  ],
  ["a compound target", run({ ...ping, tgt: "G@id:web1 and web*", tgt_type: "compound" })],
  [
    "arguments",
    run({ ...ping, fun: "test.arg", arg: ["1", 2, "a=3", "[4]", { b: 5 }], kwarg: { c: "6" } }),
    withoutPub,
  ],
  ["several functions", run({ ...ping, fun: ["test.ping", "test.echo"], arg: [[], ["a"]] })],
  ["full_return", run({ ...ping, full_return: true })],
  [
    "a form",
    ({ admin }) => admin.request("/", typed(FORM, "client=local&tgt=*&fun=test.arg&arg=1&arg=a%3D2")),
    withoutPub,
  ],
  [
    "YAML in",
    ({ admin }) => admin.request("/", typed("application/x-yaml", "- {client: local, tgt: '*', fun: test.ping}")),
  ],
  ["YAML out", ({ admin }) => admin.post("/", [ping], { Accept: "application/x-yaml" })],
  ["JSON as text", ({ admin }) => admin.request("/", typed("text/plain", JSON.stringify([ping])))],
  ["broken JSON", ({ admin }) => admin.request("/", typed("application/json", "[{"))],
  ["a body that is no list", ({ admin }) => admin.post("/", "text")],
  ["an unfit Accept", ({ admin }) => admin.post("/", [ping], { Accept: "image/png" })],
  ["an unknown client", run({ ...ping, client: "none" })],
  ["a client that is off", run({ client: "wheel_async", fun: "key.list_all" })],
  ["a forbidden function", ({ limited }) => limited.post("/", [{ ...ping, fun: "test.echo", arg: ["a"] }])],
  ["a forbidden runner", ({ limited }) => limited.post("/", [{ client: "runner", fun: "test.arg" }])],
  ["a forbidden wheel function", ({ limited }) => limited.post("/", [{ client: "wheel", fun: "key.list_all" }])],
  ["local_async", run({ ...ping, client: "local_async" })],
  ["local_async with no match", run({ ...ping, client: "local_async", tgt: "none" })],
  ["local_batch", run({ ...ping, client: "local_batch", batch: "1" })],
  ["local_batch with no match", run({ ...ping, client: "local_batch", tgt: "none" })],
  ["local_subset", run({ ...ping, client: "local_subset", subset: 1 })],
  ["runner", run({ client: "runner", fun: "test.arg", arg: ["1", "a=2"], kwarg: { b: "3" }, c: "4" })],
  [
    "runner with full_return",
    run({ client: "runner", fun: "test.arg", full_return: true }),
    (body) => [body.return[0].tag, keysOf(body.return[0].data)],
  ],
  ["a runner that fails", run({ client: "runner", fun: "jobs.list_job" }), (body) => typeof body.return[0]],
  ["a wheel function that fails", run({ client: "wheel", fun: "key.finger" }), (body) => body.return[0].data.success],
  ["an unknown wheel function", run({ client: "wheel", fun: "no.such" }), (body) => body.return[0].data.success],
  ["runner_async", run({ client: "runner_async", fun: "test.arg" })],
  ["wheel", run({ client: "wheel", fun: "key.name_match", match: "web*" })],
  ["/run", ({ api }) => api.post("/run", [{ ...ping, ...login }])],
  [
    "/run with a token",
    async ({ api }) => api.post("/run", [{ ...ping, token: (await api.post("/token", login)).body[0].token }]),
  ],
  ["/run with a wrong password", ({ api }) => api.post("/run", [{ ...ping, ...login, password: "no" }])],
  ["/run with only a session", ({ admin }) => admin.post("/run", [ping])],
  ["a minion's grains", ({ admin }) => admin.get("/minions/web1"), (body) => body.return[0].web1.id],
  ["a job through /minions", ({ admin }) => admin.post("/minions", [{ tgt: "*", fun: "test.ping" }])],
  ["a job", async (side) => side.admin.get(`/jobs/${await finishedJob(side)}`)],
  [
    "the jobs",
    ({ admin }) => admin.get("/jobs"),
    (body) => keysOf(Object.values(body.return[0]).find((job) => job.Function === "test.ping")),
  ],
  ["the keys", ({ admin }) => admin.get("/keys"), (body) => [keysOf(body.return), body.return.minions]],
  ["a key", ({ admin }) => admin.get("/keys/web1"), (body) => keysOf(body.return.minions)],
  ["a new key", ({ api }) => api.post("/keys", { ...login, mid: "new1" }), (body) => body.includes("minion.pub")],
  ["a host that is down", run({ ...ping, tgt: "new1", timeout: 1 })],
  ["a host that is down, in full", run({ ...ping, tgt: "new1", timeout: 1, full_return: true })],
  ["a hook", ({ admin }) => admin.post("/hook/a/b", { c: 1 })],
  ["the statistics", ({ admin }) => admin.get("/stats"), (body) => typeof body["CherryPy Applications"].Uptime],
  ["a wrong method", ({ admin }) => admin.request("/login", { method: "DELETE" })],
];

describe.skipIf(!hasSalt)(hasSalt ? "as salt-api answers" : "as salt-api answers (needs it in SALT_BIN)", () => {
  const stack = new AsyncDisposableStack();
  let sides = [];

  beforeAll(async () => {
    const apis = [startSalt(stack), stack.use(await startApiFleet({ users, master: { netapi_enable_clients } })).api];
    const isUp = async () => (await apis[0].post("/run", [{ ...ping, ...login }])).body.return?.[0]?.web1 === true;
    await until(
      "Salt to answer",
      () =>
        Bun.sleep(1000)
          .then(isUp)
          .catch(() => false),
      200_000,
    );
    sides = await Promise.all(
      apis.map(async (api) => ({ api, admin: await api.logIn(), limited: await api.logIn("limited") })),
    );
  }, 240_000);
  afterAll(() => stack.disposeAsync());

  for (const [name, request, part = (body) => body] of CASES) {
    test(name, async () => {
      const shape = ({ status, body }) => ({ status, body: status < 300 ? part(steady(body)) : undefined });
      const [salt, ours] = (await Promise.all(sides.map(request))).map(shape);
      expect(ours).toEqual(salt);
    });
  }

  test("the event stream", async () => {
    const heard = async ({ admin }) => {
      await using events = await admin.events();
      await until("the stream to begin", () => events.text);
      await admin.post("/hook/compared", { a: 1 });
      const { headers, ...data } = (await events.next("salt/netapi/hook/compared")).data;
      return [events.text.split("\n")[0], steady(data), headers["Content-Type"], headers["Remote-Addr"]];
    };
    const [salt, ours] = await Promise.all(sides.map(heard));
    expect(ours).toEqual(salt);
  });
});
