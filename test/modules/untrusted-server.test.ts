// Nothing that downloads or posts talks to a server whose certificate is not trusted.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { runProcess, runSaltbox, Scratch } from "../support/binary.ts";

const UNTRUSTED = "certificate is not trusted";

/** `URL` stands for a file on the server, `WORK` for a scratch folder, and `+` for a space within a word. */
const FUNCTIONS = [
  "cmd.script URL",
  "cmd.script_retcode URL",
  "cp.cache_file URL",
  "cp.get_file_str URL",
  "cp.get_template URL WORK/new",
  "cp.get_url URL WORK/new",
  "file.get_diff WORK/old URL",
  "http.query URL",
  "http.query URL method=POST data=secret",
  "http.wait_for_successful_query URL wait_for=0",
  "slsutil.renderer URL",
  "ssh.check_key_file nobody URL config=WORK/keys",
];

const STATES = [
  "archive.extracted WORK/new source=URL.tar skip_verify=True",
  "cmd.script URL",
  "file.append WORK/old source=URL source_hash=HASH",
  "file.blockreplace WORK/old source=URL source_hash=HASH append_if_not_found=True",
  "file.cached URL skip_verify=True",
  "file.managed WORK/new source=URL skip_verify=True",
  "file.managed WORK/new source=URL source_hash=HASH",
  "file.managed WORK/new source=URL use_etag=True",
  "file.managed WORK/new source=WORK/old source_hash=URL",
  "file.patch WORK/old source=URL skip_verify=True",
  "file.prepend WORK/old source=URL source_hash=HASH",
  "http.query URL status=200",
  "http.wait_for_successful_query URL status=200 wait_for=0",
  "ssh_auth.present key user=nobody source=URL config=WORK/keys",
];

/** These read the host's package database first, so they stay dry runs, which download too. */
const DEBIAN_STATES = [
  `debconf.set_file answers source=URL`,
  'pkg.installed dpkg sources=[{"dpkg":"URL.deb"}] refresh=False',
  `pkgrepo.managed deb+URL+stable+main file=WORK/a.list key_url=URL`,
  `pkgrepo.managed deb+URL+stable+main file=WORK/a.list keyid=0123456789ABCDEF keyserver=ORIGIN`,
];

describe.skipIf(!Bun.which("openssl"))("a self-signed certificate (needs openssl)", () => {
  const scratch = new Scratch({ "work/old": "old\n" });
  const [cert, key] = [scratch.path("cert.pem"), scratch.path("key.pem")];
  let server: Bun.Server;
  let requests = 0;

  beforeAll(async () => {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    await runProcess(["openssl", ...request.split(" "), "-out", cert, "-keyout", key]);
    const tls = { cert: Bun.file(cert), key: Bun.file(key) };
    server = Bun.serve({ hostname: "127.0.0.1", port: 0, tls, fetch: () => new Response(`Request ${++requests}`) });
    scratch.write("etc/minion", JSON.stringify({ id: "web1", root_dir: scratch.path("root") }));
  });
  afterAll(async () => {
    await server.stop(true);
    scratch[Symbol.dispose]();
  });

  async function call(line: string, env = {}) {
    const { origin } = server.url;
    const places = {
      URL: `${origin}/file`,
      ORIGIN: origin,
      WORK: scratch.path("work"),
      HASH: "a".repeat(64),
      "+": " ",
    };
    const words = line.split(" ").map((word) => word.replace(/URL|ORIGIN|WORK|HASH|\+/g, (name) => places[name]));
    const before = requests;
    const { stdout, stderr } = await runSaltbox(
      ["call", "--local", "-c", scratch.path("etc"), "--out=json", ...words],
      {
        env,
      },
    );
    return { said: stdout + stderr, requests: requests - before };
  }

  const refused = { said: expect.stringContaining(UNTRUSTED), requests: 0 };

  test.each([...FUNCTIONS, ...STATES.map((state) => `state.single ${state}`)])("is refused by %s", async (line) => {
    expect(await call(line)).toEqual(refused);
  });

  test.skipIf(!Bun.which("apt-get")).each(DEBIAN_STATES)("is refused by %s (needs apt)", async (state) => {
    expect(await call(`state.single ${state} test=True`)).toEqual(refused);
  });

  test("is refused whatever Node's variable says, and accepted only when the call says so", async () => {
    expect(await call("http.query URL", { NODE_TLS_REJECT_UNAUTHORIZED: "0" })).toEqual(refused);
    expect(await call("http.query URL verify_ssl=False")).toMatchObject({ requests: 1 });
    expect(await call(`http.query URL ca_bundle=${cert}`)).toMatchObject({ requests: 1 });
  });
});

test("no module has an HTTP client of its own", () => {
  const paths = [
    ...new Bun.Glob("**/*.ts").scanSync({ cwd: resolve(import.meta.dir, "../../src/modules"), absolute: true }),
  ];
  const ownClient = /node:(https?|http2|tls)\b|await fetch\(|"(curl|wget)"/;
  expect(paths.filter((path) => ownClient.test(readFileSync(path, "utf8")))).toEqual([]);
});
