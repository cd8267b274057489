// Installs under a scratch --root-dir, where systemd is never called.
import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, linkSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { runProcess, runSaltbox, Scratch, saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";

const BINARY = "usr/local/bin/saltbox";
const UNIT = "etc/systemd/system/saltbox-minion.service";
const CONFIG = "etc/saltbox/minion";

class Host extends Scratch {
  run = (words, options?) => runSaltbox([...words, "--root-dir", this.root], options);
  install = (...words) => this.run(["install", "minion", "--master", "127.0.0.1", "--id", "web1", ...words]);
  read = (name) => readFileSync(this.path(name), "utf8");
  /** Files and links, less the lock. */
  files = () =>
    readdirSync(this.root, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && entry.name !== "saltbox-install.lock")
      .map((entry) => `${entry.parentPath}/${entry.name}`.slice(this.root.length + 1))
      .sort();
  stamps = () => this.files().map((name) => [name, statSync(this.path(name)).ctimeMs]);
}

const stepsOf = ({ stdout }) => stdout.split("\n").filter((line) => line.startsWith("- "));
const refused = (words) => ({ status: 1, stderr: expect.stringContaining(words) });

describe.skipIf(saltbox.length > 1)("installing files (needs SALTBOX_BIN)", () => {
  test("a dry run shows the steps of the real one, and a second has none", async () => {
    using host = new Host({ "tools/systemctl": "#!/bin/sh\ntouch $0.called\n" });
    chmodSync(host.path("tools/systemctl"), 0o755);
    mkdirSync(host.path("usr/share/bash-completion"), { recursive: true });
    const words = ["install", "minion", "--master", "127.0.0.1", "--id", "007"];
    const run = (...more) => host.run([...words, ...more], { env: { PATH: host.path("tools") } });
    const dry = await run("--dry-run");
    expect(readdirSync(host.root).sort()).toEqual(["tools", "usr"]);
    const real = await run();
    expect(stepsOf(real)).toEqual(stepsOf(dry));
    expect(real.stdout).toEndWith(`\n  ${host.path(BINARY)} minion -c ${host.path("etc/saltbox")}\n`);
    expect(host.files()).toEqual([
      CONFIG,
      "etc/systemd/system/multi-user.target.wants/saltbox-minion.service",
      UNIT,
      "tools/systemctl",
      BINARY,
      "usr/share/bash-completion/completions/saltbox",
      "var/lib/saltbox/installed-minion.json",
    ]);
    expect(host.read(CONFIG)).toContain("id: '007'\n");
    const before = host.stamps();
    expect((await run()).stdout).toContain("Nothing to change.");
    expect(host.stamps()).toEqual(before);
  });

  test("settings that exist are added to, and changed only with --force", async () => {
    const original = "\uFEFF# ours\r\nmaster:\r\n  - 127.0.0.2\r\n  - 127.0.0.3\r\ngrains: {role: web}";
    using host = new Host({ [CONFIG]: original });
    chmodSync(host.path(CONFIG), 0o600);
    expect(await host.install()).toMatchObject(refused("'master' is ['127.0.0.2', '127.0.0.3'], not '127.0.0.1'"));
    expect(host.files()).toEqual([CONFIG]);
    expect((await host.install("--force")).status).toBe(0);
    expect(host.read(CONFIG)).toBe(
      `# ours\r\ngrains: {role: web}\nmaster: 127.0.0.1\nid: web1\nroot_dir: ${host.root}\n`,
    );
    expect(host.read(`${CONFIG}.bak`)).toBe(original);
    for (const name of [CONFIG, `${CONFIG}.bak`]) expect(statSync(host.path(name)).mode & 0o777).toBe(0o600);
  });

  test.each([
    [{ [`${CONFIG}.d/a.conf`]: "id: db1\n" }, "includes, 'id' is 'db1'"],
    [{ [CONFIG]: '{"test": true}' }, "cannot be edited safely"],
    [{ [CONFIG]: "id: a\nlink_port: many\n" }, "minion:2"],
    [{ [UNIT]: "[Service]\n" }, "written or changed by hand"],
    [{ [BINARY]: "#!/bin/sh\necho saltbox 999.0.0\n" }, "999.0.0, newer than"],
    [{ "var/lib/saltbox/installed-minion.json": '{"format": 2}' }, "from a newer saltbox"],
    [{ "usr/bin/salt-call": "#!/bin/sh\n" }, "could shadow"],
    [{ "usr/local/bin/salt": "#!/bin/sh\n" }, "is another program"],
  ])("it refuses %j untouched", async (files, words) => {
    using host = new Host(files);
    for (const name of Object.keys(files)) chmodSync(host.path(name), 0o755);
    const before = host.stamps();
    expect(await host.install("--salt-names")).toMatchObject(refused(words));
    expect(host.stamps()).toEqual(before);
  });

  test.each([
    ["install", "Name master or minion."],
    ["install minion", "--master HOST"],
    ["install master --token x", "is for installing a minion"],
    ["install minion --master 127.0.0.1 --token=", "is empty"],
    ["uninstall", "Neither is installed"],
  ])("'%s' is a mistake", async (line, words) => {
    using host = new Host();
    expect(await host.run(line.split(" "))).toMatchObject({ status: 64, stderr: expect.stringContaining(words) });
    expect(host.files()).toEqual([]);
  });

  test("Salt's names can go where scripts look for them, and leave with an uninstall", async () => {
    using host = new Host();
    expect(await host.install("--salt-names-dir", "/usr/bin")).toMatchObject({ status: 0 });
    expect((await runProcess([host.path("usr/bin/salt-call"), "--version"])).stdout).toStartWith("salt-call");
    expect((await host.install("--salt-names")).stdout).toContain("Nothing to change");
    await host.run(["uninstall"]);
    expect(host.files()).toEqual([CONFIG]);
  });

  test("the binary and Salt's names stay until the last role goes", async () => {
    using host = new Host({ "usr/bin/salt": "#!/bin/sh\n" });
    chmodSync(host.path("usr/bin/salt"), 0o755);
    const place = ["--bin-dir", "/opt/my bin"];
    expect((await host.install("--salt-names", "--force", ...place)).stdout).toContain("shadows");
    expect(host.read(UNIT)).toContain(`ExecStart="${host.path("opt/my bin/saltbox")}" minion`);
    await host.run(["install", "master", "--interface", "127.0.0.1", ...place]);
    host.write("opt/my bin/saltbox.previous", "");
    await host.run(["uninstall", "minion"]);
    expect(readlinkSync(host.path("opt/my bin/salt-key"))).toBe("saltbox");
    expect((await runProcess([host.path("opt/my bin/salt-key"), "--version"])).stdout).toStartWith("salt-key");
    await host.run(["uninstall"]);
    expect(host.files()).toEqual(["etc/saltbox/master", CONFIG, "usr/bin/salt"]);
  });

  test("a purge leaves what may be Salt's", async () => {
    const salts = {
      "etc/salt/minion": "pki_dir: /etc/salt/pki\ndata_dir: /srv\n",
      "etc/salt/pki/minion.pem": "",
      "srv/a": "",
    };
    using host = new Host({ ...salts, "etc/salt/pki/link.key": "", "var/cache/saltbox/minion/a": "" });
    await host.install("-c", "/etc/salt");
    expect((await host.run(["uninstall", "--purge"])).stdout).toContain(`${host.path("srv")} stays`);
    expect(host.files()).toEqual(Object.keys(salts));
  });

  test.skipIf(!Bun.which("strace"))(
    "after a kill at any step, a second run finishes the job (needs strace)",
    async () => {
      using clean = new Host();
      await clean.install();
      let kills = 0;
      for (const calls of ["fchmod", "?rename,?renameat,?renameat2"]) {
        for (let nth = 1; ; nth++, kills++) {
          using host = new Host();
          const killer = ["strace", "-o", "/dev/null", "-e", `inject=${calls}:signal=KILL:when=${nth}`];
          const words = ["install", "minion", "--master", "127.0.0.1", "--id", "web1", "--root-dir", host.root];
          if ((await runProcess([...killer, ...saltbox, ...words])).status === 0) break;
          expect(nth).toBeLessThan(10);
          if (existsSync(host.path(UNIT))) expect(host.files()).toEqual(expect.arrayContaining([BINARY, CONFIG]));
          expect((await host.install()).status).toBe(0);
          expect(host.files()).toEqual(clean.files());
          expect(statSync(host.path(BINARY)).size).toBe(statSync(saltbox[0]).size);
        }
      }
      expect(kills).toBeGreaterThanOrEqual(9);
    },
  );

  test.skipIf(!Bun.which("strace"))(
    "a purge that is killed at any step is finished by the installed binary (needs strace)",
    async () => {
      using spare = new Host();
      await spare.install();
      let kills = 0;
      for (let nth = 1; ; nth++, kills++) {
        using host = new Host({ "etc/saltbox/pki/minion/link.key": "", "var/lib/saltbox/minion/jobs/a": "" });
        mkdirSync(host.path("usr/local/bin"), { recursive: true });
        linkSync(spare.path(BINARY), host.path(BINARY));
        await host.install();
        const purge = [host.path(BINARY), "uninstall", "minion", "--purge", "--root-dir", host.root];
        const killer = ["strace", "-o", "/dev/null", "-e", `inject=?unlink,unlinkat:signal=KILL:when=${nth}`];
        if ((await runProcess([...killer, ...purge])).status === 0) break;
        if (existsSync(host.path(BINARY))) expect((await runProcess(purge)).status).toBe(0);
        // The record outlasts the binary, and is of no weight without it.
        expect(host.files().filter((name) => !name.endsWith("installed-minion.json"))).toEqual([]);
      }
      expect(kills).toBeGreaterThanOrEqual(3);
    },
  );

  test("a token enrols once; a wrong, used or expired one installs nothing", async () => {
    await using fleet = await Fleet.start({ minions: [], master: { auto_accept: false } });
    const create = async (...words) =>
      (await fleet.command(["token", "create", "-c", fleet.master.configDir, ...words])).stdout.trim();
    const expired = await create("--ttl", "1s");
    const expiry = Date.now() + 1000;
    const token = await create();
    const words = [
      "install",
      "minion",
      "--master",
      "127.0.0.1",
      `--link-port=${fleet.ports.link_port}`,
      `--join-port=${fleet.ports.join_port}`,
    ];

    using host = new Host({ token: `\uFEFF${token}\r\n` });
    expect((await host.run([...words, "--id=web1", "--token-file", host.path("token")])).status).toBe(0);
    const minion = fleet.background(["minion", "-c", host.path("etc/saltbox")]);
    await minion.says("Connected to the master");
    expect((await host.run(words)).stdout).toContain("The minion web1 is connected");
    expect(await host.run(["uninstall", "--purge"])).toMatchObject(refused(`as process ${minion.pid}`));

    await until("the token to expire", () => Date.now() > expiry);
    for (const [stdin, cause] of [
      [token, /used/],
      [expired, /expired/],
      [token.slice(0, -9), /token/],
      ["\n", /No token/],
    ]) {
      using other = new Host();
      const { status, stderr } = await other.run([...words, "--id=web2", "--token-file", "-"], { stdin });
      expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(cause) });
      expect(other.files().filter((name) => !name.includes("/pki/"))).toEqual([]);
    }
  });
});
