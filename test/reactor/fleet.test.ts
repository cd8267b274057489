// The reactor in a real master, with real minions.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Fleet, until } from "../support/fleet.ts";
import { linesOf, release, WAIT } from "../support/jobs.ts";

/** A reaction that adds a line to a file of its target. */
const note = (file, text = "{{ tag }}", tgt = "{{ data['id'] }}") => `
note_${file}:
  local.cmd.run:
    - tgt: ${tgt}
    - args:
      - cmd: printenv TEXT >> "$HOST_DIR/${file}"
      - env: {TEXT: "${text}"}
`;

/** `rules` maps a tag to the text of its file. */
function start(rules, { minions = ["web1"], master = {}, files = {} } = {}) {
  const entries = Object.entries(rules);
  const reactor = entries.map(([tag], index) => ({ [tag]: [`salt://r${index}.sls`] }));
  const written = Object.fromEntries(entries.map(([, text], index) => [`salt/r${index}.sls`, text]));
  return Fleet.start({ minions, master: { reactor, ...master }, files: { ...written, ...files } });
}

const noted = (fleet, id, file) => linesOf(`${fleet.minion(id).root}/${file}`);
const notes = (fleet, id, file, count = 1) =>
  until(
    () => `${count} lines in ${file} of ${id}:\n${fleet.master.process.stderr}`,
    () => noted(fleet, id, file).length >= count && noted(fleet, id, file),
  );
const waiting = async (fleet) => (await fleet.master.status()).queues.reactions_waiting;
const reactionJobs = async (fleet) =>
  Object.values(await fleet.runner("jobs.list_jobs")).filter((job) => job.User === "Reactor");
const errors = (fleet) => fleet.master.process.stderr.split("\n").filter((line) => line.includes(" ERROR "));

/** A job's events are stored as it ends, so no job before and after a look at the queue means that none will come. */
async function settled(fleet) {
  let quiet = 0;
  await until("the reactor to settle", async () => {
    const { queues, unfinished_jobs } = await fleet.master.status();
    quiet = queues.reactions_waiting + unfinished_jobs === 0 ? quiet + 1 : 0;
    return quiet === 3;
  });
}

/** Sends the tag with n = 0, 1, ... from one process. */
function flood(fleet, id, tag, count) {
  const loop = `{% for n in range(${count}) %}{% do salt['event.send']('${tag}', {'n': n}) %}{% endfor %}`;
  fleet.scratch.write("salt/flood.sls", loop);
  return fleet.run(id, "state.show_sls", "flood");
}

test("local, runner, wheel and caller reactions run, from paths, globs and salt:// addresses", async () => {
  await using fleet = await start({}, { minions: [] });
  const { scratch, master } = fleet;
  scratch.write("r/start.sls", note("started"));
  scratch.write("r/glob/a.sls", "a:\n  runner.test.arg:\n    - args:\n      - who: {{ data.id }}\n");
  scratch.write("r/glob/b.sls", `b:\n  caller.file.touch:\n    - args:\n      - name: ${scratch.path("called")}\n`);
  scratch.write("r/glob/broken.sls", "# A comment\n{{ data.absent }}\n");
  scratch.write(
    "salt/key.sls",
    "{% if data.act == 'pend' %}\nk:\n  wheel.key.accept:\n    - match: {{ data.id }}\n{% endif %}",
  );
  const started = [scratch.path("r/absent.sls"), scratch.path("r/start.sls"), scratch.path("r/glob/*.sls")];
  scratch.write("rules", JSON.stringify([{ "salt/minion/*/start": started }, { "salt/auth": "salt://key.sls" }]));
  master.configure({ reactor: scratch.path("rules"), auto_accept: false });
  await master.stop();
  await master.start();
  await fleet.addMinion("web1").start();

  expect(await notes(fleet, "web1", "started")).toEqual(["salt/minion/web1/start"]);
  await settled(fleet);
  const jobs = await reactionJobs(fleet);
  const functions = ["cmd.run", "runner.salt.cmd", "runner.test.arg", "wheel.key.accept"];
  expect(jobs.map((job) => job.Function).sort()).toEqual(functions);
  expect(existsSync(scratch.path("called"))).toBe(true);
  expect(errors(fleet)).toEqual([
    expect.stringContaining("absent.sls does not exist"),
    expect.stringContaining("broken.sls:2"),
  ]);
});

test("forged tags fire nothing, and a field that holds YAML adds no target or action", async () => {
  const echo = "e:\n  local.test.arg:\n    - tgt: {{ data.id }}\n    - arg:\n      - {{ data.data.text }}\n";
  const other = `{% if data.id == 'other' or 'data' in data and data.data is mapping %}${note("forged", "x", "'*'")}{% endif %}`;
  await using fleet = await start(
    { echo, "salt/job/1/*": other, "salt/auth": other, "salt/minion/*/start": other },
    { minions: ["web1", "web2"] },
  );
  for (const tag of ["salt/job/1/ret/other", "salt/auth", "salt/minion/other/start"])
    expect((await fleet.run("web1", "event.send", tag, "id=other")).stdout).toContain("refused the tag");
  const text = "x\n    - tgt: '*'\nmore:\n  local.cmd.run:\n    - tgt: '*'\n    - arg: [id]";
  await fleet.run("web1", "event.send", "echo", JSON.stringify({ text, id: "web2" }));
  await settled(fleet);
  expect(await reactionJobs(fleet)).toMatchObject([{ Function: "test.arg", Target: "web1", Arguments: [text] }]);
});

test("a reaction to every return stops at the depth limit with one error, and others go on", async () => {
  const again =
    "{% if data.fun == 'test.echo' %}\na:\n  local.test.echo:\n    - tgt: web1\n    - arg: [x]\n{% endif %}";
  const resend = "a:\n  local.event.send:\n    - tgt: web1\n    - arg: [resend]\n";
  const onMaster = "a:\n  runner.event.send:\n    - args:\n      - tag: on-master\n";
  const rules = { "salt/job/*/ret/*": again, resend, "on-master": onMaster, other: note("other") };
  await using fleet = await start(rules, { master: { reactor_depth_max: 4 } });
  await fleet.run("web1", "test.echo", "x");
  for (const tag of ["resend", "on-master", "other"]) await fleet.run("web1", "event.send", tag);
  await settled(fleet);
  const counts = Object.entries(Object.groupBy(await reactionJobs(fleet), (job) => job.Function));
  expect(Object.fromEntries(counts.map(([fun, jobs]) => [fun, jobs.length]))).toEqual({
    "test.echo": 4,
    "event.send": 4,
    "runner.event.send": 4,
    "cmd.run": 1,
  });
  expect(errors(fleet)).toEqual(Array(3).fill(expect.stringContaining("depth limit of 4")));
});

test("a flood of runners leaves places for other files, and a runner's failure is logged", async () => {
  const held = `a:\n  caller.cmd.run:\n    - args: ['${WAIT}']\n`;
  const rules = { held, other: "a:\n  runner.no.such\n", "salt/run/*/ret": note("own", "x", "web1") };
  await using fleet = await start(rules, { master: { runner_count_max: 4 } });
  await flood(fleet, "web1", "held", 6);
  await fleet.run("web1", "event.send", "other");
  await fleet.master.process.says(/job on the master failed.*fun=runner.no.such/);
  await until("five events to wait", async () => (await waiting(fleet)) === 5);
  release(fleet.master);
  await settled(fleet);
  expect(await reactionJobs(fleet)).toHaveLength(7);
});

test("a loop that fans out over several minions is ended in all its branches", async () => {
  const again = "a:\n  local.test.ping:\n    - tgt: '*'\n";
  await using fleet = await start({ "salt/job/*/ret/*": again }, { minions: ["a", "b", "c"] });
  await fleet.run("*", "test.ping");
  await settled(fleet);
  expect(errors(fleet)).toEqual([expect.stringContaining("depth limit of 10")]);
  // Every branch to its end would be 88,572 jobs.
  expect((await reactionJobs(fleet)).length).toBeLessThan(500);
});

test("a flood waits its turn, and delays neither another minion nor another file", async () => {
  const held = `{% do salt['cmd.shell']('until [ -e $HOST_DIR/go ]; do sleep 0.05; done') %}${note("held")}`;
  const master = { reactor_minion_rate_max: 0.01 };
  await using fleet = await start(
    { busy: note("busy"), held, other: note("other") },
    { minions: ["web1", "web2"], master },
  );
  await fleet.run("web1", "event.send", "held");
  await flood(fleet, "web1", "busy", 50);
  await fleet.run("web2", "event.send", "busy");
  await fleet.run("web1", "event.send", "other");
  await notes(fleet, "web2", "busy");
  await notes(fleet, "web1", "other");
  expect(await notes(fleet, "web1", "busy")).toHaveLength(1);
  expect(noted(fleet, "web1", "held")).toEqual([]);
  release(fleet.master);
  await notes(fleet, "web1", "held");
  await until("only the flood to wait", async () => (await waiting(fleet)) === 49);

  fleet.master.configure({ reactor: [] });
  await fleet.master.stop();
  await fleet.master.start();
  expect(fleet.master.process.stderr).toMatch(/Dropped the events.* count=49/);
});

test("past a minion's share of the backlog, its events are refused", async () => {
  await using fleet = await start({ big: note("big") }, { master: { reactor_minion_rate_max: 0.01 } });
  const send = "{% for n in range(30) %}{% do salt['event.send']('big', {'n': 'x' * 1000000}) %}{% endfor %}";
  fleet.scratch.write("salt/big.sls", send);
  expect((await fleet.run("web1", "state.show_sls", "big")).stdout).toContain("too many others wait");
  expect(await waiting(fleet)).toBeLessThan(25);
  expect(errors(fleet)).toEqual([expect.stringContaining("Too many events wait")]);
});

test.each(["SIGKILL", "SIGTERM"])("reactions are neither lost nor doubled by %s to the master", async (signal) => {
  await using fleet = await start({}, { minions: ["web1"] });
  const { scratch, master } = fleet;
  // The held file keeps every event in the store, so the quick one is rendered again for those that it has answered.
  scratch.write(
    "salt/quick.sls",
    note("quick", "{{ data.data.n }}").replace("note_", "{{ salt['random.get_str'](8) }}"),
  );
  const hold = "{% do salt['cmd.shell']('until [ -e $HOST_DIR/go ]; do sleep 0.05; done') %}";
  scratch.write("salt/held.sls", hold + note("held", "{{ data.data.n }}"));
  master.configure({ reactor: [{ n: ["salt://quick.sls", "salt://held.sls"] }], reactor_minion_rate_max: 4 });
  await master.stop();
  await master.start();
  await flood(fleet, "web1", "n", 10);
  await notes(fleet, "web1", "quick", 2);
  await master.stop(signal);
  release(master);
  master.configure({ reactor_minion_rate_max: 100 });
  await master.start();
  await settled(fleet);
  for (const file of ["quick", "held"]) expect(noted(fleet, "web1", file).sort()).toEqual([..."0123456789"]);
});
