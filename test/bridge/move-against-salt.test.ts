// Real Salt minions are moved to saltbox and back, with and without a service manager.
import { describe, expect, test } from "bun:test";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { BACK, MOVED } from "./move-host.ts";
import { bridgeSettings, SaltMinion } from "./salt.ts";

const SALT_BIN = process.env.SALT_BIN;

describe.skipIf(!SALT_BIN)("moving a real Salt minion (set SALT_BIN to run these)", () => {
  test("with no service manager: there and back, also when the runner is killed at each step", async () => {
    const master = { ...bridgeSettings(), salt_minions_v2: ["old1"] };
    await using fleet = await Fleet.start({ minions: [], master, files: { "salt/saltbox": "" } });
    copyFileSync(saltbox[0], fleet.scratch.path("salt/saltbox"));
    fleet.scratch.write("old1/salt/grains", "role: db\n");
    const tick = { function: "cmd.run", args: ['echo "$PPID" >> "$HOST_DIR/ticks"'], seconds: 1 };
    const schedule = { tick: { ...tick, kwargs: { python_shell: true } } };
    await using old = await new SaltMinion(fleet, "old1", master, { schedule, grains: { rack: 4 } }).start();
    const runs = async () => ((await fleet.results("old1", "grains.get", "saltboxversion")).old1 ? "saltbox" : "salt");
    const move = ["migrate.minion", "old1", "salt://saltbox", "unmanaged=True"];
    const undo = ["migrate.undo", "old1"];
    await fleet.run("old1", "schedule.add", "added", "function=test.ping", "hours=1");
    await fleet.runner("labels.set", "old1", "tier=gold");

    expect((await fleet.runner(...move, "test=True")).old1.result).toBeNull();
    expect((await fleet.runner(...move.slice(0, -1))).old1.comment).toContain("unmanaged=True");
    expect(existsSync(`${old.root}/etc/saltbox`)).toBe(false);
    expect((await fleet.runner(...move)).old1).toMatchObject(MOVED);
    await old.process.finished;
    expect(await runs()).toBe("saltbox");
    expect(await fleet.results("old1", "grains.item", "role", "rack")).toEqual({ old1: { role: "db", rack: 4 } });
    expect(await fleet.runner("labels.get")).toEqual({ old1: { tier: "gold" } });
    const { old1: jobs } = await fleet.results("old1", "schedule.list", "return_yaml=False");
    expect(Object.keys(jobs).sort()).toEqual(["added", "tick"]);
    const ticks = () => readFileSync(`${old.root}/ticks`, "utf8").length;
    const before = ticks();
    await until("saltbox to run the schedule", () => ticks() > before);
    expect(await fleet.runner(...undo)).toEqual({ old1: BACK });
    expect(await runs()).toBe("salt");

    async function killAt(words, step) {
      const events = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "salt/job/*/new"]);
      const runner = fleet.background(["runner", "-c", fleet.master.configDir, ...words]);
      await until(step, () => events.stdout.includes(`move-minion ${step} `), 90_000);
      await Promise.all([runner.stop("SIGKILL"), events.stop("SIGKILL")]);
      expect(await fleet.results("old1", "test.ping")).toEqual({ old1: true });
    }
    await killAt(move, "prepare");
    await killAt(move, "start-saltbox");
    await until("saltbox to serve", async () => (await runs()) === "saltbox");
    expect((await fleet.runner(...move)).old1).toEqual(MOVED);
    await killAt(undo, "start-salt");
    await fleet.master.stop("SIGKILL");
    await fleet.master.start();
    expect(await fleet.runner(...undo)).toEqual({ old1: BACK });
    expect(await runs()).toBe("salt");
    await killAt(move, "stop-salt");
    expect((await fleet.runner(...move)).old1.result).toBe(true);
    await killAt(undo, "stop-saltbox");
    expect((await fleet.runner(...undo)).old1.result).toBe(true);
    expect(await runs()).toBe("salt");
  }, 240_000);

  test.skipIf(Boolean(rootObstacle))(
    "under systemd: the services change places, and a move that cannot connect is taken back",
    async () => {
      await using root = await ThrowawayRoot.start({ boot: true, bare: true, shared: [dirname(SALT_BIN)] });
      root.copyBinary("/opt/master/saltbox");
      root.copyBinary("/srv/salt/release/saltbox-linux-x64");
      root.sh("cd /srv/salt/release; cp saltbox-linux-x64 saltbox-linux-arm64; sha256sum saltbox-* > SHA256SUMS");
      root.write("/etc/saltbox/master", "{interface: 127.0.0.1, auto_accept: true, salt_minions: true}");
      root.write("/etc/salt/minion", "{id: web1, master: 127.0.0.1, enable_fqdns_grains: false}");
      const unit = `[Service]\nExecStart=${SALT_BIN}/salt-minion\nKillMode=process\n[Install]\nWantedBy=multi-user.target\n`;
      root.write("/etc/systemd/system/salt-minion.service", unit);
      root.sh("/opt/master/saltbox install master --bin-dir /opt/master; systemctl enable --now salt-minion");
      const ask = (...words) => JSON.parse(root.exec(["/opt/master/saltbox", ...words, "--out=json"]).stdout || "{}");
      const answers = () => ask("run", "web1", "test.ping", "-t", "30").web1 === true;
      const services = () =>
        root
          .exec([
            "sh",
            "-c",
            "for u in salt saltbox; do systemctl is-active $u-minion; systemctl is-enabled $u-minion; done",
          ])
          .stdout.split("\n", 4)
          .join(" ");
      const move = ["runner", "migrate.minion", "web1", "salt://release"];
      await until("the Salt minion", answers, 90_000);

      root.write("/etc/systemd/system/saltbox-minion.service.d/cut.conf", "[Service]\nPrivateNetwork=yes\n");
      expect(ask(...move, "timeout=10").web1.comment).toContain("The host stays with salt-minion.");
      expect([services(), answers()]).toEqual(["active enabled inactive disabled", true]);
      root.sh("rm /etc/systemd/system/saltbox-minion.service.d/cut.conf");

      expect(ask(...move).web1).toMatchObject(MOVED);
      expect([services(), answers()]).toEqual(["inactive disabled active enabled", true]);
      expect(ask("runner", "migrate.undo", "web1")).toEqual({ web1: BACK });
      expect([services(), answers()]).toEqual(["active enabled inactive disabled", true]);
    },
    ROOT_START_MS,
  );
});
