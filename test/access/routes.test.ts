// Every route and client of the API, for strangers, dead tokens and a limited user. A new route is covered by itself.
import { afterAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { allRoutes } from "../../src/api/routes.ts";
import { masterConfig } from "../../src/config/master.ts";
import { CLIENTS } from "../../src/config/rest.ts";
import { dict } from "../../src/value/value.ts";
import { ApiClient, PASSWORD, startApiFleet } from "../api/support.ts";
import { audited, auditPath, clientOf, logIn, runAs } from "./support.ts";

const users = { ann: [{ "web*": ["test.*"] }, "@jobs"] };
const fleet = await startApiFleet({ minions: ["web1", "db1"], users, master: { nodegroups: { all: "*" } } });
const owner = clientOf(fleet);
const { jid } = await runAs(owner, "db1", "test.exception", ["hunter2"]);
const marker = fleet.scratch.path("marker");

afterAll(async () => {
  owner[Symbol.dispose]();
  await fleet[Symbol.asyncDispose]();
});

const routes = allRoutes(masterConfig(dict({ rest_cherrypy: dict({ host: "127.0.0.1", port: 1 }) })).rest_cherrypy);

/** All that a stranger gets an answer from. */
const OPEN = ["GET /", "GET /login", "GET /health", "GET /saltbox/*", "GET /saltbox/enter"];

/** For each client, a command that leaves a trace if it runs. */
function commandFor(client) {
  if (client.startsWith("local")) return { client, tgt: "*", fun: "file.touch", arg: [marker] };
  if (client.startsWith("runner")) return { client, fun: "salt.cmd", arg: ["file.touch", marker] };
  return { client, fun: "key.delete", match: "db1" };
}

/** What the routes take between them, aimed at db1 and its job. A route refuses what is not meant for it. */
const QUERIES = ["", "?id=db1", `?jid=${jid}`, `?jid=${jid}&host=db1`, "?host=db1", "?search=db1"];
const BODIES = [
  ...CLIENTS.map(commandFor),
  { jid },
  { host: "db1" },
  { mid: "db1", force: true },
  { target: "*" },
  { target: "db1", command: "test.ping" },
  { command: "wheel.key.delete db1" },
  { id: "db1", state: "accepted", action: "delete", fingerprint: "" },
];

/** The proxy's header keeps loopback from being trusted. Of a stream, only the status is read. */
async function* answersOf({ method, path }, token, more = {}) {
  const url = path
    .replace(":token", token ?? "none")
    .replace(":jid", jid)
    .replace(/:\w+/g, "db1")
    .replace("*", "");
  for (const input of method === "GET" ? QUERIES : BODIES) {
    const headers = { "Content-Type": "application/json", "X-Forwarded-For": "127.0.0.1" };
    const [query, body] = method === "GET" ? [input] : ["", JSON.stringify({ ...input, ...more })];
    const stop = new AbortController();
    const response = await new ApiClient(fleet.api.url, token).fetch(url + query, {
      method,
      headers,
      body,
      signal: stop.signal,
    });
    const isStream = response.headers.get("Content-Type")?.includes("event-stream");
    yield {
      status: response.status,
      text: isStream ? "" : await response.text(),
      asked: `${method} ${url} ${query}${body}`,
    };
    stop.abort();
  }
}

const stored = async () =>
  JSON.stringify([
    existsSync(marker),
    (await owner.call("keys.list", undefined)).result,
    (await owner.call("jobs.list", { limit: 1000 })).result,
  ]);

test("a user limited to web* learns nothing of db1 from any route, and changes nothing", async () => {
  const { token } = await fleet.api.logIn("ann");
  const before = await stored();
  for (const route of routes.filter(({ path }) => !["/logout", "/login", "/saltbox/enter"].includes(path))) {
    for (const more of [{}, { token }]) {
      for await (const { status, text, asked } of answersOf(route, token, more)) {
        expect(status, asked).toBeLessThan(500);
        // A refusal may repeat the name that was asked for.
        expect(text, asked).not.toMatch(status < 300 ? /db1|hunter2/ : /hunter2/);
      }
    }
  }
  expect(await stored()).toBe(before);
});

test.each(CLIENTS)("the client %s refuses what is not granted, by any form of target or wrapper", async (client) => {
  const ann = await fleet.api.logIn("ann");
  const targets = { glob: "*", pcre: ".*1", list: "web1,db1", grain: "id:db1", compound: "not web1", nodegroup: "all" };
  const onMinions = [
    ...Object.entries(targets).map(([tgt_type, tgt]) => ({ client, tgt, tgt_type, fun: "test.ping" })),
    { client, tgt: "web1", fun: "test.try", arg: ["file.touch", `name=${marker}`] },
    { client, tgt: "web1", fun: ["test.ping", "file.touch"], arg: [[], [marker]] },
  ];
  const before = await stored();
  for (const command of [commandFor(client), ...(client.startsWith("local") ? onMinions : [])]) {
    const withPassword = { ...command, eauth: "sharedsecret", username: "ann", password: PASSWORD };
    for (const answer of [await ann.post("/", command), await fleet.api.post("/run", withPassword)])
      expect([answer.status, JSON.stringify(answer.body)]).toEqual([401, expect.stringContaining("ann may not")]);
  }
  expect(await stored()).toBe(before);
  await audited(auditPath(fleet), { event: "refusal", via: "api", address: "127.0.0.1", user: "ann" });
});

// Last, since the address is then turned away for its failures.
test("no token, or one that is unknown, expired or revoked, gets only the open routes", async () => {
  const admin = { eauth: "sharedsecret" };
  const revoked = await logIn(fleet, "admin", admin);
  await owner.call("access.revoke", { id: revoked.login.id });
  const expired = await logIn(fleet, "admin", { ...admin, lifeMs: 0 });
  const before = await stored();
  for (const route of routes.filter(({ method, path }) => !OPEN.includes(`${method} ${path}`))) {
    // A public route reads the body for its credentials, and may refuse that first.
    const refusals = route.isPublic && route.method === "POST" ? [400, 401, 429] : [401];
    for (const token of [undefined, "constructor", expired.token, revoked.token])
      for await (const { status, asked } of answersOf(route, token, { token }))
        expect(refusals, asked).toContain(status);
  }
  expect(await stored()).toBe(before);
  await audited(auditPath(fleet), { event: "refusal", via: "api", operation: "login" });
});
