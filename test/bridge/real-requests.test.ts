// What real Salt minions make of the bridge's answers.
import { describe, expect, test } from "bun:test";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { bridgeSettings, SaltMinion } from "./salt.ts";

const RELEASES = ["SALT_BIN", "SALT_BIN_3007", "SALT_BIN_3006_5"];
const TIMEOUT_MS = 300_000;

const files = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": "tier: base",
  "prod/top.sls": "prod: {'*': [site]}",
  "prod/site.sls": "tier: prod",
  "salt/_grains/rack.py": "def rack():\n    return {'rack': 'r7'}\n",
  "salt/_states/own.py": "def fine(name):\n    return dict(name=name, result=True, changes={'a': 1}, comment='')\n",
  "salt/_modules/odd.py": `import datetime, salt.defaults
def values():
    return {1: b'\\xff\\x00', None: datetime.datetime(2024, 1, 2, 3, 4, 5), 'big': 2**70, 'unset': salt.defaults.NOT_SET}
`,
  "salt/tree/what?.txt": "asked",
  "salt/tree/empty": "",
  "salt/big": randomBytes(2_500_000),
};

for (const release of RELEASES) {
  const bin = process.env[release];
  describe.skipIf(!bin)(`a real Salt minion's requests (set ${release} to run these)`, () => {
    test(
      "extensions, files, odd values, the mine, peers, events, schedules and its key",
      async () => {
        const ports = bridgeSettings();
        const allowed = { peer: { old1: ["test.*"] }, peer_run: { old1: ["manage.present"] }, file_recv: true };
        await using fleet = await Fleet.start({ master: { ...ports, ...allowed, salt_minions_v2: ["old1"] }, files });
        const { scratch, master } = fleet;
        const signing = generateKeyPairSync("rsa", { modulusLength: 2048 });
        scratch.write(
          "master/etc/saltbox/pki/master/master_sign.pem",
          signing.privateKey.export({ type: "pkcs1", format: "pem" }),
        );
        scratch.write(
          "old1/etc/salt/pki/minion/master_sign.pub",
          signing.publicKey.export({ type: "spki", format: "pem" }),
        );
        master.configure({
          master_sign_pubkey: true,
          pillar_roots: { base: [scratch.path("pillar")], prod: [scratch.path("prod")] },
        });
        await master.stop();
        await master.start();
        const events = fleet.background(["runner", "-c", master.configDir, "state.event"]);
        const strict = { verify_master_pubkey_sign: true, sign_pub_messages: true };
        const own = { pillarenv: "prod", start_event_grains: ["kernel"], beacons: { status: [{ interval: 5 }] } };
        await using old = await new SaltMinion(fleet, "old1", ports, { ...strict, ...own }, bin).start();
        const on = async (...words) => (await fleet.results("old1", ...words)).old1;
        const hears = (pattern) =>
          until(
            () => `${pattern} in ${events.stdout}`,
            () => pattern.test(events.stdout),
          );

        expect(await on("saltutil.sync_all")).toMatchObject({ modules: ["modules.odd"], states: ["states.own"] });
        await until("the new grain", async () => (await fleet.run("-G", "rack:r7", "test.ping")).status === 0);
        expect(await on("odd.values")).toEqual({
          1: "b'\\xff\\x00'",
          null: "2024-01-02T03:04:05.000000",
          big: String(2n ** 70n),
          unset: "<Constant.NOT_SET>",
        });
        expect((await fleet.run("old1", "state.single", "own.fine", "name=x")).status).toBe(0);

        expect(await on("pillar.items", "pillarenv=base")).toEqual({ tier: "base" });
        expect(await fleet.runner("cache.pillar", "old1")).toEqual({ old1: { tier: "prod" } });

        await on("cp.get_file", "salt://big", `${old.root}/big`, "gzip=5");
        const tree = await on("state.single", "file.recurse", `name=${old.root}/tree`, "source=salt://tree");
        expect(Object.values(tree)[0].result, JSON.stringify(tree)).toBe(true);
        expect(readFileSync(`${old.root}/tree/what?.txt`, "utf8")).toBe("asked");
        expect(readFileSync(`${old.root}/tree/empty`, "utf8")).toBe("");
        expect(await on("cp.push", `${old.root}/big`, "upload_path=/in/big")).toBe(true);
        const pushed = readFileSync(`${master.root}/var/cache/saltbox/master/minions/old1/files/in/big`);
        expect(pushed.equals(files["salt/big"])).toBe(true);
        expect(await on("cp.get_file", "salt://big", `${old.root}/other`, "gzip=77")).toMatch(/authentication failed/);

        await fleet.run("*", "mine.send", "word", "mine_function=test.echo", "hi", "allow_tgt=old*");
        await until("the mine", async () =>
          Bun.deepEquals(await on("mine.get", "*", "word"), { old1: "hi", web1: "hi" }),
        );
        expect(await fleet.results("web1", "mine.get", "*", "word")).toEqual({ web1: {} });
        await on("mine.delete", "word");
        await until("the deletion", async () => Bun.deepEquals(await on("mine.get", "*", "word"), { web1: "hi" }));

        expect(await on("publish.publish", "web1", "test.echo", "arg=text=hi")).toEqual({ web1: "hi" });
        expect(await on("publish.publish", "web1", "cmd.run", "true")).toEqual({});
        expect(await on("publish.runner", "manage.present")).toEqual(["old1", "web1"]);

        await on("event.send", "shop/opened", "door=3");
        await on("schedule.add", "pulse", "function=test.ping", "seconds=3600", "run_on_start=True");
        await runProcess([`${bin}/salt-call`, "-c", `${old.root}/salt`, "test.echo", "called"]);
        await hears(/^minion_start\t.*"kernel": "Linux"/m);
        await hears(/^shop\/opened\t.*"door": 3/m);
        await hears(/^salt\/beacon\/old1\/status\/.*"id": "old1"/m);
        await hears(/^salt\/job\/\d{20}\/ret\/old1\t.*"schedule": "pulse"/m);
        await hears(/^salt\/job\/\d{20}\/ret\/old1\t.*"return": "called"/m);

        const warnings = master.process.stderr.split("\n").filter((line) => /WARNING|ERROR/.test(line));
        expect(warnings.filter((line) => !/gzip level|'peer' does not allow|auto_accept/.test(line))).toEqual([]);
        await fleet.submit("old1", "saltutil.revoke_auth");
        await hears(/^salt\/key\t.*"act": "delete", "id": "old1"/m);
      },
      TIMEOUT_MS,
    );
  });
}

test.skipIf(!process.env.SALT_BIN)(
  "a real Salt minion that filters, signs and uses SHA-224 (set SALT_BIN)",
  async () => {
    const master = bridgeSettings();
    await using fleet = await Fleet.start({ master, files, minions: [] });
    const algorithms = { encryption_algorithm: "OAEP-SHA224", signing_algorithm: "PKCS1v15-SHA224" };
    const settings = { ...algorithms, zmq_filtering: true, minion_sign_messages: true, sign_pub_messages: true };
    await using _old = await new SaltMinion(fleet, "old1", master, settings).start();
    expect(await fleet.results("old1", "pillar.items")).toEqual({ old1: { tier: "base" } });
  },
);
