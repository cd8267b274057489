// What the slow checks share. `scripts/release --check` runs them; their names keep them from a plain `bun test`.
import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type RunOptions, runProcess, saltbox } from "../support/binary.ts";
import { type Daemon, Fleet } from "../support/fleet.ts";

export const CHECKOUT = resolve(import.meta.dir, "../..");
export const released = (name: string) => `${CHECKOUT}/dist/release/${name}`;

/** The output of a command that must succeed. */
export async function succeed(argv: string[], options?: RunOptions) {
  const { status, stdout, stderr } = await runProcess(argv, { timeoutMs: 900_000, ...options });
  if (status !== 0) throw new Error(`${argv.join(" ")} gave status ${status}:\n${stdout}${stderr}`);
  return stdout;
}

const TREE = {
  "pillar/top.sls": "base: {'*': [words]}",
  // The greeting ends in a line break only if js-yaml has our patch, which npm alone would not apply.
  "pillar/words.sls": `greeting: "{{ 'hello' | upper }}\\\n\n  "`,
  "salt/motd.jinja": "{{ pillar.greeting }}from {{ grains.cpuarch }}\n",
  "salt/_modules/sums.ts": `
    import { defineFunction } from "saltbox";
    export const answer = defineFunction({ doc: "A sum.", args: {}, run: () => 40 + 2 });`,
  "salt/top.sls": "base: {'*': [motd]}",
  "salt/motd.sls": `
{% set folder = salt['environ.get']('HOST_DIR') %}
motd:
  file.managed: [{name: {{ folder }}/motd}, {source: salt://motd.jinja}, {template: jinja}]
answer:
  cmd.run: [{name: "echo {{ salt['sums.answer']() }} >>{{ folder }}/motd"}, {onchanges: [{file: motd}]}]
`,
};

/** Has the daemon run `command` in place of the binary under test, which a launcher is given as its first words. */
function runAs(daemon: Daemon, command: string[]) {
  const quoted = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  daemon.launcher = ["sh", "-c", `shift ${saltbox.length}; exec ${quoted} "$@"`, "sh"];
}

/**
 * Joins a minion to a master and applies a highstate with pillar, a template, a command and an extension.
 * Each role is the command that stands for `saltbox`. Resolves to the fleet, which is still running.
 */
export async function applyState(roles: { master: string[]; minion: string[]; client: string[] }, cpuarch: string) {
  const fleet = await Fleet.start({ minions: [], files: TREE });
  try {
    await fleet.master.stop();
    runAs(fleet.master, roles.master);
    await fleet.master.start();
    const minion = fleet.addMinion("web1");
    runAs(minion, roles.minion);
    await minion.start();

    const words = ["run", "-c", fleet.master.configDir, "--out=json", "--static", "web1", "state.apply"];
    const states = Object.values(JSON.parse(await succeed([...roles.client, ...words])).web1);
    expect(states).toMatchObject([{ result: true }, { result: true }]);
    expect(readFileSync(`${minion.root}/motd`, "utf8")).toBe(`HELLO\nfrom ${cpuarch}\n42\n`);
    return fleet;
  } catch (error) {
    await fleet[Symbol.asyncDispose]();
    throw error;
  }
}
