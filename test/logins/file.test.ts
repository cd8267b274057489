// Logins by a file of passwords and by a shared secret.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { authenticate } from "../../src/api/login/index.ts";
import { loginWarnings } from "../../src/config/logins.ts";
import { masterConfig } from "../../src/config/master.ts";
import { parseJson } from "../../src/formats/json.ts";
import { fitsHash } from "../../src/formats/password-hashes.ts";
import { Logger } from "../../src/host/log.ts";
import { startApiFleet } from "../api/support.ts";
import { Scratch } from "../support/binary.ts";
import { seededRandom } from "../support/random.ts";

const scratch = new Scratch();
afterAll(() => scratch[Symbol.dispose]());

const configOf = (settings) => masterConfig(parseJson(JSON.stringify(settings), "settings"));
const fileWay = (content, settings = {}) => ({
  "^filename": scratch.write(crypto.randomUUID(), content),
  ...settings,
  "*": [".*"],
});

function checker(settings, eauth = "file") {
  const logged = [];
  const log = new Logger("info", "text", (line) => logged.push(line));
  const config = configOf(settings);
  const accepts = async (username, password) =>
    (await authenticate(config, { eauth, username, password }, new AbortController().signal, log)) !== undefined;
  return { accepts, logged };
}
const fileChecker = (...given) => checker({ external_auth: { file: fileWay(...given) } });

test("a text file works as people save it, and a faulty line costs no other", async () => {
  const { accepts, logged } = fileChecker("\ufeffann:one\r\n\r\n# old:gone\r\nbroken\r\nblank:\r\nbob:twö");
  expect([await accepts("ann", "one"), await accepts("bob", "twö")]).toEqual([true, true]);
  for (const attempt of ["ann twö", "ann one\0", "ann ", "blank ", "broken broken", "eve one", "eve "])
    expect(await accepts(...attempt.split(" ")), attempt).toBe(false);
  expect(logged[0]).toContain(":4: the line has too few fields");
});

test("fields, separator and hash can be chosen, and the hash is not the password", async () => {
  const hash = Bun.SHA256.hash("one", "hex");
  const settings = { "^hashtype": "sha256", "^field_separator": "|", "^username_field": "2", "^password_field": 3 };
  const { accepts } = fileChecker(`46|ann|${hash.toUpperCase()}\n`, settings);
  expect([await accepts("ann", "one"), await accepts("ann", hash), await accepts("46", "one")]).toEqual([
    true,
    false,
    false,
  ]);
});

test("htdigest takes the lines of its realm", async () => {
  const line = (realm, password) => `ann:${realm}:${Bun.MD5.hash(`ann:${realm}:${password}`, "hex")}\n`;
  const { accepts } = fileChecker(line("web", "one") + line("ops", "two"), {
    "^filetype": "htdigest",
    "^realm": "ops",
  });
  expect([await accepts("ann", "two"), await accepts("ann", "one")]).toEqual([true, false]);
});

test("a shared secret is every user's password, and a missing one is nobody's", async () => {
  const external_auth = { sharedsecret: { ann: [".*"] } };
  const { accepts } = checker({ external_auth, sharedsecret: "s3cret" }, "sharedsecret");
  expect([await accepts("ann", "s3cret"), await accepts("ann", "s3cre"), await accepts("a\nb", "s3cret")]).toEqual([
    true,
    false,
    false,
  ]);
  for (const password of ["", "None"])
    expect(await checker({ external_auth }, "sharedsecret").accepts("ann", password)).toBe(false);
});

test.each([
  ["ldap", {}, "saltbox has only file, pam, sharedsecret"],
  ["sharedsecret", {}, "'sharedsecret' is missing"],
  ["file", {}, "^filename"],
  ["file", { "^filename": scratch.path("absent") }, "ENOENT"],
  ["file", { "^filename": scratch.root }, "not a regular file"],
  ["file", fileWay("ann:one", { "^hash_type": "md5" }), "no setting '^hash_type'"],
  ["file", fileWay("ann:one", { "^hashtype": "md55" }), "no hash 'md55'"],
  ["file", fileWay("ann:one", { "^filetype": "csv" }), "^filetype"],
  ["file", fileWay("ann:one", { "^filetype": "htdigest" }), "needs '^realm'"],
  ["file", fileWay("ann:one", { "^password_field": 1 }), "are the same"],
])("a faulty setting lets nobody in, and is named at the start and at a login: %s %#", async (way, given, fault) => {
  const settings = { external_auth: { [way]: given } };
  expect(loginWarnings(configOf(settings))).toEqual([expect.stringContaining(fault)]);
  const { accepts, logged } = checker(settings, way);
  expect(await accepts("ann", "one")).toBe(false);
  expect(logged).toEqual([expect.stringContaining(fault)]);
});

test("a file that anybody can write lets nobody in", async () => {
  const file = fileWay("ann:one");
  chmodSync(file["^filename"], 0o666);
  expect(await checker({ external_auth: { file } }).accepts("ann", "one")).toBe(false);
});

test.skipIf(!Bun.which("openssl"))("MD5 hashes are as OpenSSL makes them", async () => {
  const random = seededRandom(8);
  const text = (length) => Array.from({ length }, () => random.pick([..."abcXYZ019é:$ "])).join("");
  const passwords = Array.from({ length: 20 }, () => `p${text(random.below(70))}`);
  for (const kind of ["-apr1", "-1"]) {
    const hashes = Bun.spawnSync(["openssl", "passwd", kind, ...passwords])
      .stdout.toString()
      .split("\n");
    for (const [index, password] of passwords.entries())
      expect(await fitsHash({ password, hash: hashes[index] })).toBe(true);
  }
});

describe("htpasswd, through the API", () => {
  // The first four are the examples in Apache's manual.
  const HASHES = {
    bcrypt: "$2y$05$c4WoMPo3SXsafkva.HHa6uXQZWr7oboPiC2bT/r7q1BB8I2s0BRqC",
    apr1: "$apr1$r31.....$HqJZimcKQFAMYayBlzkrA/",
    sha1: "{SHA}VBPuJHI7uixaa6LQGWx4s+5GKNE=",
    des: "rqXexS6ZhobKA",
    sha512:
      "$6$Gk6ViSxGQ6G1UbfA$CqFG8poQsY5X8cwsemor.2gdmzwMCeaJ4wKzCqHY6xw.WIc4gco0i0z3DP5P7tR16SMDQrDBuLy5iStyB0T1T.",
  };
  let fleet: Awaited<ReturnType<typeof startApiFleet>>;
  beforeAll(async () => {
    const lines = Object.entries({ ...HASHES, plain: "myPassword" }).map((entry) => entry.join(":"));
    const file = fileWay(lines.join("\n"), { "^filetype": "htpasswd" });
    fleet = await startApiFleet({ minions: [], master: { external_auth: { file, ldap: { ann: [".*"] } } } });
  });
  afterAll(() => fleet[Symbol.asyncDispose]());
  const statusOf = async (username, password) =>
    (await fleet.api.post("/login", { eauth: "file", username, password })).status;

  test.each(Object.keys(HASHES))("%s", async (user) => {
    expect([await statusOf(user, "myPassword"), await statusOf(user, "mypassword")]).toEqual([200, 401]);
  });

  test("a name with no hash of its own is refused, though its password fits another's", async () => {
    expect([await statusOf("eve", "myPassword"), await statusOf("plain", "myPassword")]).toEqual([401, 401]);
    await fleet.master.process.says(":6: that is no hash");
  });

  test("more logins than are checked at once wait their turn", async () => {
    const statuses = await Promise.all(Array.from({ length: 20 }, () => statusOf("apr1", "myPassword")));
    expect(new Set(statuses)).toEqual(new Set([200]));
  });

  test("the master names a way that it lacks when it starts", () => {
    expect(fleet.master.process.stderr).toContain("Logins by 'external_auth: ldap' fail.");
  });
});
