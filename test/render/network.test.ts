// HTTP and DNS through the command line, against servers on loopback. Both block, so they cannot run in this process.
import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { runProcess, runSaltbox, Scratch } from "../support/binary.ts";

const scratch = new Scratch();
afterAll(() => scratch[Symbol.dispose]());

/** Evaluates a mapping of Jinja expressions in one process. */
async function evaluate(expressions: Record<string, string>, settings = "") {
  using folder = new Scratch({
    "t.sls": Object.entries(expressions)
      .map(([name, expression]) => `${name}: {{ (${expression}) | json }}`)
      .join("\n"),
  });
  folder.write("minion", `id: web1\nfile_client: local\nroot_dir: ${folder.root}\n${settings}`);
  const words = ["call", "-c", folder.root, "--out=json", "slsutil.renderer", folder.path("t.sls")];
  const { status, stdout, stderr } = await runSaltbox(words);
  if (status !== 0) throw new Error(stdout + stderr);
  return JSON.parse(stdout).local;
}

async function answer(request: Request): Promise<Response> {
  const { pathname, search, searchParams } = new URL(request.url);
  if (pathname === "/missing") return new Response("gone", { status: 404 });
  if (pathname === "/hang") return new Response(new ReadableStream({ start: (stream) => stream.enqueue("a") }));
  if (pathname === "/go")
    return new Response("", { status: 302, headers: { location: searchParams.get("to") ?? "/go" } });
  if (pathname === "/text") return new Response("é".repeat(100), { headers: { "x-own-name": "1" } });
  const { method, headers } = request;
  const seen = { auth: headers.get("authorization"), token: headers.get("x-token") };
  return Response.json({ method, search, body: await request.text(), ...seen });
}

function serve(options: { tls?: { cert: string; key: string }; fetch?: typeof answer } = {}) {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: answer, ...options });
  return { url: server.url.origin, port: server.port, [Symbol.asyncDispose]: () => server.stop(true) };
}

describe("http.query", () => {
  test("sends what it is given, and returns what is asked for", async () => {
    await using web = serve();
    const sent =
      "'POST', params={'q': 'a b'}, data={'k': [1, 2]}, username='u', password='p', header_list=['X-Token: a:b']";
    expect(
      await evaluate({
        post: `salt.http.query('${web.url}/?x=1', ${sent}, decode=true).dict`,
        text: `'${web.url}/text' | http_query(status=true, headers=true, decode=true)`,
        missing: `salt.http.query('${web.url}/missing')`,
      }),
    ).toMatchObject({
      post: { method: "POST", search: "?x=1&q=a+b", body: "k=1&k=2", auth: "Basic dTpw", token: "a:b" },
      text: { status: 200, text: "é".repeat(100), headers: { "X-Own-Name": "1" } },
      missing: { status: 404, error: "HTTP 404: Not Found", body: "gone" },
    });
  });

  test("follows redirects, but not with credentials to another server, to a file, or for ever", async () => {
    await using web = serve();
    await using other = serve();
    const via = (target: string) =>
      `salt.http.query('${web.url.replace("//", "//u:p@")}/go?to=${target}', header_dict={'X-Token': 't'}, decode=true)`;
    expect(
      await evaluate({
        same: via("/"),
        other: via(other.url),
        file: via(`file://${scratch.write("local.txt", "{}")}`),
        loop: via("/go"),
      }),
    ).toMatchObject({
      same: { dict: { auth: "Basic dTpw", token: "t" } },
      other: { dict: { auth: null, token: null } },
      file: { error: expect.stringContaining("not an http:// or https:// address") },
      loop: { error: `Cannot fetch ${web.url}/go: the server redirects more than 10 times.` },
    });
  });

  test("ends at its deadline and at its size limit", async () => {
    await using web = serve();
    expect(
      await evaluate({
        hang: `salt.http.query('${web.url}/hang', timeout=0.2, status=true)`,
        large: `salt.http.query('${web.url}/text', opts={'http_max_body': 199})`,
      }),
    ).toEqual({
      hang: { status: 0, error: expect.stringContaining("time limit of 0.2 s") },
      large: { error: expect.stringContaining("limit of 199 bytes") },
    });
  });

  test("goes through the configured proxy, but for the hosts in no_proxy", async () => {
    await using web = serve();
    await using proxy = serve({ fetch: async () => new Response("proxied") });
    const results = await evaluate(
      {
        proxied: `salt.http.query('${web.url}/missing').body`,
        direct: `salt.http.query('${web.url}/missing', opts={'no_proxy': ['127.0.0.1']}).body`,
      },
      `proxy_host: 127.0.0.1\nproxy_port: ${proxy.port}`,
    );
    expect(results).toEqual({ proxied: "proxied", direct: "gone" });
  });

  const hasOpenssl = Bun.which("openssl") !== null;
  if (!hasOpenssl) console.warn("Skipping the test of TLS: openssl is not installed.");

  test.skipIf(!hasOpenssl)("checks the certificate and its name unless told not to", async () => {
    const [cert, key] = [scratch.path("cert.pem"), scratch.path("key.pem")];
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    await runProcess(["openssl", ...request.split(" "), "-out", cert, "-keyout", key]);
    await using secure = serve({ tls: { cert: readFileSync(cert, "utf8"), key: readFileSync(key, "utf8") } });
    await using plain = serve();
    const untrusted = { error: expect.stringContaining("certificate is not trusted") };
    expect(
      await evaluate({
        unknown: `salt.http.query('${secure.url}/missing')`,
        trusted: `salt.http.query('${secure.url}/missing', ca_bundle='${cert}').body`,
        misnamed: `salt.http.query('https://localhost:${secure.port}/missing', ca_bundle='${cert}')`,
        unchecked: `salt.http.query('${secure.url}/missing', verify_ssl=false).body`,
        downgrade: `salt.http.query('${secure.url}/go?to=${plain.url}', ca_bundle='${cert}').error`,
      }),
    ).toEqual({
      unknown: untrusted,
      trusted: "gone",
      misnamed: untrusted,
      unchecked: "gone",
      downgrade: expect.stringContaining("from HTTPS to plain HTTP"),
    });
  });
});

/** Answers for `known.test`, refuses `refused.test`, and knows no other name. */
function dnsReply(query: Buffer): Buffer {
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  const name = question.toString("latin1").toLowerCase();
  const type = question.readUInt16BE(question.length - 4);
  const address = type === 1 ? [127, 0, 0, 7] : [...Array(15).fill(0), 1];
  const code = name.includes("known") ? 0 : name.includes("refused") ? 5 : 3;
  const record = code === 0 ? [0xc0, 12, 0, type, 0, 1, 0, 0, 0, 1, 0, address.length, ...address] : [];
  return Buffer.from([
    ...query.subarray(0, 2),
    0x81,
    0x80 | code,
    0,
    1,
    0,
    code === 0 ? 1 : 0,
    0,
    0,
    0,
    0,
    ...question,
    ...record,
  ]);
}

test("names are looked up with a given server, or as the system does", async () => {
  await using web = serve();
  const stub = await Bun.udpSocket({
    hostname: "127.0.0.1",
    socket: { data: (socket, query, port, address) => void socket.send(dnsReply(query), port, address) },
  });
  const server = `'127.0.0.1:${stub.port}'`;
  try {
    expect(
      await evaluate({
        a: `salt.dig.A('known.test', ${server})`,
        aaaa: `salt.dnsutil.AAAA('known.test', ${server})`,
        none: `salt.dig.A('other.test', ${server})`,
        system: "salt.dnsutil.A('localhost')",
        checked: `'localhost' | dns_check(${web.port})`,
      }),
    ).toEqual({ a: ["127.0.0.7"], aaaa: ["::1"], none: [], system: ["127.0.0.1"], checked: "127.0.0.1" });
    await expect(evaluate({ a: `salt.dig.A('refused.test', ${server})` })).rejects.toThrow(
      "Cannot look up 'refused.test'",
    );
  } finally {
    stub.close();
  }
});
