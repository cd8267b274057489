// `saltbox migrate master`, on Salt installations that the tests lay out.
import { expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { encode } from "@msgpack/msgpack";
import { SaltClient } from "../bridge/client.ts";
import { bridgeSettings } from "../bridge/salt.ts";
import { runProcess, saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";

const pair = () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const pem = (more = {}) => privateKey.export({ type: "pkcs1", format: "pem", ...more });
  return { pub: publicKey.export({ type: "spki", format: "pem" }).trim(), pem };
};
const [MASTER, FIRST, SECOND] = [pair(), pair(), pair()];
const PKI = "old/etc/salt/pki/master";
const CACHE = "old/var/cache/salt/master/minions";

async function wipeMaster(fleet) {
  for (const folder of ["var", "etc/saltbox"]) rmSync(`${fleet.master.root}/${folder}`, { recursive: true });
  await fleet.database?.empty();
}

/** A stopped saltbox master with nothing stored, beside a Salt master's files. */
async function site(files = {}) {
  const fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
  await fleet.master.stop();
  await wipeMaster(fleet);
  const { salt_minions: _, ...ports } = bridgeSettings();
  const { scratch } = fleet;
  const main = `root_dir: ${scratch.path("old")}\npublish_port: ${ports.publish_port}\nret_port: ${ports.ret_port}\n`;
  const usual = { "old/etc/salt/master": main, [`${PKI}/master.pem`]: MASTER.pem(), [`${PKI}/master.pub`]: MASTER.pub };
  for (const [name, content] of Object.entries({ ...usual, ...files })) scratch.write(name, content);
  const words = ["migrate", "master", "--from", scratch.path("old/etc/salt"), "-c", fleet.master.configDir];
  return Object.assign(fleet, {
    saltPorts: ports,
    migrate: (...more) => fleet.command([...words, ...more]),
    keys: async () => (await fleet.key("-L", "--out=json")).json(),
    imported: () => readFileSync(`${fleet.master.configDir}/master.d/00-from-salt.conf`, "utf8"),
  });
}

const snapshot = (root) =>
  readdirSync(root, { recursive: true })
    .filter((name) => statSync(`${root}/${name}`).isFile())
    .sort()
    .map((name) => [name, statSync(`${root}/${name}`).mtimeMs, readFileSync(`${root}/${name}`, "hex")]);

test("an imported minion needs no new acceptance, and its grains and mine are there from the first job", async () => {
  const guarded = { __data__: "hidden", __saltmine_acl__: 1, allow_tgt: "db*", allow_tgt_type: "glob" };
  await using fleet = await site({
    [`${PKI}/minions/away`]: `\ufeff${FIRST.pub.replaceAll("\n", "\r\n")}`,
    [`${PKI}/minions_pre/new`]: FIRST.pub,
    [`${PKI}/minions_pre/junk`]: "no key",
    [`${PKI}/minions_rejected/bad`]: FIRST.pub,
    [`${PKI}/minions/bad`]: FIRST.pub,
    [`${PKI}/minions_denied/away`]: SECOND.pub,
    [`${CACHE}/away/data.p`]: encode({ grains: { role: "db" }, pillar: { password: "hunter2" } }),
    [`${CACHE}/away/mine.p`]: encode({ address: "192.0.2.1", guarded, odd: { ...guarded, allow_tgt_type: "range" } }),
    [`${CACHE}/old1/mine.p`]: new Uint8Array([0x85]),
  });
  await using client = new SaltClient(fleet, fleet.saltPorts);
  const old = client.minion("old1");
  fleet.scratch.write(`${PKI}/minions/old1`, await old.publicKey());
  const before = snapshot(fleet.scratch.path("old"));

  const dry = await fleet.migrate("--dry-run");
  expect(dry.stdout).toContain("Import keys: 2 accepted, 1 pending, 1 rejected, 1 denied");
  expect(readdirSync(fleet.master.root, { recursive: true })).toEqual(["etc", "etc/master"]);
  const real = await fleet.migrate();
  expect(real).toMatchObject({ status: 0, stderr: "" });
  expect(real.stdout).toMatch(/minions\/bad.*rejected as well[\s\S]*junk.*not an RSA[\s\S]*old1\/mine.p/);
  expect(real.stdout).toContain("the mine of away: the allow_tgt of the mine function 'odd' is malformed");
  expect(snapshot(fleet.scratch.path("old"))).toEqual(before);
  expect(await fleet.keys()).toEqual({
    minions: ["away", "old1"],
    minions_pre: ["new"],
    minions_rejected: ["bad"],
    minions_denied: ["away"],
  });
  const stored = (await fleet.database?.content()) ?? readFileSync(`${fleet.master.dataDir}/store.sqlite`);
  expect([stored.includes("192.0.2.1"), stored.includes("hunter2")]).toEqual([true, false]);

  await fleet.master.start();
  expect((await fleet.migrate()).stderr).toContain("A saltbox master is running");
  const early = fleet.startRun("old1", "test.ping", "--out=json");
  expect((await old.signIn()).pub_key).toBe(MASTER.pub);
  await old.subscribe();
  expect(JSON.parse((await early.finished).stdout)).toEqual({ old1: true });
  expect(await fleet.runner("cache.grains", "away")).toEqual({ away: { role: "db" } });
  const fresh = fleet.addMinion("web1");
  fresh.spawn();
  await fleet.master.process.says("minion=web1");
  await fleet.key("-ya", "web1");
  await fleet.master.process.says("Minion connected. minion=web1");
  expect(await fleet.results("web1", "mine.get", "*", "address")).toEqual({ web1: { away: "192.0.2.1" } });
  expect(await fleet.results("web1", "mine.get", "*", "guarded")).toEqual({ web1: {} });

  const { local } = (await fleet.key("-F", "--out=json")).json();
  const digest = new Bun.CryptoHasher("sha256").update(`${MASTER.pub.split("\n").slice(1, -1).join("\n")}\n`);
  expect(local["salt-master.pub"].replaceAll(":", "")).toBe(digest.digest("hex"));
});

test("a repeat follows Salt's changes, and undoes nothing that was decided in saltbox", async () => {
  const ids = ["kept", "gone-here", "gone-there", "rekeyed", "clash"];
  await using fleet = await site({
    ...Object.fromEntries(ids.map((id) => [`${PKI}/minions/${id}`, FIRST.pub])),
    [`${PKI}/minions_pre/late`]: FIRST.pub,
  });
  await fleet.migrate();
  expect((await fleet.migrate()).stdout).toStartWith("Nothing has changed");
  await fleet.key("-yd", "gone-here");
  await fleet.key("-y", "--include-accepted", "-r", "clash");
  const path = (name) => fleet.scratch.path(PKI, name);
  rmSync(path("minions/gone-there"));
  renameSync(path("minions_pre/late"), path("minions/late"));
  for (const id of ["rekeyed", "clash"]) fleet.scratch.write(`${PKI}/minions/${id}`, SECOND.pub);

  // The record of the last import, and the master's key, come through a backup.
  await fleet.master.start();
  await fleet.master.stop();
  const [backup, config] = [fleet.scratch.path("backup.tar"), ["-c", fleet.master.configDir]];
  await fleet.command(["backup", ...config, backup]);
  await wipeMaster(fleet);
  expect(await fleet.command(["restore", ...config, backup])).toMatchObject({ status: 0 });

  const { stdout } = await fleet.migrate();
  expect(stdout).toContain("saltbox's stand: clash.");
  expect(stdout).not.toContain("the master's key");
  expect(await fleet.keys()).toMatchObject({ minions: ["kept", "late", "rekeyed"], minions_rejected: ["clash"] });
  expect((await fleet.key("-p", "rekeyed", "--out=json")).json().minions.rekeyed.trim()).toBe(SECOND.pub);
});

test("settings are merged as Salt merges them, less its own paths and what the operator has set", async () => {
  await using fleet = await site({
    "old/etc/salt/master.d/a.conf": "\ufeffreactor: [{a/*: [/srv/a.sls]}]\r\nkeep_jobs: 2\r\nworker_threads: 9",
    "old/etc/salt/master.d/b.conf": "reactor: [{b/*: [/srv/b.sls]}]\nsock_dir: /run/salt\ninterface: 192.0.2.9\n",
    "old/etc/salt/master.d/c.conf": "autosign_file: /etc/salt/auto\nnodegroups: [{web: 'web*'}]\nsite: '010'\n",
    "old/etc/salt/gpgkeys/pubring.kbx": "",
  });
  const { stdout } = await fleet.migrate();
  expect(stdout).toContain("overrule Salt's: root_dir, interface.");
  expect(stdout).toContain("not acted on: worker_threads, site.");
  expect(Bun.YAML.parse(fleet.imported())).toEqual({
    ...fleet.saltPorts,
    reactor: [{ "a/*": ["/srv/a.sls"] }, { "b/*": ["/srv/b.sls"] }],
    worker_threads: 9,
    autosign_file: fleet.scratch.path("old/etc/salt/auto"),
    nodegroups: { web: "web*" },
    site: "010",
    gpg_keydir: fleet.scratch.path("old/etc/salt/gpgkeys"),
    keep_jobs_seconds: 7200,
    salt_minions: true,
  });
  const first = fleet.imported();
  fleet.scratch.write("old/etc/salt/master.d/d.conf", "timeout: 9\nmaster_sign_pubkey: true");
  expect((await fleet.migrate()).stderr).toContain("master_sign.pem (ENOENT)");
  fleet.scratch.write(`${PKI}/master_sign.pem`, SECOND.pem());
  await fleet.migrate();
  await fleet.master.start();
  expect(fleet.imported()).toContain("timeout: 9");
  expect(readFileSync(`${fleet.master.configDir}/master.d/00-from-salt.conf.bak`, "utf8")).toBe(first);
});

test("what stops an import is named, and nothing is half imported", async () => {
  await using fleet = await site({ [`${PKI}/minions/web1`]: FIRST.pub });
  const { scratch } = fleet;
  const locked = MASTER.pem({ cipher: "aes-128-cbc", passphrase: "sesame" });
  const extra = "old/etc/salt/master.d/z.conf";
  for (const [name, content, cause] of [
    [`${PKI}/master.pem`, locked, /master.pem has a passphrase[\s\S]*--key-file/],
    [`${PKI}/master.pem`, MASTER.pem().slice(0, 900), /master.pem is not an RSA private key/],
    [`${PKI}/master.pem`, FIRST.pem(), /does not belong to .*master.pub/],
    [extra, "a: 1\nb: [", /z.conf:\d/],
    [extra, "a: 1\ntimeout: soon", /z.conf:2: .*timeout/],
    [extra, "transport: tcp\nfileserver_backend: [roots, gitfs]", /z.conf:1: transport.*\n.*z.conf:2: .*gitfs/],
  ]) {
    scratch.write(name, content);
    const { status, stderr } = await fleet.migrate();
    expect(stderr).toMatch(cause);
    expect([status, stderr.endsWith("Nothing was imported.\n")]).toEqual([1, true]);
    expect(readdirSync(fleet.master.root, { recursive: true })).toEqual(["etc", "etc/master"]);
    scratch.write(`${PKI}/master.pem`, MASTER.pem());
    scratch.write(extra, "");
  }
  const sameFolder = await fleet.command(["migrate", "master", "--from", scratch.root, "-c", scratch.root]);
  expect(sameFolder.stderr).toContain("is Salt's folder");

  const record = `${fleet.master.dataDir}/salt-import.json`;
  mkdirSync(fleet.master.dataDir, { recursive: true, mode: 0o700 });
  scratch.write("master/var/lib/saltbox/master/salt-import.json", "{");
  expect((await fleet.migrate()).stderr).toContain(`${record} is damaged`);
  rmSync(record);

  scratch.write(`${PKI}/master.pem`, locked);
  scratch.write("master/etc/saltbox/pki/master/master.pem", SECOND.pem());
  const withKey = ["--key-file", scratch.write("plain.pem", MASTER.pem())];
  expect((await fleet.migrate(...withKey)).stderr).toContain("Add --force to replace it");
  expect(existsSync(record)).toBe(false);
  expect(await fleet.migrate(...withKey, "--force")).toMatchObject({ status: 0 });
  expect(readFileSync(scratch.path("master/etc/saltbox/pki/master/master.pem.bak"), "utf8")).toBe(SECOND.pem());
  expect((await fleet.keys()).minions).toEqual(["web1"]);
});

test.skipIf(saltbox.length > 1)("under Salt's names, a script that names Salt's folder finds the master", async () => {
  await using fleet = await site({ [`${PKI}/minions/web1`]: FIRST.pub });
  const { scratch } = fleet;
  scratch.write("old/etc/salt/master.d/own.conf", JSON.stringify({ interface: "127.0.0.1", ...fleet.ports }));
  const [from, to] = [scratch.path("old/etc/salt"), scratch.path("new")];
  await fleet.command(["migrate", "master", "--from", from, "-c", to]);
  await fleet.background(["master", "-c", to]).says("The master is ready");
  symlinkSync(saltbox[0], scratch.path("salt-key"));
  const { stdout } = await runProcess([scratch.path("salt-key"), "-c", from, "-l", "acc", "--out=json"]);
  expect(JSON.parse(stdout)).toEqual({ minions: ["web1"] });
});
