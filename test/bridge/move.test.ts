// Moving a minion to saltbox and back, with our own Salt client in the place of Salt. All else is real.
import { describe, expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { encode } from "@msgpack/msgpack";
import { dict } from "../../src/value/value.ts";
import { audited, auditPath, clientFor, refusal, runAs } from "../access/support.ts";
import { saltbox } from "../support/binary.ts";
import { until } from "../support/fleet.ts";
import { BACK, MOVE, MOVED, SaltHost, UNDO } from "./move-host.ts";

const touching = (name) => ({ function: "cmd.run", args: [`echo >>"$HOST_DIR/${name}"`], seconds: 1 });
const TICK = { ...touching("ticks"), kwargs: { python_shell: true } };
const ticksAgain = (host, before = host.read("ticks")) => until("a tick", () => host.read("ticks") !== before);
const minionLog = (host) => host.read("var/log/saltbox/minion.out");
const startRunner = ({ fleet }, words) => fleet.background(["runner", "-c", fleet.master.configDir, ...words]);

/** As for a job that Salt's schedule has started. */
const busySalt = (host) => host.write("cache/proc/20260101000000000000", encode({ pid: host.saltPid }));

describe.skipIf(saltbox.length > 1)("moving a minion (needs SALTBOX_BIN)", () => {
  test("its id, settings, grains, schedule, labels and mine go with it, and it can go back", async () => {
    const settings = { master: "127.0.0.1:4506", grains: { rack: 4 }, tcp_keepalive: true, "mysql.pass": "hunter2" };
    const saved = { tick: TICK, odd: { function: "win.x", hours: 9 }, __mine_interval: { function: "mine.update" } };
    const files = {
      "salt/minion": JSON.stringify({ ...settings, schedule: { deleted: touching("deleted") } }),
      "salt/minion.d/_schedule.conf": JSON.stringify({ schedule: saved }),
      "salt/minion.d/more.conf": "schedule: {tick: {hours: 1}}\nbeacons: {twilio_txt_msg: []}",
      "salt/grains": "\ufeffrole: db\r\n",
      "cache/extmods/grains/site.py": "",
    };
    await using host = await SaltHost.start({ files });
    const { fleet } = host;
    fleet.scratch.write("pillar/top.sls", "base: {'*': [jobs]}");
    fleet.scratch.write("pillar/jobs.sls", "schedule: {daily: {function: test.ping, days: 1}}");
    await fleet.runner("labels.set", "old1", "tier=gold");
    await host.minion.request("_mine", { data: { address: "a" }, clear: false });
    const notes = [
      "Settings that saltbox does not act on, though templates can read them: tcp_keepalive",
      "Scheduled jobs whose function saltbox lacks: odd (win.x)",
      "Beacons that saltbox cannot run: twilio_txt_msg",
      "Python extensions, which saltbox does not load: grains/site.py",
    ];
    const before = readdirSync(host.root).sort();
    expect(await host.runner(...MOVE, "test=True")).toMatchObject({ result: null, notes });
    expect(readdirSync(host.root).sort()).toEqual(before);

    expect(await host.runner(...MOVE)).toEqual({ ...MOVED, notes });
    expect([await host.served(), await host.daemons()]).toEqual(["saltbox", "saltbox"]);
    expect(await fleet.results("-G", "role:db", "grains.item", "rack")).toEqual({ old1: { rack: 4 } });
    const { old1: jobs } = await fleet.results("old1", "schedule.list", "return_yaml=False");
    expect(Object.keys(jobs).sort()).toEqual(["daily", "odd", "tick"]);
    await ticksAgain(host);
    expect(await fleet.runner("labels.get")).toEqual({ old1: { tier: "gold" } });
    expect(await fleet.runner("mine.get", "old1", "address")).toEqual({ old1: "a" });
    expect(await host.runner(...MOVE)).toEqual({ result: true, comment: "It already runs saltbox." });

    const ownKey = readdirSync(host.path("etc/saltbox/pki/minion")).map((name) => `etc/saltbox/pki/minion/${name}`);
    const { secretKey } = JSON.parse(host.read(ownKey.find((name) => host.read(name).includes("secretKey"))));
    expect(statSync(host.path("etc/saltbox/minion.d/from-salt.conf")).mode & 0o777).toBe(0o600);

    // The way back needs the Salt key, which a backup must therefore hold.
    const backup = fleet.scratch.path("backup.tar");
    expect((await fleet.command(["backup", "-c", fleet.master.configDir, backup])).status).toBe(0);
    await fleet.master.stop();
    const kept = readdirSync(fleet.master.root, { recursive: true }).map((name) => `${fleet.master.root}/${name}`);
    const texts = kept.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "latin1"));
    const stored = (await fleet.database?.content())?.toString("latin1");
    const seen = [...texts, stored, fleet.master.process.stderr, minionLog(host)].join();
    for (const secret of [secretKey, host.saltKey.split("\n")[3], "hunter2"]) expect(seen.includes(secret)).toBe(false);
    for (const folder of ["var/lib", "etc/saltbox"]) rmSync(`${fleet.master.root}/${folder}`, { recursive: true });
    await fleet.database?.empty();
    expect((await fleet.command(["restore", "-c", fleet.master.configDir, backup])).stderr).toBe("");
    await fleet.master.start();
    await fleet.master.process.says("Minion connected");
    await fleet.run("old1", "grains.setval", "role", "web");
    const left = ["Grains that Salt has as they were before the move: role"];
    expect(await host.runner(...UNDO)).toEqual({ ...BACK, notes: left });
    expect([await host.served(), await host.daemons()]).toEqual(["salt", "salt"]);
    expect(await fleet.runner("labels.get")).toEqual({ old1: { tier: "gold" } });
    expect(await fleet.runner("mine.get", "old1", "address")).toEqual({ old1: "a" });
    for (const [name, content] of Object.entries(files)) expect(host.read(name)).toBe(content);
  });

  test("each daemon finishes its own jobs, and only one runs the schedule and the start-up states", async () => {
    const settings = { master: "127.0.0.1", schedule: { tick: TICK }, startup_states: "highstate" };
    await using host = await SaltHost.start({ files: { "salt/minion": JSON.stringify(settings) } });
    const { fleet } = host;
    const onSalt = await fleet.submit("old1", "test.sleep", "9");
    const job = await host.minion.nextJob("test.sleep");
    expect((await host.runner(...MOVE, "timeout=3")).comment).toContain("salt-minion still has jobs");
    expect([await host.served(), await host.daemons()]).toEqual(["saltbox", "salt saltbox"]);
    await host.minion.sendReturn(job, "slept");
    await fleet.reaches(onSalt, "old1", "returned");
    const scheduled = busySalt(host);
    expect((await host.runner(...MOVE, "timeout=1")).comment).toContain("still runs job 20260101000000000000");
    expect(host.read("ticks")).toBe("");
    rmSync(scheduled);

    // No step of the move is needed for the schedule to change hands.
    process.kill(host.saltPid, "SIGKILL");
    await ticksAgain(host);
    const functions = Object.values(await fleet.runner("jobs.list_jobs")).map((job) => job.Function);
    expect(functions).toContain("test.sleep");
    expect(functions).not.toContain("state.highstate");
    const wait = `until [ -e ${host.path("go")} ]; do sleep 0.05; done`;
    const onSaltbox = await fleet.submit("old1", "cmd.run", wait);
    const undoing = startRunner(host, UNDO);
    await until("Salt to get new jobs", async () => (await host.served()) === "salt");
    await until("the schedule to be left", () => minionLog(host).split("are left to it").length === 3);
    expect((await fleet.reaches(onSaltbox, "old1", "running")).status).toBe("running");
    host.write("go", "");
    expect((await undoing.finished).stdout).toContain(BACK.comment);
    await fleet.reaches(onSaltbox, "old1", "returned");
  });

  test("a move whose runner or master is killed at any step leaves the host reachable, and can go either way", async () => {
    await using host = await SaltHost.start({ master: { salt_minions_v2: ["old1"] }, version: 2 });
    const { fleet } = host;
    const restartMaster = () => fleet.master.stop("SIGKILL").then(() => fleet.master.start());
    /** The step itself goes on, as Salt's job would. */
    async function cutOff(words, step, kill) {
      const reached = Promise.withResolvers();
      const killed = Promise.withResolvers();
      let done = Promise.resolve({});
      host.runStep = async (name, command) => {
        if (name !== step) return host.shell(command);
        reached.resolve();
        done = killed.promise.then(() => host.shell(command));
        return done;
      };
      const runner = startRunner(host, words);
      await reached.promise;
      await kill(runner);
      killed.resolve();
      await done;
      return runner;
    }
    async function killRunner(runner) {
      const [jid] = Object.keys(await fleet.runner("jobs.master")).slice(-1);
      await runner.stop("SIGKILL");
      await until("the runner to end", async () => !(jid in (await fleet.runner("jobs.master"))));
    }

    await cutOff(MOVE, "prepare", killRunner);
    expect([await host.served(), await host.daemons()]).toEqual(["salt", "salt"]);
    expect((await host.runner(...UNDO)).comment).toBe("It already runs salt-minion.");
    await cutOff(MOVE, "start-saltbox", killRunner);
    await until("saltbox to serve", async () => (await host.served()) === "saltbox");
    await cutOff(UNDO, "stop-saltbox", killRunner);
    expect([await host.served(), await host.daemons()]).toEqual(["salt", "salt"]);
    expect(await host.runner(...UNDO)).toEqual(BACK);

    // The runner outlives its master.
    const moving = await cutOff(MOVE, "start-saltbox", restartMaster);
    expect((await moving.finished).stdout).toContain(MOVED.comment);
    expect([await host.served(), await host.daemons()]).toEqual(["saltbox", "saltbox"]);

    await host.startSalt();
    const scheduled = busySalt(host);
    const stopping = startRunner(host, MOVE);
    const isStop = (pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("move-minion\0stop-salt\0");
    const helper = await until("stop-salt", () =>
      fleet.descendants().find((pid) => existsSync(`/proc/${pid}`) && isStop(pid)),
    );
    process.kill(helper, "SIGKILL");
    expect((await stopping.finished).status).toBe(1);
    expect([await host.served(), await host.daemons()]).toEqual(["saltbox", "salt saltbox"]);
    rmSync(scheduled);
    expect(await host.runner(...MOVE)).toEqual(MOVED);
  }, 120_000);

  test.skipIf(!Bun.which("strace"))(
    "an install that is killed at any file is finished by the next move (needs strace)",
    async () => {
      await using host = await SaltHost.start();
      let command = "";
      host.runStep = async (_, given) => {
        command = given;
        return host.shell("kill -KILL $$");
      };
      expect((await host.runner(...MOVE)).comment).toContain("The step 'prepare' ended");
      let nth = 1;
      for (; ; nth++) {
        for (const folder of ["etc", "var"]) rmSync(host.path(folder), { recursive: true, force: true });
        const killer = `strace -o /dev/null -e 'inject=?rename,?renameat,?renameat2:signal=KILL:when=${nth}'`;
        if ((await host.shell(`${killer} ${command}`)).status === 0) break;
        expect(existsSync(host.path("etc/systemd/system/multi-user.target.wants/saltbox-minion.service"))).toBe(false);
        expect((await host.shell(command)).stderr).toBe("");
      }
      expect(nth).toBeGreaterThan(5);
      host.runStep = (_, given) => host.shell(given);
      expect(await host.runner(...MOVE)).toEqual(MOVED);
    },
  );

  test("a host that cannot move is told why, and stays as it was", async () => {
    await using host = await SaltHost.start();
    const { fleet } = host;
    const causeOf = async (words = MOVE) => {
      const { result, comment } = await host.runner(...words);
      expect(result).toBe(false);
      return comment;
    };
    const linux = { ...host.grains };
    const other = linux.cpuarch === "x86_64" ? "aarch64" : "x86_64";
    for (const [grains, reason] of [
      [{ kernel: "Windows" }, "this host runs Windows"],
      [{ kernel: "Darwin" }, "this host runs macOS"],
      [{ kernel: "proxy" }, "proxy minion"],
      [{ cpuarch: "s390x" }, "this host has s390x"],
      [{ cpuarch: other }, "salt://saltbox is built for"],
    ]) {
      Object.assign(host.grains, grains);
      expect(await causeOf()).toContain(reason);
      Object.assign(host.grains, linux);
    }
    copyFileSync("/bin/true", fleet.scratch.path("salt/true"));
    expect(await causeOf(MOVE.with(2, "salt://true"))).toContain("did not answer as saltbox does");
    expect(await causeOf([...MOVE, `source_hash=${"a".repeat(64)}`])).toContain("a".repeat(64));
    expect(await causeOf(MOVE.slice(0, -1))).toContain("unmanaged=True");
    host.write("salt/minion.d/x.conf", "master_type: func");
    expect(await causeOf()).toContain("master_type");
    host.write("salt/minion.d/x.conf", "schedule: {bad: {function: test.ping, cron: never}}");
    expect(await causeOf()).toContain("cannot run one of its scheduled jobs");
    expect(existsSync(host.path("etc"))).toBe(false);

    host.write("salt/minion.d/x.conf", "master_type: disable");
    expect(await causeOf([...MOVE, "timeout=2"])).toMatch(
      /did not connect within 2 s.* The host stays with salt-minion/,
    );
    expect([await host.served(), await host.daemons()]).toEqual(["salt", "salt"]);
    expect(readdirSync(host.path("etc/systemd/system/multi-user.target.wants"))).toEqual([]);
    expect((await host.runner(...UNDO)).comment).toBe("It already runs salt-minion.");
  });

  test("only the id's own Salt key can vouch for a new one, and neither key outlives its withdrawal", async () => {
    const another = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
      type: "pkcs1",
      format: "pem",
    });
    await using host = await SaltHost.start({ files: { "pki/minion.pem": another } });
    const { fleet, minion } = host;
    expect((await host.runner(...MOVE)).comment).toBe("The new key is not signed with the accepted Salt key of old1.");
    expect((await host.runner("migrate.finish", "old1")).comment).toContain("still runs salt-minion");
    host.write("pki/minion.pem", host.saltKey);
    expect(await host.runner(...MOVE)).toEqual(MOVED);
    fleet.master.configure({ auto_accept: false });
    await fleet.master.stop();
    await fleet.master.start();
    await host.startSalt();
    await until("saltbox", async () => (await host.served()) === "saltbox");
    const mark = fleet.master.process.stderr.length;
    await fleet.key("-y", "-d", "old1");
    await until("both links to close", () => fleet.master.process.stderr.slice(mark).split("Link closed").length > 2);
    expect((await minion.signIn()).aes).toBeUndefined();
    expect((await fleet.key("-L", "--out=json")).json().minions).toEqual([]);
  });

  test("a limited operator moves only hosts that they may run commands on", async () => {
    const grants = (hosts) => [{ "@runner": ["migrate.*"] }, { [hosts]: [".*"] }];
    const external_auth = { file: { "^filename": "/dev/null", web: grants("web*"), old: grants("old*") } };
    await using host = await SaltHost.start({ master: { external_auth } });
    const moveAs = async (client) =>
      (
        await runAs(
          client,
          undefined,
          "runner.migrate.minion",
          MOVE.slice(1, 3).concat([dict({ __kwarg__: true, unmanaged: true })]),
        )
      ).returns;
    using web = await clientFor(host.fleet, "web");
    using old = await clientFor(host.fleet, "old");
    await moveAs(web);
    expect(host.minion.jobs).toEqual([]);
    expect(await refusal(old.call("moves.unpair", { id: "old1", drop: "salt" }))).toBe("forbidden");
    await moveAs(old);
    expect(await host.daemons()).toBe("saltbox");
    await audited(auditPath(host.fleet), { action: "pair", user: "old" });
  });

  test("a salt-minion that does not start leaves saltbox up, and a finished move has no way back", async () => {
    await using host = await SaltHost.start();
    expect(await host.runner(...MOVE)).toEqual(MOVED);
    host.write("salt-minion", "#!/bin/sh\nexit 1\n");
    expect((await host.runner(...UNDO)).comment).toMatch(/^salt-minion did not start.* The host stays with saltbox/);
    expect((await host.runner("migrate.finish", "old1", "test=True")).result).toBeNull();
    expect((await host.minion.signIn()).aes).toBeDefined();
    expect(await host.runner("migrate.finish", "old1")).toEqual({
      result: true,
      comment: "Its Salt key was withdrawn.",
    });
    expect((await host.minion.signIn()).ret).toBe(false);
    expect((await host.runner(...UNDO)).comment).toContain("no Salt key");
    expect(await host.served()).toBe("saltbox");
  });
});
