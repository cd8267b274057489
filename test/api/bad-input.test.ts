// What the server refuses, and clients that are slow.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { connect } from "node:net";
import { limits } from "../../src/config/limits.ts";
import { runProcess, Scratch } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { PASSWORD, startApiFleet } from "./support.ts";

const site = new Scratch();
let fleet = null;
let admin = null;

beforeAll(async () => {
  for (const name of ["index.html", "static/a b.js", "static/.git/config", "secret"]) site.write(name, name);
  const rest = { app: site.path("index.html"), static: site.path("static"), allowed_hosts: ["salt.example"] };
  fleet = await startApiFleet({
    minions: [],
    rest,
    users: { other: [".*"] },
    master: { netapi_enable_clients: ["local"] },
  });
  admin = await fleet.api.logIn();
});
afterAll(async () => {
  await fleet[Symbol.asyncDispose]();
  site[Symbol.dispose]();
});

const login = { username: "admin", password: PASSWORD, eauth: "sharedsecret" };

/** A connection that has sent these lines, and reads nothing until it is asked to. */
function rawClient(...lines) {
  const socket = connect(Number(new URL(fleet.api.url).port), "127.0.0.1");
  socket.on("error", () => {}).write(lines.join("\r\n"));
  const status = () =>
    new Promise((resolve) => socket.once("data", (data) => resolve(Number(`${data}`.split(" ")[1]))));
  return { socket, status, [Symbol.dispose]: () => socket.destroy() };
}

const head = (request) => [`${request} HTTP/1.1`, "Host: localhost", `X-Auth-Token: ${admin.token}`];

test("a client that is off is refused, by any route", async () => {
  for (const { body } of [await admin.post("/", { client: "runner", fun: "test.arg" }), await admin.get("/keys")])
    expect(body).toEqual({ status: 400, return: expect.stringContaining("netapi_enable_clients") });
});

test("a large body gets 413, whether or not its length is declared", async () => {
  using declared = rawClient(...head("POST /"), "Content-Length: 2000000", "", "");
  expect(await declared.status()).toBe(413);
  const chunk = "x".repeat(2 ** 20 + 1);
  using chunked = rawClient(...head("POST /"), "Transfer-Encoding: chunked", "", chunk.length.toString(16), chunk, "");
  expect(await chunked.status()).toBe(413);
  expect((await fleet.api.post("/login", { ...login, password: "x".repeat(20_000) })).status).toBe(413);
  expect((await admin.post("/", Array(limits.apiCommandsMax + 1).fill({}))).status).toBe(413);
  expect((await admin.post("/hook", "x".repeat(600_000))).status).toBe(413);
});

test("a cookie counts only on the API's own site", async () => {
  const cookie = (await fleet.api.post("/login", login)).headers.get("Set-Cookie");
  expect(cookie).toMatch(/; HttpOnly; SameSite=Strict$/);
  const Cookie = `theme=dark; ${cookie.split(";")[0]}`;
  const statuses = async (headers) =>
    [
      await fleet.api.get("/stats", { Cookie, ...headers }),
      await fleet.api.post("/hook", {}, { Cookie, ...headers }),
    ].map(({ status }) => status);
  for (const headers of [{}, { Origin: fleet.api.url }, { "Sec-Fetch-Site": "same-origin" }])
    expect(await statuses(headers)).toEqual([200, 200]);
  for (const headers of [{ Origin: "http://127.0.0.1:1" }, { Origin: "null" }, { "Sec-Fetch-Site": "same-site" }])
    expect(await statuses(headers)).toEqual([401, 403]);
});

test("plain HTTP on loopback answers only to its own names", async () => {
  const status = async (Host) => (await fleet.api.get("/", { Host })).status;
  expect(await Promise.all(["localhost:1", "[::1]", "salt.example", "other.example"].map(status))).toEqual([
    200, 200, 200, 421,
  ]);
});

test("static files come only from their folder", async () => {
  symlinkSync(site.path("secret"), site.path("static/link"));
  await runProcess(["mkfifo", site.path("static/pipe")]);
  const { body, headers } = await fleet.api.get("/static/a%20b.js");
  expect([body, headers.get("Content-Type")]).toEqual(["static/a b.js", expect.stringContaining("javascript")]);
  expect((await fleet.api.get("/static/a%20b.js", { "If-None-Match": headers.get("ETag") })).status).toBe(304);
  for (const name of ["..%2fsecret", "%2e%2e%2fsecret", "link", "pipe", ".git/config", "", "a%00", "x".repeat(5000)])
    expect((await fleet.api.get(`/static/${name}`)).status).toBe(404);
  expect((await fleet.api.get("/static/%zz")).status).toBe(400);
  for (const path of ["/", "/app/minions"]) {
    const page = await fleet.api.get(path, { Accept: "text/html" });
    expect([page.body, page.headers.get("Content-Security-Policy")]).toEqual([
      "index.html",
      expect.stringContaining("'self'"),
    ]);
  }
});

test("a user's streams are limited, and a closed one makes room", async () => {
  await using streams = new AsyncDisposableStack();
  const first = await admin.events();
  for (let count = 1; count < limits.apiStreamsPerUserMax; count++) streams.use(await admin.events());
  const refused = await admin.get("/events");
  expect([refused.status, refused.headers.get("Retry-After")]).toEqual([429, "1"]);
  expect(streams.use(await (await fleet.api.logIn("other")).events()).status).toBe(200);
  await first[Symbol.asyncDispose]();
  await until("room", async () => streams.use(await admin.events()).status === 200);
});

test("a client that stops reading is dropped, and others miss nothing", async () => {
  const upgrade = [
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
    `Sec-WebSocket-Key: ${"A".repeat(22)}==`,
  ];
  using stream = rawClient(...head("GET /events"), "", "");
  using socket = rawClient(...head("GET /ws"), ...upgrade, "", "");
  expect(await Promise.all([stream.status(), socket.status()])).toEqual([200, 101]);
  // An empty text frame, masked.
  socket.socket.write(Buffer.from([0x81, 0x80, 0, 0, 0, 0]));
  for (const client of [stream, socket]) client.socket.pause();
  using _halfSent = rawClient(...head("POST /"), "Content-Length: 100", "", "[");
  const reader = (await admin.fetch("/events")).body.pipeThrough(new TextDecoderStream()).getReader();
  const dropped = () => fleet.master.process.stderr.split("Dropped an API client").length - 1;
  for (let count = 0; dropped() < 2; count++) {
    expect(count).toBeLessThan(200);
    await admin.post(`/hook/${count}`, "x".repeat(400_000));
    for (let text = ""; !text.includes(`hook/${count}"`); ) text = text.slice(-99) + (await reader.read()).value;
  }
  await reader.cancel();
});

test("clients that hang up leave nothing behind at the master", async () => {
  const hangUps = Array.from({ length: 90 }, async (_, index) => {
    using _client = rawClient(...head(`GET ${["/events", "/minions", "/stats"][index % 3]}`), "", "");
    await Bun.sleep(index % 20);
  });
  await Promise.all(hangUps);
  await until(
    "only the status command's connection",
    async () => (await fleet.master.status()).queues.local_clients === 1,
  );
});

test("wrong passwords lead to 429, and leave sessions alone", async () => {
  const guesses = Array.from({ length: 30 }, () =>
    fleet.api.post("/run", { client: "local", ...login, password: "no" }),
  );
  const statuses = (await Promise.all(guesses)).map(({ status }) => status);
  expect(statuses.filter((status) => status === 401)).toHaveLength(limits.apiFailedLoginsMax);
  for (const path of ["/login", "/token"]) expect((await fleet.api.post(path, login)).status).toBe(429);
  expect((await admin.get("/stats")).status).toBe(200);
});
