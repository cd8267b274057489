// Upgrades of a minion that systemd runs, in a booted throwaway root.
import { describe, expect, test } from "bun:test";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { Builds, FILE, NEW, OLD } from "./builds.ts";

/** The root's usual saltbox is a read-only mount. */
const PROGRAM = "/opt/saltbox";

/** The watchdog's period is shorter than a probation. */
const unit = (role) => `[Unit]
StartLimitIntervalSec=0
[Service]
Type=notify
ExecStart=${PROGRAM} ${role}
Restart=always
KillMode=process
WatchdogSec=4
`;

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
    "the service never notices a rollback or an upgrade, and a run that restarts it returns",
    async () => {
      using builds = new Builds();
      await using root = await ThrowawayRoot.start({ boot: true, shared: [builds.scratch.root] });
      const file_roots = { base: ["/srv/salt", builds.scratch.path("served")] };
      root.write("/etc/saltbox/master", JSON.stringify({ interface: "127.0.0.1", auto_accept: true, file_roots }));
      root.write("/etc/saltbox/minion", "id: web1\nmaster: 127.0.0.1\n");
      root.write("/srv/salt/plain.sls", PLAIN);
      for (const role of ["master", "minion"]) root.write(`/etc/systemd/system/saltbox-${role}.service`, unit(role));
      root.sh(`cp ${builds.old} ${PROGRAM}; systemctl start saltbox-master saltbox-minion`);
      const run = (...words) => root.exec(["saltbox", "run", "-t", "60", "--out=json", "web1", ...words]);
      const runs = (version) => until(version, () => run("grains.get", "saltboxversion").stdout.includes(version));
      const service = () => root.sh("systemctl show saltbox-minion -p MainPID,NRestarts,ActiveState,SubState");
      await runs(OLD);
      const before = service();

      expect(run("saltbox.upgrade", "salt://exits").stdout).toContain("exited with status 4");
      expect(run("saltbox.upgrade", "salt://hangs", "timeout=5").stdout).toContain("did not connect within 5 s");
      expect(run("saltbox.upgrade", `salt://release/${FILE}`, "settle=1").status).toBe(0);
      await runs(NEW);
      expect(service()).toBe(before);

      const { status, stdout } = run("state.apply", "plain");
      expect([status, Object.keys(JSON.parse(stdout).web1).length]).toEqual([0, 3]);
      await runs(OLD);
      expect(service()).not.toBe(before);

      const jid = /\d{20}/.exec(root.sh("saltbox run --async web1 saltbox.upgrade salt://hangs"))[0];
      await until("the probation", () => root.exec(["pgrep", "-f", "upgrade-guard watch"]).status === 0);
      root.sh("systemctl kill --signal=KILL saltbox-minion");
      await until("the job's end", () => root.sh(`saltbox runner jobs.status ${jid}`).includes("died"));
      await runs(OLD);
      expect(root.sh("ls -A /opt")).toBe("saltbox\nsaltbox.previous");
    },
    ROOT_START_MS,
  );
});
