// The API's process: its settings, its start, reloads, and its end.
import { expect, test } from "bun:test";
import { runProcess, Scratch } from "../support/binary.ts";
import { Fleet, freePort, until } from "../support/fleet.ts";
import { ApiClient, PASSWORD, restartWithWeb, startApiFleet } from "./support.ts";

const apiPid = ({ master }) => Number([...master.process.stderr.matchAll(/API is listening.* pid=(\d+)/g)].at(-1)[1]);
const isUp = (api) =>
  api.get("/").then(
    () => true,
    () => false,
  );

async function certificate(scratch, name) {
  const [ssl_crt, ssl_key] = [scratch.path(`${name}.crt`), scratch.path(`${name}.key`)];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1";
  await runProcess(["openssl", ...request.split(" "), "-subj", `/CN=${name}`, "-out", ssl_crt, "-keyout", ssl_key]);
  return { ssl_crt, ssl_key };
}

function reload({ master }, changes) {
  master.configure(changes);
  master.process.signal("SIGHUP");
}

test("a bad setting stops the master's start", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const { master, scratch } = fleet;
  expect(fleet.descendants()).toEqual([]);
  await master.stop();
  using taken = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const [one, other] = [await certificate(scratch, "one"), await certificate(scratch, "other")];
  for (const [settings, text] of [
    [{ host: "0.0.0.0", port: taken.port }, "'disable_ssl: True' to serve plain HTTP on 0.0.0.0"],
    [{ port: taken.port }, "the port is in use"],
    [{ port: "web" }, "'port' must be a whole number"],
    [{ ssl_cert: "/a" }, "ssl_crt"],
    [{ ...one, ssl_key: other.ssl_key }, "is not the key of"],
    [{ ...one, ssl_crt: one.ssl_key }, "cannot be used as a certificate"],
    [{ static: scratch.path("none") }, "cannot be used as a folder"],
    [{ webhook_disable_auth: true }, "API token"],
  ]) {
    master.configure({ rest_cherrypy: { host: "127.0.0.1", port: freePort(), ...settings } });
    expect(await master.spawn().finished).toMatchObject({ status: 1, stderr: expect.stringContaining(text) });
  }
});

test("it is restarted when it dies, keeps its sessions, and ends with the master", async () => {
  await using fleet = await startApiFleet({ minions: [] });
  const admin = await fleet.api.logIn();
  const first = apiPid(fleet);
  process.kill(first, "SIGKILL");
  await until("a new process", () => apiPid(fleet) !== first);
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    expect((await admin.get("/stats")).status).toBe(200);
    const endless = admin.post("/", { client: "runner", fun: "state.event" }).catch(() => {});
    await until("the look-up", () => fleet.descendants().length === 2);
    await fleet.master.stop(signal);
    await until("the API to end", () => fleet.descendants().length === 0);
    await endless;
    await fleet.master.start();
  }
});

test("a reload changes its settings, moves it, and turns it off and on", async () => {
  await using fleet = await startApiFleet({ minions: [] });
  const { process } = fleet.master;
  const admin = await fleet.api.logIn();
  reload(fleet, { netapi_enable_clients: [], sharedsecret: "new" });
  await until("the clients to be off", async () => (await admin.get("/keys")).status === 400);
  await expect(fleet.api.logIn("admin", PASSWORD)).rejects.toThrow("401");

  const port = freePort();
  const moved = new ApiClient(`http://127.0.0.1:${port}`);
  reload(fleet, { rest_cherrypy: { host: "127.0.0.1", port, static: fleet.scratch.path("none") } });
  await process.says("cannot be used as a folder");
  reload(fleet, { rest_cherrypy: { host: "127.0.0.1", port: fleet.ports.join_port } });
  await process.says("the port is in use");
  expect(await isUp(fleet.api)).toBe(true);
  reload(fleet, { rest_cherrypy: null });
  await until("the API to end", () => fleet.descendants().length === 0);
  reload(fleet, { rest_cherrypy: { host: "127.0.0.1", port, root_prefix: "salt/" } });
  await until("the API to start", () => isUp(moved));
  expect((await new ApiClient(`${moved.url}/salt`).logIn("admin", "new")).token).toBeString();
});

test("it serves TLS, and takes a renewed certificate at a reload", async () => {
  using scratch = new Scratch();
  const rest = await certificate(scratch, "api");
  await using fleet = await startApiFleet({ minions: [], rest });
  const body = new URLSearchParams({ username: "admin", password: PASSWORD, eauth: "sharedsecret" });
  const logIn = async () =>
    fleet.api.request("/login", { method: "POST", body, tls: { ca: await Bun.file(rest.ssl_crt).text() } });
  expect((await logIn()).headers.get("Set-Cookie")).toEndWith("; Secure");
  await certificate(scratch, "api");
  await expect(logIn()).rejects.toThrow();
  reload(fleet, {});
  expect((await until("the new certificate", () => logIn().catch(() => false))).status).toBe(200);
});

test("addresses can be restricted", async () => {
  const api_acl = { users: { admin: ["127.0.0.1"], "*": ["127.0.0.2"] } };
  await using fleet = await startApiFleet({ minions: [], rest: { api_acl }, users: { other: [".*"] } });
  await fleet.api.logIn();
  await expect(fleet.api.logIn("other")).rejects.toThrow("401");
  const port = Number(new URL(fleet.api.url).port);
  reload(fleet, { rest_cherrypy: { host: "127.0.0.1", port, authorized_ips: ["127.0.0.2"] } });
  await until("a refusal", async () => (await fleet.api.get("/")).status === 403);
});

test("--web prints a link that works once, and another after a reload", async () => {
  await using fleet = await Fleet.start();
  const { origin, pathname, hash } = new URL(await restartWithWeb(fleet));
  const { process: master } = fleet.master;
  const api = new ApiClient(origin);
  expect((await api.get("/", { Accept: "text/html" })).headers.get("Location")).toBe("/saltbox/");
  expect((await api.get(pathname + hash)).status).toBe(200);
  const enter = (body = hash.slice(1)) => api.request(pathname, { method: "POST", body });
  expect((await enter("0".repeat(64))).status).toBe(401);
  const Cookie = (await enter()).headers.get("Set-Cookie").split(";")[0];
  expect((await api.get("/keys", { Cookie })).body.return.minions).toEqual(["web1"]);
  expect((await enter()).status).toBe(401);

  const first = apiPid(fleet);
  process.kill(first, "SIGKILL");
  await until("a new process", () => apiPid(fleet) !== first);
  expect((await enter()).status).toBe(401);
  master.signal("SIGHUP");
  const [, next] = await until("another link", () => /\n.*#(\w+)/.exec(master.stdout));
  expect((await enter(next)).status).toBe(204);
  for (const secret of [hash.slice(1), next]) expect(master.stderr).not.toContain(secret);
});
