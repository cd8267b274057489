// `migrate check` and `migrate compare` with real Salt. SALTBOX_FORMULAS adds real formulas.
import { describe, expect, test } from "bun:test";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bridgeSettings, SaltMaster, SaltMinion } from "../bridge/salt.ts";
import { runProcess, runSaltbox, Scratch, saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";

const { SALT_BIN, SALT_BIN_3007, SALT_BIN_3006_5, SALTBOX_BIN, SALTBOX_FORMULAS } = process.env;
const TIMEOUT_MS = 300_000;

const FILES = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": "secret: hunter2\nports: {80: web, 1.5: odd}",
  "salt/top.sls": "base: {'*': [app], odd: [odd]}",
  "salt/app/init.sls": `include: [.base]
{% from 'app/map.jinja' import user %}
/tmp/{{ user }}: {file.managed: [contents: {{ pillar.secret }}, context: {{ pillar.ports }}, require_in: [base]]}
host: {test.nop: [names: ["{{ salt['cmd.run']('printenv HOST_DIR') }}", {{ grains.id }}], order: 1]}
peers: {test.nop: [name: "{{ salt['mine.get']('*', 'nothing') }}"]}
extend: {base: {test.nop: [name: extended]}}`,
  "salt/app/base.sls": "base: test.nop",
  "salt/app/map.jinja": "{% set user = 'joe' %}",
  "salt/odd.sls": "rack: {test.nop: [name: {{ grains.get('rack', 'none') }}-{{ pillar.secret }}]}\ntank: zpool.present",
  "salt/_grains/rack.py": "def rack():\n    return {'rack': 'r4'}\n",
};

describe.skipIf(!SALT_BIN)("with real Salt (set SALT_BIN to run these)", () => {
  test(
    "check reads a running salt-master's caches, and compare works on a host under it",
    async () => {
      const ports = bridgeSettings();
      await using fleet = await Fleet.start({ minions: [], files: { ...FILES, "salt/_grains/rack.ts": "" } });
      await using master = new SaltMaster(fleet, ports, { jinja_sls_env: { trim_blocks: true } }).spawn();
      await using plain = new SaltMinion(fleet, "plain", ports, {}, SALT_BIN_3007 ?? SALT_BIN).spawn();
      await using _odd = new SaltMinion(fleet, "odd", ports, {}, SALT_BIN_3006_5 ?? SALT_BIN).spawn();
      await master.reaches(["plain", "odd"]);
      for (const words of ["* test.pign", "odd key.finger", "plain state.apply app.base"])
        await runProcess(master.argv(...words.split(" ")));
      await runProcess([`${SALT_BIN}/salt-run`, "-c", master.configDir, "queue.list_queues"]);

      const { status, stdout } = await runSaltbox(["migrate", "check", "--from", master.configDir, "--out=json"]);
      const { minions, findings, salt_minions_v2 } = JSON.parse(stdout);
      const lacked = (list) => list.filter(({ severity }) => severity !== "note").map(({ name }) => name);
      expect([status, salt_minions_v2]).toEqual([1, SALT_BIN_3006_5 ? ["odd"] : []]);
      expect(minions.plain).toMatchObject({ verdict: "ready", bridge: "v3", sls: ["app", "app.base"] });
      expect(lacked(minions.odd.findings).slice(-2)).toEqual(["key.finger", "zpool.present"]);
      expect(lacked(findings)).toEqual(["queue.list_queues", "key.finger", "zpool.present"]);

      const flags = [`--from=${plain.root}/salt`, `--salt-call=${SALT_BIN_3007 ?? SALT_BIN}/salt-call`];
      const compared = await runSaltbox(["migrate", "compare", ...flags], { env: { HOST_DIR: "/x" } });
      expect(compared).toMatchObject({ status: 0, stdout: expect.stringContaining("plain: the same, in 5 state(s)") });
    },
    TIMEOUT_MS,
  );

  test.skipIf(!SALTBOX_BIN)(
    "compare works from a saltbox master, and no log gets a secret",
    async () => {
      const ports = bridgeSettings();
      await using fleet = await Fleet.start({ minions: [], master: { ...ports, log_level: "debug" }, files: FILES });
      copyFileSync(saltbox[0], fleet.scratch.path("salt/saltbox"));
      await using _plain = await new SaltMinion(fleet, "plain", ports).start();
      await using odd = await new SaltMinion(fleet, "odd", ports, { log_level_logfile: "info" }).start();
      await fleet.results("odd", "saltutil.sync_grains");
      const flags = ["-c", fleet.master.configDir, "--source=salt://saltbox", `--salt-call=${SALT_BIN}/salt-call`];
      const { status, stdout, stderr } = await runSaltbox(["migrate", "compare", "*", ...flags, "--out=json"], {
        timeoutMs: TIMEOUT_MS,
      });
      expect(JSON.parse(stdout || "{}").hosts, stdout + stderr).toMatchObject([
        {
          id: "odd",
          differences: [
            { kind: "argument", state: "test.nop: rack", salt: "'r4-hunter2'", saltbox: "'none-hunter2'" },
            { kind: "refused", state: "zpool.present: tank" },
          ],
        },
        { id: "plain", result: "same", states: 5 },
      ]);
      expect(status).toBe(1);
      const logs = [fleet.master.process.stderr, odd.process.stderr, readFileSync(`${odd.root}/var/log/salt/minion`)];
      expect(logs.join()).not.toContain("hunter2");
      expect(await fleet.results("*", "test.ping")).toEqual({ odd: true, plain: true });
    },
    TIMEOUT_MS,
  );

  test.each(SALTBOX_FORMULAS ? readdirSync(SALTBOX_FORMULAS).sort() : [])(
    "%s passes both on a masterless host",
    async (formula) => {
      const root = join(SALTBOX_FORMULAS, formula);
      const sls = formula.replace(/-formula$/, "");
      // Salt cannot compile nginx-formula with its example.
      const pillar = sls === "nginx" ? "test/salt/passenger/pillar/nginx.sls" : "pillar.example";
      using scratch = new Scratch({
        "salt/top.sls": `base: {'*': [${sls}]}`,
        "pillar/top.sls": "base: {'*': [data]}",
        "pillar/data.sls": readFileSync(join(root, pillar)),
      });
      const roots = {
        file_roots: { base: [scratch.path("salt"), root] },
        pillar_roots: { base: [scratch.path("pillar")] },
      };
      const settings = { id: "web1", root_dir: scratch.root, file_client: "local", enable_fqdns_grains: false };
      scratch.write("etc/minion", JSON.stringify({ ...settings, ...roots }));
      const from = `--from=${scratch.path("etc")}`;
      const compared = await runSaltbox(["migrate", "compare", from, `--salt-call=${SALT_BIN}/salt-call`]);
      console.log(`${formula}: ${compared.stdout}`);
      expect(compared.stdout).toMatch(/^web1: the same, in [1-9]/);
      expect((await runSaltbox(["migrate", "check", from])).stdout).toContain("1 minion(s) can move");
    },
    TIMEOUT_MS,
  );
});
