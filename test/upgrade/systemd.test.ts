// Upgrades of a minion that systemd runs, in a booted throwaway root.
import { describe, expect, test } from "bun:test";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { Builds, NEW, OLD } from "./builds.ts";

const PROGRAM = "/usr/local/bin/saltbox";

/** The watchdog's period is shorter than a probation. */
const DROP_IN = "[Service]\nWatchdogSec=4\nRestartSec=0\n";

const PLAIN = `
${PROGRAM}:
  file.managed: [source: ${PROGRAM}.previous, mode: "0755"]
saltbox-minion:
  service.running: [watch: [file: ${PROGRAM}]]
/root/after:
  file.managed: [source: "salt://release/SHA256SUMS"]
`;

describe.skipIf(Boolean(rootObstacle))(`under systemd (${rootObstacle ?? "in a container"})`, () => {
  test(
    "the installed service never notices an upgrade, and outlasts a restart, a freeze and a reboot on probation",
    async () => {
      using builds = new Builds();
      await using root = await ThrowawayRoot.start({ boot: true, bare: true, shared: [builds.scratch.root] });
      const file_roots = { base: ["/srv/salt", builds.scratch.path("served")] };
      root.write("/etc/saltbox/master", JSON.stringify({ interface: "127.0.0.1", auto_accept: true, file_roots }));
      root.write("/srv/salt/plain.sls", PLAIN);
      root.write("/etc/systemd/system/saltbox-minion.service.d/quick.conf", DROP_IN);
      root.sh(`${builds.old} install master; saltbox install minion --master 127.0.0.1`);
      const run = (...words) => root.exec(["saltbox", "run", "-t", "60", "--out=json", "web1", ...words]);
      const runs = (version) => until(version, () => run("grains.get", "saltboxversion").stdout.includes(version));
      const service = () => root.sh("systemctl show saltbox-minion -p MainPID,NRestarts,ActiveState,SubState");
      await runs(OLD);
      const before = service();

      expect(run("saltbox.upgrade", "salt://exits").stdout).toContain("exited with status 4");
      expect(run("saltbox.upgrade", "salt://hangs", "timeout=5").stdout).toContain("did not connect within 5 s");
      expect(run("saltbox.upgrade", builds.new, "settle=1").status).toBe(0);
      await runs(NEW);
      expect(service()).toBe(before);

      const { status, stdout } = run("state.apply", "plain");
      expect([status, Object.keys(JSON.parse(stdout).web1).length]).toEqual([0, 3]);
      await runs(OLD);
      expect(service()).not.toBe(before);

      const mishaps = [
        ["died", () => root.sh("systemctl kill --signal=KILL saltbox-minion")],
        // Only systemd's watchdog can end a process that is frozen whole.
        ["returned", () => root.sh("systemctl kill --kill-whom=main --signal=STOP saltbox-minion")],
        ["(died|cancelled)", () => root.reboot()],
      ] as const;
      for (const [fate, mishap] of mishaps) {
        const [jid] = /\d{20}/.exec(root.sh(`saltbox run --async web1 saltbox.upgrade ${builds.new} settle=600`));
        const isOnProbation = () => root.exec(["saltbox", "status", "minion"]).stdout.includes(NEW);
        await until("the probation", isOnProbation);
        await mishap();
        const status = () => root.exec(["saltbox", "runner", "jobs.status", jid]).stdout;
        await until(status, () => new RegExp(`status:\\s+${fate}`).test(status()));
        await runs(OLD);
        expect(root.sh("ls -A /usr/local/bin")).toBe("saltbox\nsaltbox.previous");
      }
      expect(root.sh("journalctl -o cat -u saltbox-minion")).toMatch(/Watchdog timeout.*\n.* with signal SIGKILL/);
    },
    ROOT_START_MS,
  );
});
