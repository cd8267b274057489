// `saltbox run --url` and `saltbox runner --url`, from a host with no configuration.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { pack } from "../../src/wire/frame.ts";
import { REMOTE_PATH, REMOTE_TYPE } from "../../src/wire/remote.ts";
import { clientOf } from "../access/support.ts";
import { type ApiClient, PASSWORD, startApiFleet } from "../api/support.ts";
import { runSaltbox, Scratch, saltbox } from "../support/binary.ts";
import { freePort, until } from "../support/fleet.ts";

let fleet: Awaited<ReturnType<typeof startApiFleet>>;
let admin: ApiClient;
let env = {};
beforeAll(async () => {
  fleet = await startApiFleet({ minions: ["web1", "db1"], users: { webber: [{ "web*": ["test.*"] }] } });
  admin = await fleet.api.logIn();
  env = { SALTBOX_URL: admin.url, SALTBOX_TOKEN: admin.token, XDG_STATE_HOME: fleet.scratch.path("state") };
});
afterAll(() => fleet[Symbol.asyncDispose]());

const remote = (words, more = {}, stdin?) => fleet.command(words, { env: { ...env, ...more }, stdin });
const start = (...words) => fleet.background(words, { env });
const NO_TOKEN = { SALTBOX_TOKEN: "" };
const waitFor = (name) => `until [ -e ${fleet.scratch.path(name)} ]; do sleep 0.05; done`;

test.each([
  "run * test.ping --static",
  "run web1 test.arg 1.0 a={2:x} --out=yaml",
  "run web1 test.retcode 3",
  "run nobody test.ping",
  "run * --preview-target",
  "run * test.ping -b 1 --static --summary --out=json",
  "run manage.up",
  "runner wheel.key.list_all",
])("%s is as on the master's host", async (line) => {
  const words = line.split(" ");
  const [far, near] = await Promise.all([remote(words), remote([...words, "-c", fleet.master.configDir])]);
  expect({ ...far, json: 0 }).toEqual({ ...near, json: 0 });
  expect(far.stdout + far.stderr).not.toBe("");
});

test("--async, jobs.watch and --retry, with the token's user in the record", async () => {
  const command = `test -e $HOST_DIR/ready && echo fine`;
  fleet.scratch.write("web1/ready", "");
  const [jid] = /\d{20}/.exec((await remote(["run", "--async", "*", "cmd.run", command])).stdout);
  expect(await remote(["runner", "jobs.watch", jid])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("fine"),
  });
  expect((await remote(["runner", "jobs.list_job", jid, "--out=json"])).json().User).toBe("admin");
  fleet.scratch.write("db1/ready", "");
  expect(await remote(["run", "--retry", jid])).toMatchObject({ status: 0, stdout: "db1:\n    fine\n" });
});

test("state.event streams", async () => {
  const listener = start("runner", "state.event", "mine/*", "count=1");
  await until("an event", async () => (await fleet.runner("event.send", "mine/one", "{a: 1}")) && listener.stdout);
  expect(await listener.finished).toMatchObject({ status: 0, stdout: expect.stringMatching(/^mine\/one\t.*"a": 1/) });
});

test("--follow streams, and the command rides out a killed master without doubling the job", async () => {
  const script = `echo ran >>$HOST_DIR/count; until [ -e $HOST_DIR/go ]; do echo begun; sleep 0.2; done; echo over`;
  const running = start("run", "--follow", "web1", "cmd.run", script);
  await running.says("web1: begun");
  await fleet.master.stop("SIGKILL");
  await running.says("Waiting for it to come back");
  fleet.scratch.write("web1/go", "");
  await fleet.master.start();
  expect(await running.finished).toMatchObject({ status: 0, stdout: expect.stringContaining("over") });
  expect(readFileSync(fleet.scratch.path("web1/count"), "utf8")).toBe("ran\n");
  await until("both hosts", async () => (await fleet.runner("manage.up")).length === 2);
});

test("a submission whose answer is lost is one job", async () => {
  let submissions = 0;
  using proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const body = Buffer.from(await request.arrayBuffer());
      const path = new URL(request.url).pathname.replace("/behind", "");
      const answer = await admin.fetch(path, { method: "POST", body, headers: { "Content-Type": REMOTE_TYPE } });
      return body.includes("jobs.submit") && submissions++ === 0 ? new Response("", { status: 502 }) : answer;
    },
  });
  const words = ["run", `--url=${proxy.url}behind`, "web1", "cmd.run", "echo ran >>$HOST_DIR/lost"];
  expect((await remote(words)).status).toBe(0);
  expect([submissions, readFileSync(fleet.scratch.path("web1/lost"), "utf8")]).toEqual([2, "ran\n"]);
});

test("a runner goes on after Ctrl-C", async () => {
  const running = start(
    "runner",
    "salt.cmd",
    "cmd.run",
    `touch ${fleet.scratch.path("begun")}; ${waitFor("end")}; echo over`,
  );
  await until("the runner", () => existsSync(fleet.scratch.path("begun")));
  await running.stop("SIGINT");
  const [, jid] = await running.says(/Job (\d{20}) carries on/);
  fleet.scratch.write("end", "");
  expect(await remote(["runner", "jobs.watch", jid])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("over"),
  });
});

test("returns far larger than the API's backlog reach a reader that pauses", async () => {
  const command = `${waitFor("large")}; head -c 12000000 /dev/zero | tr '\\0' x`;
  const running = start("run", "--show-jid", "--out=json", "*", "cmd.run", command);
  const [jid] = await running.says(/\d{20}/);
  running.signal("SIGSTOP");
  fleet.scratch.write("large", "");
  for (const id of ["web1", "db1"]) await fleet.reaches(jid, id, "returned");
  running.signal("SIGCONT");
  const { status, stdout, stderr } = await running.finished;
  expect([status, stderr]).toEqual([0, `jid: ${jid}\n`]);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => Object.values(JSON.parse(line))[0].length),
  ).toEqual([12e6, 12e6]);
});

describe("logging in", () => {
  const ping = ["run", "--out=txt", "web1", "test.ping"];
  const asWebber = ["-a", "sharedsecret", "--username=webber"];
  async function logins() {
    using owner = clientOf(fleet);
    return (await owner.call("access.list")).result.length;
  }

  test("a login lasts for its command, and has its user's rights", async () => {
    const before = await logins();
    expect((await remote([...ping, "-a", "sharedsecret"], {}, `webber\r\n${PASSWORD}`)).stdout).toBe("web1: True\n");
    for (const words of ["run db1 test.ping", "run web1 cmd.run id", "runner manage.up", "runner jobs.list_jobs"]) {
      const refused = await remote([...words.split(" "), ...asWebber, `--password=${PASSWORD}`]);
      expect(refused).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("webber may not") });
    }
    expect((await remote([...ping, ...asWebber, "--password=wrong"])).stderr).toContain("The login was refused.");
    expect(await logins()).toBe(before);
  });

  test("a terminal is asked without an echo, and -T keeps the login for that URL alone", async () => {
    expect(await remote(ping, NO_TOKEN)).toMatchObject({
      status: 64,
      stderr: expect.stringContaining("needs a token"),
    });
    let screen = "";
    const child = Bun.spawn([...saltbox, ...ping, ...asWebber, "-T"], {
      env: { ...process.env, ...env, ...NO_TOKEN },
      terminal: { data: (_, bytes) => (screen += Buffer.from(bytes)) },
    });
    await until("the prompt", () => screen.includes("password: "));
    child.terminal.write(`${PASSWORD}x\x7f\r`);
    await until(
      () => `a result in ${screen}`,
      () => screen.includes("web1: True"),
    );
    expect([await child.exited, screen.includes("sesame")]).toEqual([0, false]);
    child.terminal.close();
    const folder = fleet.scratch.path("state/saltbox/tokens");
    expect(readdirSync(folder).map((name) => statSync(`${folder}/${name}`).mode & 0o777)).toEqual([0o600]);
    expect((await remote(ping, NO_TOKEN)).stdout).toBe("web1: True\n");
    expect((await remote([...ping, `--url=${admin.url}/other`], NO_TOKEN)).stderr).toContain("needs a token");
  });

  test("a token file is read as people save it, and a revoked token is refused", async () => {
    const session = await fleet.api.logIn();
    const words = [...ping, "--token-file", fleet.scratch.write("token", `\ufeff${session.token}\r\n`)];
    expect((await remote(words)).status).toBe(0);
    await session.post("/logout");
    expect(await remote(words)).toMatchObject({ status: 1, stderr: expect.stringContaining("revoked") });
  });

  test.each(["-a=pam", "--username=ann", "--password=x", "-T"])("%s needs --url", async (word) => {
    const refused = await fleet.run(...word.split("="), "*", "test.ping");
    expect(refused).toMatchObject({ status: 64, stderr: expect.stringContaining("needs --url") });
  });
});

describe("the route", () => {
  const post = (client, message, body?) =>
    client.request(`/${REMOTE_PATH}`, {
      method: "POST",
      headers: { "Content-Type": REMOTE_TYPE },
      body: message instanceof Uint8Array ? message : Buffer.concat(pack({ version: 1, ...message }, body)),
    });

  test("needs a token, and takes no other credential", async () => {
    const params = { fun: "runner.manage.up", requestId: "1", user: "root" };
    const request = { operation: "runners.submit", params, credential: { isInRunner: true, token: admin.token } };
    expect((await post(fleet.api, request, encode(dict({ arg: [] })))).status).toBe(401);
    expect((await post(await fleet.api.logIn("webber"), request, encode(dict({ arg: [] })))).status).toBe(403);
  });

  test.each(["runners.attach", "events.fire", "access.open", "keys.change", "constructor"])(
    "refuses %s",
    async (operation) => {
      expect((await post(admin, { operation })).status).toBe(403);
    },
  );

  test("names another version, a malformed request and one that is too large", async () => {
    expect((await post(admin, { version: 2 })).body.return).toContain("remote protocol 2");
    expect((await post(admin, Buffer.from("nonsense"))).status).toBe(400);
    expect((await post(admin, { operation: "ping" }, new Uint8Array(2 ** 21))).status).toBe(413);
  });
});

describe("the way there", () => {
  const ping = (url, more?, ...words) => remote(["run", `--url=${url}`, "*", "--preview-target", ...words], more);

  test("plain HTTP beyond loopback must be asked for", async () => {
    // This address leads to loopback, though it is not one of its names.
    const url = admin.url.replace("127.0.0.1", "0.0.0.0");
    expect(await ping(url)).toMatchObject({ status: 64, stderr: expect.stringContaining("--allow-http") });
    expect((await ping(url, {}, "--allow-http")).status).toBe(0);
  });

  test("a redirect is not followed, a proxy gets no plain request, and a stranger's answer is named", async () => {
    const paths = [];
    using other = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch({ url }) {
        paths.push(new URL(url).pathname);
        return url.includes("moved") ? Response.redirect("/elsewhere", 307) : new Response("<html>");
      },
    });
    expect((await ping(`${other.url}moved`)).stderr).toContain("redirects to /elsewhere, which is not followed");
    expect((await ping(other.url)).stderr).toContain("is not the API of a saltbox master");
    const proxied = { http_proxy: other.url.href, HTTP_PROXY: other.url.href, no_proxy: "", NO_PROXY: "" };
    expect((await ping(admin.url, proxied)).status).toBe(0);
    expect(paths).toEqual([`/moved/${REMOTE_PATH}`, `/${REMOTE_PATH}`]);
  });

  test("a master that is not there is not waited for", async () => {
    const { status, stderr } = await remote(["run", `--url=http://127.0.0.1:${freePort()}`, "*", "test.ping"]);
    expect([status, stderr]).toEqual([1, expect.stringContaining("Nothing answers at")]);
  });

  test.skipIf(!Bun.which("openssl"))("a certificate is verified", async () => {
    using scratch = new Scratch();
    const [ssl_crt, ssl_key] = [scratch.path("crt"), scratch.path("key")];
    await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=master -days 1 -addext subjectAltName=IP:127.0.0.1 -out ${ssl_crt} -keyout ${ssl_key}`.quiet();
    await using secure = await startApiFleet({ minions: [], rest: { ssl_crt, ssl_key } });
    const login = ["-a", "sharedsecret", "--username=admin", `--password=${PASSWORD}`];
    const local = { NO_PROXY: "*", no_proxy: "*", NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    const run = (url, ...words) =>
      runSaltbox(["runner", "manage.up", `--url=${url}`, ...login, ...words], { env: local });
    const { url } = secure.api;
    expect((await run(url)).stderr).toContain("is not trusted");
    expect((await run(url.replace("127.0.0.1", "localhost"), "--ca-file", ssl_crt)).stderr).toContain("another name");
    expect(await run(url, "--ca-file", ssl_crt)).toMatchObject({ status: 0, stderr: "" });
  });
});
