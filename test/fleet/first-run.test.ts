// An operator's first hour: a command, a state file, and a look at the job afterwards.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Fleet } from "../support/fleet.ts";

test("three minions answer a ping and a command, and the job can be looked up", async () => {
  await using fleet = await Fleet.start({ minions: ["web1", "web2", "db1"] });
  expect(await fleet.results("*", "test.ping")).toEqual({ db1: true, web1: true, web2: true });

  const { status, stdout, stderr } = await fleet.run("--show-jid", "db*", "cmd.run", "echo hi");
  expect({ status, stdout }).toEqual({ status: 0, stdout: "db1:\n    hi\n" });
  expect(await fleet.runner("jobs.lookup_jid", /jid: (\d{20})/.exec(stderr)[1])).toEqual({ db1: "hi" });
});

test("a state file from the master is rendered with pillar, tried, applied, and then changes nothing", async () => {
  await using fleet = await Fleet.start({
    files: {
      "pillar/top.sls": "base: {'*': [site]}",
      "pillar/site.sls": "greeting: hello {{ grains.id }}",
      "salt/motd.j2": "{{ pillar.greeting }}\n",
      "salt/motd.sls": `
motd:
  file.managed:
    - name: {{ opts.root_dir }}/new/motd
    - source: salt://motd.j2
    - template: jinja
    - makedirs: True
`,
    },
  });
  const apply = async (...extra) => Object.values((await fleet.results("web1", "state.apply", "motd", ...extra)).web1);
  expect(await apply("test=True")).toMatchObject([{ result: null }]);
  expect(await apply()).toMatchObject([{ result: true, changes: { diff: "New file" } }]);
  expect(readFileSync(fleet.scratch.path("web1/new/motd"), "utf8")).toBe("hello web1\n");
  expect((await apply())[0].changes).toEqual({});
});
