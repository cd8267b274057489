// Unmodified Salt minions under a saltbox master.
import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Fleet } from "../support/fleet.ts";
import { bridgeSettings, SaltMinion } from "./salt.ts";

describe.skipIf(!process.env.SALT_BIN)("a real Salt minion (set SALT_BIN to run these)", () => {
  test("takes one job with a saltbox minion, with pillar and templates, also after a restart of the master", async () => {
    const master = bridgeSettings();
    await using fleet = await Fleet.start({
      master,
      files: {
        "pillar/top.sls": "base: {'*': [site]}",
        "pillar/site.sls": "greeting: hello {{ grains.id }}",
        "salt/top.sls": "base: {'*': [motd]}",
        "salt/motd.sls": "{{ opts.root_dir }}/motd: {file.managed: [source: 'salt://motd', template: jinja]}",
        "salt/motd": "{{ pillar.greeting }}\n",
      },
    });
    await using old = await new SaltMinion(fleet, "old1", master).start();
    expect(await fleet.run("*", "state.apply")).toMatchObject({ status: 0 });
    expect(readFileSync(`${old.root}/motd`, "utf8")).toBe("hello old1\n");
    await fleet.master.stop();
    await fleet.master.start();
    expect(await fleet.results("*", "test.ping")).toEqual({ old1: true, web1: true });
    expect(fleet.master.process.stderr).not.toMatch(/ERROR|WARNING/);
  });
});
