// A secret reaches the file that it is meant for, and no log, event, return or record.
import { expect, test } from "bun:test";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runSaltbox, Scratch } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";

const SECRET = "marker-7f3a-secret";

const STATES = `
{% set secret, work = pillar.secret, pillar.work %}
written:
  file.managed:
    - name: {{ work }}/hidden
    - contents: {{ secret }}
    - mode: 600
    - no_log: True
undiffed:
  file.managed:
    - name: {{ work }}/undiffed
    - contents_pillar: secret
    - show_changes: False
rejected:
  file.managed:
    - name: {{ work }}/rejected
    - contents: {{ secret }}
    - check_cmd: sh -c 'cat "$0"; false'
    - no_log: True
passing:
  cmd.run:
    - name: echo {{ secret }}
    - {{ secret }}: an argument that draws a warning
    - onchanges: [written]
    - fire_event: True
    - no_log: True
failing:
  cmd.run:
    - names: [echo {{ secret }} >&2; false, echo {{ secret }}; false]
    - retry: {attempts: 2, interval: 0}
    - no_log: True
apart:
  cmd.run:
    - name: echo {{ secret }}
    - parallel: True
    - no_log: True
logging:
  test.nop:
    - onlyif: [{fun: log.error, args: [{{ secret }}]}]
    - no_log: True
listening:
  cmd.wait:
    - name: echo {{ secret }}
    - listen: [{file: written}]
    - no_log: True
misspelt:
  test.nop:
    - require: [echo {{ secret[:-1] }}]
after:
  test.succeed_with_changes:
    - onchanges: [passing]
    - onfail: [failing]
paused:
  cmd.run:
    - name: touch {{ work }}/paused; until [ -e {{ work }}/go ]; do sleep 0.02; done
    - timeout: 60
`;

const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile());

/** The minion removes a job's files once the master has its return, which may be at any moment. */
function holds(path: string, text: string): boolean {
  try {
    return readFileSync(path).includes(text);
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    return false;
  }
}

/** Files that another user can reach and read. */
const exposedUnder = (path: string): string[] => {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (!stat) return [];
  if (!stat.isDirectory()) return stat.mode & 0o044 ? [path] : [];
  return stat.mode & 0o011 ? readdirSync(path).flatMap((name) => exposedUnder(join(path, name))) : [];
};

test("under umask 0, no_log keeps a secret from everything but its file", async () => {
  const debug = { log_level: "debug" };
  const files = { "salt/secrets.sls": STATES, "pillar/top.sls": "base: {'*': [secret]}" };
  await using fleet = await Fleet.start({ minions: [], files, master: debug, minion: debug });
  const { scratch, master } = fleet;
  const minion = fleet.addMinion("web1", { state_events: true });
  await master.stop();
  for (const daemon of [master, minion]) {
    daemon.configure({ data_dir: `${daemon.root}/var/fresh` });
    daemon.launcher = ["sh", "-c", 'umask 0; exec "$@"', "sh"];
    await daemon.start();
  }
  scratch.write("pillar/secret.sls", `secret: ${SECRET}\nwork: ${scratch.path("work")}`);
  for (const name of ["hidden", "undiffed"]) scratch.write(`work/${name}`, "old\n");
  const events = fleet.background(["runner", "-c", master.configDir, "state.event"]);
  await until("the listener", async () => (await fleet.run("web1", "test.ping")) && events.stdout.includes("/ret/"));
  const folders = [master, minion].map(({ root }) => `${root}/var`);
  const leaking = () => folders.flatMap(filesUnder).filter((path) => holds(path, SECRET));

  const dry = await fleet.run("web1", "state.apply", "secrets", "test=True");
  const running = fleet.startRun("--follow", "--out=json", "--static", "web1", "state.apply", "secrets");
  await until("the run to pause", () => lstatSync(scratch.path("work/paused"), { throwIfNoEntry: false }));
  expect(filesUnder(minion.dataDir).some((path) => holds(path, "hidden by no_log"))).toBe(true);
  expect(leaking()).toEqual([]);
  expect(folders.flatMap(exposedUnder)).toEqual([]);
  scratch.write("work/go", "");
  const real = await running.finished;
  await until("the run's events", () => /listener_listening[\s\S]*\/ret\/web1/.test(events.stdout));

  for (const name of ["hidden", "undiffed"]) expect(readFileSync(scratch.path("work", name), "utf8")).toContain(SECRET);
  const hidden = { name: "(hidden)", comment: "The output is hidden by no_log.", changes: { hidden: true } };
  const results = JSON.parse(real.stdout).web1;
  expect(results).toMatchObject({
    "file_|-written_|-(hidden)_|-managed": { ...hidden, result: true },
    "cmd_|-passing_|-(hidden)_|-run": { ...hidden, result: true, warnings: ["Warnings are hidden by no_log."] },
    "cmd_|-failing_|-(hidden 1)_|-run": { result: false },
    "cmd_|-failing_|-(hidden 2)_|-run": { result: false },
    "cmd_|-apart_|-(hidden)_|-run": hidden,
    "cmd_|-listener_listening_|-(hidden)_|-mod_watch": hidden,
    "test_|-after_|-after_|-succeed_with_changes": { changes: { testing: expect.anything() } },
  });
  expect(results["file_|-rejected_|-(hidden)_|-managed"].changes).toEqual({});
  expect(real.stderr).toContain("changed cmd.run passing");
  expect(events.stdout).toContain("salt/state_result/");
  const said = [dry, real, events, master.process, minion.process].flatMap(({ stdout, stderr }) => [stdout, stderr]);
  expect(said.filter((text) => text.includes(SECRET))).toEqual([]);
  expect(leaking()).toEqual([]);
});

test("a warning about a value that YAML altered does not quote it beside no_log", async () => {
  using scratch = new Scratch({ "a.sls": "a:\n  cmd.wait:\n    - stdin: {{ '0' ~ '7351' }}\n    - no_log: True" });
  const places = ["-c", scratch.root, "--root-dir", scratch.root, "--file-root", scratch.root];
  const { stdout, stderr } = await runSaltbox(["call", "--local", ...places, "state.apply", "a"]);
  expect(stdout).toContain("a.sls:3: A warning is hidden");
  expect(stdout + stderr).not.toContain("'07351'");
});
