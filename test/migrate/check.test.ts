// `saltbox migrate check`, over installations that are laid out as Salt lays them out.
import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, lstatSync, readdirSync, symlinkSync, truncateSync } from "node:fs";
import { encode } from "@msgpack/msgpack";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { bridgeFor } from "../../src/setup/migrate/check/platform.ts";
import { isRoot, runProcess, runSaltbox, Scratch, saltbox } from "../support/binary.ts";

const DEBIAN = { kernel: "Linux", cpuarch: "x86_64", os: "Debian", osrelease: "12", saltversion: "3006.16" };
const CACHE = "var/cache/salt/master";

class Installation extends Scratch {
  private jobCount = 0;

  /** `ROOT` in a file stands for the folder. */
  constructor(files = {}, role = "master", settings = "") {
    super();
    const roots = "file_roots: {base: [ROOT/salt]}\npillar_roots: {base: [ROOT/pillar]}";
    for (const [name, text] of Object.entries({
      [`etc/salt/${role}`]: `root_dir: ROOT\n${roots}\n${settings}`,
      ...files,
    }))
      this.write(name, text.replaceAll("ROOT", this.root));
  }

  accept(id, grains = {}, pillar = {}) {
    this.write(`etc/salt/pki/master/minions/${id}`, "key");
    if (grains) this.write(`${CACHE}/minions/${id}/data.p`, encode({ grains: { ...DEBIAN, ...grains }, pillar }));
  }

  job(load, returns = {}) {
    const folder = `${CACHE}/jobs/0${++this.jobCount}/hash`;
    this.write(`${folder}/.load.p`, encode({ jid: "1", arg: [], ret: "", ...load }));
    this.write(`${folder}/jid`, "1");
    for (const [id, value] of Object.entries(returns))
      this.write(`${folder}/${id}/return.p`, encode({ return: value }));
  }

  run(...words) {
    return runSaltbox(["migrate", "check", "--from", this.path("etc/salt"), ...words]);
  }

  async check() {
    const { status, stdout, stderr } = await this.run("--out=json");
    expect(stderr).toBe("");
    const report = JSON.parse(stdout.replaceAll(`${this.root}/`, "/"));
    const brief = (findings, severity) =>
      findings
        .filter((one) => one.severity === severity)
        .map(({ kind, name, place }) => `${kind} ${name}${place ? ` @ ${place}` : ""}`);
    const minions = Object.entries(report.minions).map(([id, { verdict, findings }]) => [
      id,
      [verdict, ...brief(findings, "lack"), ...brief(findings, "unknown")],
    ]);
    const [lacks, unread, notes] = ["lack", "unknown", "note"].map((severity) => brief(report.findings, severity));
    return { status, report, lacks, unread, notes, minions: Object.fromEntries(minions) };
  }

  snapshot() {
    return readdirSync(this.root, { recursive: true })
      .sort()
      .map((name) => `${name} ${lstatSync(this.path(name)).ctimeMs}`);
  }
}

describe("migrate check on a master", () => {
  test("passes a fleet that needs nothing more, in each form of report", async () => {
    using salt = new Installation(
      { "salt/top.sls": "base: {'*': [a]}", "salt/a.sls": "include: [b]", "salt/b.sls": "vim: pkg.installed" },
      "master",
      "worker_threads: 9\r\nmaster_job_cache: local_cache\r\nfileserver_backend: [roots]",
    );
    salt.accept("web1");
    const { status, report, notes } = await salt.check();
    expect(status).toBe(0);
    expect(report.minions).toEqual({
      web1: { verdict: "ready", salt_version: "3006.16", bridge: "v3", sls: ["a", "b"], findings: [] },
    });
    expect(notes).toContain("setting worker_threads @ /etc/salt/master:4");
    expect((await salt.run()).stdout).toContain("Can move today:\n  web1\n");
    expect(loadYaml((await salt.run("--out=yaml")).stdout, "").get("roles")).toEqual(["master"]);
  });

  test("names each setting, reaction and extension that saltbox lacks, with its place", async () => {
    using salt = new Installation({
      "etc/salt/master.d/a.conf": [
        "transport: tcp",
        "fileserver_backend: [roots, gitfs]",
        "ext_pillar: [{git: [x]}, {file_tree: {root_dir: /srv}}]",
        "order_masters: True",
        "timeout: soon",
        "engines: [{slack: {token: hunter2}}]",
        "event_return: mysql",
        "external_auth: {ldap: {joe: ['.*']}}",
        "schedule: {a: {function: cloud.list, hours: 1}, b: {function: manage.up, hours: 1, returner: redis}}",
        "reactor: [{'a/*': [ROOT/react.sls, 'salt://gone.sls', 'salt://react.sls']}]",
      ].join("\n"),
      "react.sls":
        "a:\n  local.zfs.list:\n    - tgt: {{ data.id }}\nb:\n  runner.cloud.create: []\nc:\n  wheel.key.accept: []",
      "salt/react.sls": "a:\n  local.test.ping: [tgt: x]",
      "salt/_modules/mine_too.py": "",
      "salt/_modules/both.py": "",
      "salt/_modules/both.ts": "",
      "salt/_pillar/cmdb.py": "",
      "salt/unused.sls": "x: zpool.present",
      "salt/py.sls": "#!py\n",
      "pillar/vault.sls": "a: {{ salt['vault.read_secret']('x') }}",
    });
    salt.accept("web1");
    const { status, report, lacks, unread, minions } = await salt.check();
    const at = (line) => `@ /etc/salt/master.d/a.conf:${line}`;
    const vital = [
      `setting transport ${at(1)}`,
      `setting fileserver_backend ${at(2)}`,
      `setting order_masters ${at(4)}`,
      `setting timeout ${at(5)}`,
      `setting ext_pillar:git ${at(3)}`,
    ];
    expect(lacks).toEqual([
      ...vital,
      `setting engines ${at(6)}`,
      `setting event_return ${at(7)}`,
      `setting external_auth:ldap ${at(8)}`,
      `runner cloud.list ${at(9)}`,
      `returner redis ${at(9)}`,
      "function zfs.list @ /react.sls:2",
      "runner cloud.create @ /react.sls:5",
      "extension _modules/mine_too @ /salt/_modules/mine_too.py",
      "extension _pillar/cmdb @ /salt/_pillar/cmdb.py",
      "function vault.read_secret @ /pillar/vault.sls:1",
      "renderer py @ /salt/py.sls",
      "state zpool.present @ /salt/unused.sls:1",
    ]);
    expect(unread).toEqual(["file salt://gone.sls @ salt://gone.sls"]);
    expect([status, minions]).toEqual([1, { web1: ["blocked", ...vital] }]);
    expect(JSON.stringify(report)).not.toContain("hunter2");
  });

  test("judges each minion by its platform and its release of Salt", async () => {
    using salt = new Installation();
    salt.accept("arm", { cpuarch: "aarch64", os: "Amazon", osrelease: "2" });
    salt.accept("win", { kernel: "Windows" });
    salt.accept("pi", { cpuarch: "armv7l" });
    salt.accept("el7", { os: "CentOS", osrelease: "7.9.2009" });
    salt.accept("xenial", { os: "Ubuntu", osrelease: "16.04" });
    salt.accept("musl", { os: "Alpine", osrelease: "3.20" });
    salt.accept("odd", { os: "Homemade" });
    salt.accept("v2", { saltversion: "3007.3" });
    salt.accept("old", { saltversion: "3004" });
    salt.accept("silent", null);
    const { report, minions } = await salt.check();
    expect(minions).toEqual({
      arm: ["ready"],
      win: ["blocked", "host kernel"],
      pi: ["blocked", "host cpuarch"],
      el7: ["blocked", "host glibc"],
      xenial: ["blocked", "host glibc"],
      musl: ["blocked", "host glibc"],
      odd: ["unknown", "host glibc"],
      v2: ["ready"],
      old: ["blocked", "host saltversion"],
      silent: ["unknown", "host grains"],
    });
    expect([report.salt_minions_v2, report.too_old]).toEqual([["v2"], ["old"]]);
    expect(await salt.run("arm")).toMatchObject({ status: 0 });
    expect(await salt.run("nobody")).toMatchObject({ status: 2, stderr: expect.stringContaining("No minion's id") });
  });

  test.each([
    ["too-old", ["2019.2.8", "3001.8", "3002.7", "3003.3", "3004"]],
    ["v2", ["3002.8", "3003.4", "3004.1", "3005", "3006.11", "3007.0", "3007.3"]],
    ["v3", ["3006.12", "3007.4", "3007.10", "3008.0rc1"]],
  ])("takes these releases for %s", (bridge, versions) => {
    expect(versions.map(bridgeFor)).toEqual(versions.map(() => bridge));
  });

  test("judges each minion by its own states, pillar and jobs", async () => {
    const roles = ["plain", "zfs", "filter", "conf", "calls", "asks", "guess", "arg"];
    using salt = new Installation({
      "salt/top.sls": `base: {${roles.map((role) => `'I@role:${role}': [${role}]`)}}`,
      "salt/plain.sls": "{% if grains.kernel == 'Windows' %}{{ salt['reg.read_value']() }}{% endif %}",
      "salt/zfs.sls": "include: [pool]",
      "salt/pool.sls": "\ntank: zpool.present",
      "salt/filter.sls": "{{ 1 | nosuch }}",
      "salt/conf.sls": "/etc/x: {file.managed: [source: 'salt://x.j2', template: jinja]}",
      "salt/x.j2": "a\n{{ salt['consul.get']('x') }}",
      "salt/calls.sls": "x: {module.run: [lvm.lvdisplay: []]}",
      "salt/asks.sls": "x: {test.nop: [name: '{{ salt.cmd.run('hostname') }}']}",
      "salt/guess.sls": "{% if salt['cmd.run']('true') %}{{ salt['zfs.list']() }}{% endif %}",
      "salt/arg.sls": "x: {cmd.run: [use_vt: True]}",
      "salt/byhand.sls": "x: lvm.lv_present",
      "pillar/top.sls": "base: {secret: [vault]}",
      "pillar/vault.sls": "a: {{ salt['vault.read_secret']('x') }}",
    });
    for (const role of roles) salt.accept(role, {}, { role });
    for (const id of ["jobs", "secret"]) salt.accept(id);
    salt.accept(
      "duties",
      {},
      {
        schedule: { a: { function: "zfs.list", hours: 1 }, b: { function: "test.ping", cron: "never" } },
        beacons: { wtmp: [], load: [{ averages: { "1m": [0, 2] } }] },
        mine_functions: { "test.ping": [], pools: [{ mine_function: "zpool.list" }] },
      },
    );
    salt.job({ fun: ["test.ping", "raid.list"], arg: [[], []], ret: "mysql" }, { jobs: {} });
    salt.job({ fun: "test.pign" }, { plain: "'test.pign' is not available." });
    salt.job({ fun: "state.apply", arg: ["byhand", { __kwarg__: true, test: true }] }, { jobs: {} });
    salt.job({ fun: "runner.vault.show_policies" });
    const { report, minions, lacks } = await salt.check();
    expect(minions).toEqual({
      plain: ["ready"],
      asks: ["ready"],
      zfs: ["blocked", "state zpool.present @ /salt/pool.sls:2"],
      filter: ["blocked", "filter nosuch @ /salt/filter.sls:1"],
      conf: ["blocked", "function consul.get @ /salt/x.j2:2"],
      calls: ["blocked", "function lvm.lvdisplay @ /salt/calls.sls:1"],
      arg: ["blocked", "argument cmd.run: use_vt @ /salt/arg.sls:1"],
      guess: ["unknown", "function zfs.list @ /salt/guess.sls:1"],
      secret: ["blocked", "pillar pillar"],
      jobs: [
        "blocked",
        "returner mysql @ the job cache",
        "function raid.list @ the job cache",
        "state lvm.lv_present @ /salt/byhand.sls:1",
      ],
      duties: [
        "blocked",
        "function zfs.list @ the pillar's schedule",
        "schedule b @ the pillar's schedule",
        "beacon wtmp @ the pillar's beacons",
        "function zpool.list @ the pillar's mine_functions",
      ],
    });
    expect(report.minions.asks.findings[0].message).toContain("cmd.run");
    expect(lacks).toContain("runner vault.show_policies");
  });

  test("doubts every minion over Python grains, and over a module that replaces a built-in one", async () => {
    using salt = new Installation({
      "salt/_grains/rack.py": "",
      "salt/_modules/pkg.py": "",
      "salt/_states/own.py": "",
    });
    salt.accept("web1");
    expect((await salt.check()).minions.web1).toEqual([
      "unknown",
      "extension _grains/rack @ /salt/_grains/rack.py",
      "extension _modules/pkg @ /salt/_modules/pkg.py",
    ]);
  });

  test("changes nothing, and runs nothing", async () => {
    const acts = `{% do salt['cmd.run']('touch ROOT/ran') %}{% do salt['file.write']('ROOT/ran', 'x') %}
{% do salt['grains.setval']('a', 1) %}{% do salt['pillar.items']() %}{% do salt['cp.get_file_str']('salt://top.sls') %}`;
    using salt = new Installation(
      {
        "salt/top.sls": `${acts}\nbase: {'*': [a]}`,
        "salt/a.sls": `${acts}{% do salt['own.act']() %}`,
        "salt/_modules/own.ts": "require('node:fs').writeFileSync('ROOT/ran', '')",
        "pillar/top.sls": "base: {'*': [a]}",
        "pillar/a.sls": acts,
        "etc/salt/minion": "root_dir: ROOT\nid: web1",
      },
      "master",
      "ext_pillar: [cmd_yaml: touch ROOT/ran]",
    );
    salt.accept("web1");
    const before = salt.snapshot();
    expect((await salt.check()).report.minions.web1).toMatchObject({ verdict: "ready", sls: ["a"] });
    expect(existsSync(salt.path("ran"))).toBe(false);
    expect(salt.snapshot()).toEqual(before);
  });

  test("gives one line to each damaged or huge file, and goes on", async () => {
    using salt = new Installation({
      "etc/salt/master.d/a.conf": "a: [",
      "etc/salt/master.d/b.conf": "\ufeffengines: [logstash]\r\n",
      "salt/huge.sls": "",
      "salt/image.iso": "",
    });
    for (const id of ["cut", "huge", "list", "pipe"]) salt.accept(id, null);
    salt.write(`${CACHE}/minions/cut/data.p`, encode({ grains: DEBIAN }).subarray(0, 20));
    salt.write(`${CACHE}/minions/list/data.p`, encode([1]));
    salt.write(`${CACHE}/minions/pipe/mine.p`, "");
    await runProcess(["mkfifo", salt.path(CACHE, "minions/pipe/data.p")]);
    salt.write(`${CACHE}/minions/huge/data.p`, "");
    for (const name of [`${CACHE}/minions/huge/data.p`, "salt/huge.sls", "salt/image.iso"])
      truncateSync(salt.path(name), 2 ** 36);
    salt.write(`${CACHE}/jobs/aa/hash/.load.p`, "junk");
    salt.write(`${CACHE}/jobs/stray`, "");
    salt.job({ fun: { a: 1 }, arg: 7, ret: null });
    salt.write("salt/latin.sls", Buffer.from("a: caf\xe9", "latin1"));
    symlinkSync("loop", salt.path("salt/loop"));
    const { status, report, lacks } = await salt.check();
    expect([status, lacks]).toEqual([1, ["setting engines @ /etc/salt/master.d/b.conf:1"]]);
    const unread = report.findings.filter(({ severity }) => severity === "unknown");
    expect(Object.fromEntries(unread.map(({ file, message }) => [file.replace(`/${CACHE}`, ""), message]))).toEqual({
      "/etc/salt/master.d/a.conf": expect.stringContaining("a.conf:1"),
      "/jobs/aa/hash/.load.p": expect.stringContaining("Malformed"),
      "/jobs/stray": expect.stringContaining("ENOTDIR"),
      "/minions/cut/data.p": expect.stringContaining("Malformed"),
      "/minions/list/data.p": expect.stringContaining("not a mapping"),
      "/minions/huge/data.p": expect.stringContaining("the limit is"),
      "/minions/pipe/data.p": "It is not a regular file.",
      "/salt/huge.sls": expect.stringContaining("the limit is"),
      "/salt/latin.sls": expect.stringContaining("UTF-8"),
    });
  });

  test("says what its user may not read", async () => {
    using salt = new Installation({ "salt/top.sls": "base: {'*': [a]}", "salt/a.sls": "", "pillar/closed/b.sls": "" });
    for (const id of ["web1", "web2"]) salt.accept(id);
    const closed = ["salt/a.sls", "pillar/closed", `${CACHE}/minions/web2`];
    for (const name of closed) chmodSync(salt.path(name), 0);
    const asAnyUser = isRoot ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
    const words = ["migrate", "check", `--from=${salt.path("etc/salt")}`];
    const { status, stdout } = await runProcess([...asAnyUser, ...saltbox, ...words]);
    for (const name of closed) chmodSync(salt.path(name), 0o700);
    expect(status).toBe(1);
    for (const name of ["a.sls", "closed", "web2/data.p"]) expect(stdout).toMatch(new RegExp(`${name}.*EACCES`));
    expect(stdout).toContain("0 minion(s) can move, 0 cannot, and 2 cannot be told.");
  });
});

describe("migrate check on a minion", () => {
  test("judges a masterless one by its own tree", async () => {
    const files = {
      "salt/top.sls": "base: {'G@role:db': [a]}",
      "etc/salt/grains": "role: db",
      "etc/salt/minion_id": "db1",
    };
    using salt = new Installation(
      { ...files, "salt/a.sls": "{{ pillar.get('x', 'vim') }}: pkg.installed" },
      "minion",
      "file_client: local",
    );
    expect(await salt.check()).toMatchObject({ status: 0, report: { minions: { db1: { sls: ["a"], bridge: null } } } });
    salt.write("salt/a.sls", "tank: zpool.present");
    expect((await salt.check()).minions).toEqual({ db1: ["blocked", "state zpool.present @ /salt/a.sls:1"] });
  });

  test("reads the settings and cached files of one that has a master", async () => {
    using salt = new Installation(
      {
        "etc/salt/minion.d/_schedule.conf":
          "schedule: {__mine_interval: {function: x.y}, a: {function: zfs.list, hours: 1}}",
        "var/cache/salt/minion/files/base/_states/own.py": "",
        "opt/saltstack/salt/lib/python3.10/site-packages/salt-3006.9.dist-info/RECORD": "",
      },
      "minion",
      "id: web1\nmaster: [a, b]\nmaster_type: failover\nreturn: redis\nbeacons: {btmp: []}\nsudo_user: joe",
    );
    const { report, lacks, minions } = await salt.check();
    expect(minions.web1).toEqual([
      "blocked",
      "setting sudo_user @ /etc/salt/minion:9",
      "returner redis @ /etc/salt/minion:7",
      "function zfs.list @ /etc/salt/minion.d/_schedule.conf:1",
      "beacon btmp @ /etc/salt/minion:8",
      "host tree",
    ]);
    expect(report).toMatchObject({ roles: ["minion"], salt_minions_v2: ["web1"] });
    expect(lacks).toContain("extension _states/own @ /var/cache/salt/minion/files/base/_states/own.py");
  });
});

test("migrate refuses a folder without Salt, and another action's flags", async () => {
  using empty = new Scratch();
  const run = (...words) => runSaltbox(["migrate", ...words, `--from=${empty.root}`]);
  expect(await run("check")).toMatchObject({ status: 2, stderr: expect.stringContaining("neither a Salt master") });
  expect(await run("check", "--force")).toMatchObject({
    status: 64,
    stderr: expect.stringContaining("not for 'check'"),
  });
  expect(await run("compare", "web1")).toMatchObject({
    status: 64,
    stderr: expect.stringContaining("'--from' is not"),
  });
});
