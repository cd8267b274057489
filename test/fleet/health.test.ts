// Readers that stop, loops that stall, and what the daemons say of their own health.
import { dlopen } from "bun:ffi";
import { expect, test } from "bun:test";
import { closeSync, constants, openSync, readdirSync, readFileSync, readSync, writeFileSync, writeSync } from "node:fs";
import { dict } from "../../src/value/value.ts";
import { runProcess } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { dropOf, frozenListener } from "../support/listener.ts";
import { TestMinion } from "../support/peer.ts";
import { needsSqlite } from "../support/shared-server.ts";

const STATUS_STUCK = 70;

test.concurrent.each([
  ["limit", 20, "outbox-full"],
  ["deadline", 2, "write-deadline"],
])("a frozen listener is dropped at its %s, named in the log, and told when it wakes", async (_, events, reason) => {
  await using fleet = await Fleet.start({ minions: [] });
  using minion = await TestMinion.join(fleet.ports, "web1");
  const listener = await frozenListener(fleet);
  const event = dict({ tag: "flood", data: "x".repeat(900_000) });
  for (let sent = 0; sent < events; sent++) expect(await minion.request("events.fire", event)).toEqual({ value: true });
  expect(await fleet.results("web1", "test.ping")).toEqual({ web1: true });
  expect(await dropOf(fleet, listener)).toBe(reason);
  expect((await fleet.master.status()).queues).toMatchObject({ event_listeners: 0, local_backlog_bytes: 0 });
  listener.signal("SIGCONT");
  await listener.says("Events in between were missed");
});

/** A named pipe with no room left, whose reader reads only when asked. */
async function fullPipe(path) {
  await runProcess(["mkfifo", path]);
  const fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  const untilBlocked = (step) =>
    expect(() => {
      for (;;) step();
    }).toThrow("EAGAIN");
  untilBlocked(() => writeSync(fd, "\n".repeat(4096)));
  let text = "";
  return {
    read() {
      const piece = Buffer.alloc(65_536);
      untilBlocked(() => (text += piece.toString("utf8", 0, readSync(fd, piece))));
      return text;
    },
    [Symbol.dispose]: () => closeSync(fd),
  };
}

test("daemons whose stderr nobody reads keep working, stop when told, and catch up when it is read", async () => {
  await using fleet = await Fleet.start();
  const [master, minion] = [fleet.master, fleet.minion("web1")];
  using masterLog = await fullPipe(`${master.root}/stderr`);
  using _minionLog = await fullPipe(`${minion.root}/stderr`);
  for (const daemon of [minion, master]) await daemon.stop();
  for (const daemon of [master, minion]) {
    daemon.launcher = ["sh", "-c", 'exec "$@" 2> "$0"', `${daemon.root}/stderr`];
    daemon.spawn();
  }
  await until("a job to run", async () => (await fleet.run("web1", "cmd.run", "echo hi")).stdout.includes("hi"));
  expect(await minion.stop()).toBe(0);
  await until("the master's log", () => /The master is ready.*Minion connected/s.test(masterLog.read()));
});

const PTRACE = { seize: 0x4206, interrupt: 0x4207, detach: 17 };

/** Stops one thread of a child of this process, as a system call that never returns would. */
function holdThread(id) {
  const { symbols } = dlopen("libc.so.6", { ptrace: { args: ["i32", "i32", "usize", "usize"], returns: "i32" } });
  const ask = (request) => expect(symbols.ptrace(request, id, 0, 0)).toBe(0);
  ask(PTRACE.seize);
  ask(PTRACE.interrupt);
  return { [Symbol.dispose]: () => ask(PTRACE.detach) };
}

test.concurrent.each(["master", "minion"])("a stall of the %s is logged, and one that lasts ends it", async (role) => {
  await using fleet = await Fleet.start();
  const daemon = role === "master" ? fleet.master : fleet.minion("web1");
  {
    using _hold = holdThread(daemon.process.pid);
    await daemon.process.says(/ERROR The event loop has been stuck for 2 s in: \w/);
  }
  await daemon.process.says("runs again, after a stall");
  const status = await daemon.status();
  expect(status.recent_faults.join()).toContain("after a stall");
  expect(status.event_loop_delay_worst_ms).toBeGreaterThan(1900);

  await daemon.stop();
  daemon.configure({ watchdog_timeout: 3 });
  await daemon.start();
  holdThread(daemon.process.pid);
  await daemon.process.says("CRITICAL Ending, to be restarted");
  expect(await daemon.process.child.exited).toBe(STATUS_STUCK);
});

const withStoreThread = test.concurrent.skipIf(needsSqlite("SQLite's thread"));

withStoreThread("a store that hangs is logged and shown, and the job that waited for it runs", async () => {
  await using fleet = await Fleet.start();
  const { master } = fleet;
  const tasks = `/proc/${master.process.pid}/task`;
  const thread = readdirSync(tasks).find((id) => readFileSync(`${tasks}/${id}/comm`, "utf8") === "Worker\n");
  const hold = holdThread(Number(thread));
  const waiting = fleet.startRun("web1", "test.ping");
  try {
    await master.process.says("The store has not answered");
    expect(await master.status()).toMatchObject({ store_bytes: null, links: { connected: 1 } });
  } finally {
    hold[Symbol.dispose]();
  }
  expect(await waiting.finished).toMatchObject({ status: 0 });
});

test.concurrent("the watchdog names the activity that is stuck, also in a JSON log", async () => {
  const program = `
    import { Logger } from "../../src/host/log.ts";
    import { Watchdog } from "../../src/host/watchdog.ts";
    const watchdog = new Watchdog(["jobs.list", "jobs.submit"], 3000, "json", new Logger("info"));
    watchdog.during("jobs.submit", () => (watchdog.during("jobs.list", () => {}), Bun.sleepSync(60_000)));`;
  const { status, stderr } = await runProcess([process.execPath, "-e", program], { cwd: import.meta.dir });
  expect(Bun.JSONL.parse(stderr)).toMatchObject([
    { level: "error", message: expect.stringContaining("2 s in: jobs.submit") },
    { level: "critical", message: expect.stringContaining("3 s in: jobs.submit") },
  ]);
  expect(status).toBe(STATUS_STUCK);
});

test.concurrent("a daemon that is stopped whole for longer than its watchdog allows carries on", async () => {
  await using fleet = await Fleet.start({ master: { watchdog_timeout: 3 }, minion: { watchdog_timeout: 3 } });
  const daemons = [fleet.master.process, fleet.minion("web1").process];
  for (const daemon of daemons) daemon.signal("SIGSTOP");
  // The length of the stop is the fault itself, so there is no condition to wait for.
  await Bun.sleep(5000);
  for (const daemon of daemons) daemon.signal("SIGCONT");
  expect(await fleet.results("web1", "cmd.run", "sleep 1; echo alive")).toEqual({ web1: "alive" });
  for (const daemon of daemons) expect(daemon.stderr).not.toContain("Ending");
});

test("the status shows links, queues, the oldest unsent return, the store's size and recent faults", async () => {
  await using fleet = await Fleet.start({ minion: { process_count_max: 1 } });
  const minion = fleet.minion("web1");
  const gate = fleet.scratch.path("gate");
  const first = await fleet.submit("web1", "cmd.run", `until test -e ${gate}; do sleep 0.05; done`);
  await fleet.reaches(first, "web1", "running");
  await fleet.submit("web1", "cmd.run", "sleep 600");
  await until("a job to wait", async () => (await minion.status()).jobs.waiting === 1);
  const health = { event_loop_delay_ms: expect.any(Number), resident_bytes: expect.any(Number), recent_faults: [] };
  expect(await minion.status()).toMatchObject({
    ...health,
    link: { connected: true, master: "127.0.0.1" },
    jobs: { running: 1, waiting: 1 },
    spool: { unsent_returns: 0, oldest_jid: null },
  });
  const master = await fleet.master.status();
  expect(master.store_bytes).toBeGreaterThan(0);
  expect(master).toMatchObject({
    ...health,
    pid: fleet.master.process.pid,
    links: { accepted: 1, connected: 1, pending_keys: 0 },
    unfinished_jobs: 2,
    queues: { store_writes: expect.any(Number), intake_waiting: 0, local_clients: 1 },
  });

  await fleet.master.stop("SIGKILL");
  writeFileSync(gate, "");
  await until("a return to wait", async () => (await minion.status()).spool.oldest_jid === first);
  await minion.process.says("Cannot reach a master");
  const alone = await minion.status();
  expect(alone.recent_faults.join()).toContain("Cannot reach a master");
  expect(alone).toMatchObject({
    link: { connected: false, trouble: expect.stringContaining("Cannot reach") },
    spool: { unsent_returns: 1, oldest_seconds: expect.any(Number) },
  });
  expect(await fleet.command(["status", "master", "-c", fleet.master.configDir])).toMatchObject({ status: 1 });
});
