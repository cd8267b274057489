// saltbox takes the place of a real salt-master under its running minions, and gives it back.
import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { bridgeSettings, SaltMaster, SaltMinion, takeOver } from "./salt.ts";

const { SALT_BIN, SALT_BIN_3007, SALT_BIN_3006_5, SALTBOX_FORMULAS } = process.env;
const NEEDS = "set SALT_BIN, SALT_BIN_3007, SALT_BIN_3006_5 and SALTBOX_FORMULAS to run this";

describe.skipIf(!(SALT_BIN && SALT_BIN_3007 && SALT_BIN_3006_5 && SALTBOX_FORMULAS))(`taking over (${NEEDS})`, () => {
  test("three releases of Salt carry on, with no restart and no new acceptance, and go back", async () => {
    const ports = bridgeSettings();
    const releases = { current: SALT_BIN, newer: SALT_BIN_3007, older: SALT_BIN_3006_5 };
    const ids = Object.keys(releases);
    const each = (value) => Object.fromEntries(ids.map((id) => [id, value(id)]));
    await using fleet = await Fleet.start({ minions: [] });
    await fleet.master.stop();
    const confOf = (id) => fleet.scratch.path(id, "nginx.conf");
    fleet.scratch.write("pillar/top.sls", "base: {'*': [site]}");
    const site = (word) => `nginx:
  lookup: {conf_file: "${confOf("{{ grains.id }}")}"}
  server: {config: {pid: "/run/${word}-{{ grains.id }}.pid"}}`;
    fleet.scratch.write("pillar/site.sls", site("salt"));
    const file_roots = { base: [`${SALTBOX_FORMULAS}/nginx-formula`] };
    await using salt = new SaltMaster(fleet, ports, { file_roots, worker_threads: 3 }).spawn();
    await using stack = new AsyncDisposableStack();
    const schedule = { beat: { function: "test.echo", args: ["scheduled"], seconds: 10 } };
    const minions = ids.map((id) => stack.use(new SaltMinion(fleet, id, ports, { schedule }, releases[id]).spawn()));
    await salt.reaches(ids);

    await takeOver(fleet, salt, ids, { salt_minions_v2: ["older"] });
    expect(await fleet.results("*", "test.version")).toEqual(each(() => expect.stringMatching(/^300[67]\./)));
    expect(await fleet.results("*", "test.ping")).toEqual(each(() => true));
    fleet.scratch.write("pillar/site.sls", site("saltbox"));
    await fleet.run("*", "saltutil.refresh_pillar", "wait=True");
    // The formula writes to /etc unless the pillar says otherwise, so this comes first.
    expect(await fleet.results("*", "pillar.get", "nginx:lookup:conf_file")).toEqual(each(confOf));
    expect(await fleet.run("*", "state.apply", "nginx.config")).toMatchObject({ status: 0 });
    for (const id of ids) expect(readFileSync(confOf(id), "utf8")).toContain(`pid /run/saltbox-${id}.pid;`);

    await fleet.run("*", "mine.send", "name", "mine_function=grains.get", "id");
    expect(await fleet.results("*", "mine.get", "*", "name")).toEqual(each(() => each((id) => id)));
    const scheduled = async () => {
      const jids = Object.keys(await fleet.runner("jobs.list_jobs", "search_function=test.echo"));
      const returns = Object.assign(
        {},
        ...(await Promise.all(jids.map((jid) => fleet.runner("jobs.lookup_jid", jid)))),
      );
      return Object.keys(returns).length === ids.length && returns;
    };
    expect(await until("scheduled returns", scheduled, 60_000)).toEqual(each(() => "scheduled"));
    expect(fleet.master.process.stderr).not.toMatch(/ERROR|offered its key/);

    await fleet.master.stop();
    await salt.spawn().reaches(ids);
    expect(minions.map(({ process }) => process.child.exitCode)).toEqual([null, null, null]);
  }, 600_000);
});
