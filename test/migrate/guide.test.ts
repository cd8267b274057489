// Follows docs/migration.md, command by command, on a booted system that runs real Salt under systemd.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { until } from "../support/fleet.ts";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";

const { SALT_BIN } = process.env;
const obstacle = rootObstacle ?? (SALT_BIN ? undefined : "set SALT_BIN");

const guide = readFileSync(join(import.meta.dir, "../../docs/migration.md"), "utf8");
const blocks = Array.from(guide.matchAll(/```sh\n(.*?)```/gs), (match) => match[1]);

test.skipIf(Boolean(obstacle))(
  `the migration guide works from top to bottom, and back${obstacle ? ` (${obstacle})` : ""}`,
  async () => {
    await using root = await ThrowawayRoot.start({ boot: true, bare: true, shared: [dirname(SALT_BIN)] });
    root.copyBinary("/root/saltbox");
    root.sh(`ln -s ${SALT_BIN}/salt* /usr/bin/`);
    for (const name of ["salt-master", "salt-minion"]) {
      const unit = `[Service]\nExecStart=/usr/bin/${name}\n[Install]\nWantedBy=multi-user.target\n`;
      root.write(`/etc/systemd/system/${name}.service`, unit);
    }
    root.write("/etc/salt/master", "auto_accept: true\nenable_fqdns_grains: false\n");
    root.write(
      "/etc/salt/minion",
      "id: web1\nmaster: 127.0.0.1\nenable_fqdns_grains: false\nacceptance_wait_time: 1\n",
    );
    root.write("/srv/pillar/top.sls", "base: {'*': [site]}");
    root.write("/srv/pillar/site.sls", "greeting: hello");
    root.write("/srv/salt/top.sls", "base: {'*': [motd]}");
    root.write("/srv/salt/motd.sls", "/etc/motd: {file.managed: [contents: '{{ pillar.greeting }}']}");
    root.sh("systemctl enable --now salt-master salt-minion");
    const saltAnswers = () =>
      until("Salt", () => /True/.test(root.exec(["/usr/bin/salt", "*", "test.ping"]).stdout), 180_000);
    await saltAnswers();
    root.sh("salt web1 state.apply");

    const follow = (script) => {
      const output = root.sh(`cd /root\n${script}`);
      console.log(`$ ${script}${output}`);
      return output;
    };
    const wayBack = blocks.find((block) => block.includes("uninstall"));
    const outputs = blocks.filter((block) => block !== wayBack).map(follow);
    expect(outputs.join("\n")).toMatch(
      /Can move today:\s+web1[\s\S]*web1:\s+True[\s\S]*web1: the same[\s\S]*Succeeded: 1/,
    );
    expect(root.exec(["systemctl", "is-active", "salt-minion", "saltbox-minion"]).stdout).toBe("inactive\nactive\n");

    follow(`saltbox runner migrate.undo web1\n${wayBack}`);
    await saltAnswers();
    expect(follow("salt --version\nsalt '*' test.ping\n")).not.toContain("saltbox");
  },
  ROOT_START_MS,
);
