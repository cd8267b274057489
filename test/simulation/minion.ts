// The real job table, on a simulated machine and network.
import { limits } from "../../src/config/limits.ts";
import { every } from "../../src/host/clock.ts";
import { JobTable } from "../../src/jobs/table.ts";
import { encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import type { Ledger } from "./ledger.ts";
import { Machine } from "./machine.ts";
import type { Master } from "./master.ts";
import { connection, type End, HEARTBEAT_MS } from "./network.ts";
import { EPOCH_MS, Process, quietLog, type World } from "./world.ts";

const DAY_MS = 86_400_000;

export class Minion {
  readonly machine: Machine;
  /** This side of the latest connection. */
  end: End | undefined;
  table: JobTable | undefined;
  /** No connection can be made before this time. */
  cutOffUntil = 0;
  private process: Process | undefined;
  private readonly runningMax: number;
  private readonly spoolBytesMax: number;
  /** Large grains make the first message a large one, which receipts and outcomes then overtake. */
  private readonly grains: Uint8Array;

  constructor(
    readonly id: string,
    private readonly world: World,
    private readonly ledger: Ledger,
    private readonly master: Master,
  ) {
    this.machine = new Machine(id, world, ledger);
    this.runningMax = world.random.pick([1, 2, 32]);
    this.spoolBytesMax = world.random.pick([2 * limits.inlineBodyBytesMax, 2 ** 30]);
    this.grains = new Uint8Array(world.random.pick([0, limits.inlineBodyBytesMax + 1]));
  }

  async start(): Promise<void> {
    const { world, machine, runningMax, spoolBytesMax } = this;
    world.say(`${this.id} starts`);
    const wallOffset = world.random.between(-DAY_MS, DAY_MS);
    const clock = new Process(
      world,
      () => EPOCH_MS + wallOffset + world.now,
      () => machine.steadyMs(),
    );
    this.process = clock;
    const runner = machine.runnerFor(clock);
    const launch = (order, call) => {
      world.require(machine.liveJids.length < runningMax, `${this.id} ran more than ${runningMax} jobs at once`);
      return runner.launch(order, call);
    };
    const table = new JobTable({ runner: { ...runner, launch }, clock, log: quietLog, runningMax, spoolBytesMax });
    await table.recover();
    this.table = table;
    this.connect(clock, table);
  }

  /** As its scheduler would. */
  startOwn(jid: string, isSkipped: boolean): void {
    const startByMs = this.machine.steadyMs() + limits.startMs;
    const own = { origin: { kind: "schedule", name: "tick" }, startedAt: 0, isReturned: true };
    const order = { type: "job", jid, fun: "cmd.run", user: "root", deliverByMs: startByMs, startByMs, own };
    const call = encode(dict({ arg: [] }));
    if (isSkipped) this.table.skip(order, call, "An earlier run is still going.");
    else this.table.onOrder(order, call);
  }

  async shutDown(): Promise<void> {
    await this.table?.close();
    this.crash();
  }

  /** `aftermath` is what else happens to the machine. */
  crash(aftermath?: "reboot" | "wipe"): void {
    const { world, end } = this;
    if (!this.process?.isAlive) return;
    world.say(`${this.id} crashes ${aftermath ?? ""}`);
    this.process.isAlive = false;
    this.table = undefined;
    if (end?.isOpen) {
      end.onClose = () => {};
      if (aftermath) end.mute();
      end.close();
    }
    if (aftermath) this.machine[aftermath]();
    world.after(world.delay(40_000), () => void this.start());
  }

  private connect(clock: Process, table: JobTable): void {
    const { world, id, master } = this;
    const retry = () => clock.after(world.delay(limits.reconnectMsMax) + 200, () => this.connect(clock, table));
    if (!master.serving || world.now < this.cutOffUntil) return void retry();
    const [end, far] = connection(world);
    this.end = end;
    master.accept(id, far);
    const reading = () => ({ clockMs: clock.steadyMs(), trulyReadAt: world.now });
    const heartbeats = every(clock, HEARTBEAT_MS, () => void end.send({ type: "heartbeat", ...reading() }));
    const asked = new Map<string, (isKnown: boolean) => void>();
    end.onClose = () => {
      for (const answer of asked.values()) answer(false);
      world.say(`${id} loses its link`);
      heartbeats.cancel();
      table.setLink(undefined);
      retry();
    };
    end.onMessage = (message, body) => {
      const { type, jid } = message;
      world.say(`${id} gets ${type} ${jid}`);
      if (type === "job" && !table.jobs.has(jid)) this.ledger.run(jid, id).arrivedAt = world.now;
      if (type === "begun") asked.get(jid)(message.isKnown);
      else table.onMessage(message, body);
    };
    const { journalId } = this.machine;
    void end.send({ type: "ready", ...reading(), journalId, inventory: table.inventory() }, this.grains);
    table.setLink({
      send: (message, body) => end.send(message, body),
      announce: ({ jid, fun, user, own }, call, _pid, unspooled) =>
        new Promise((resolve) => {
          asked.set(jid, resolve);
          const ending = unspooled && { status: unspooled.status, cause: unspooled.cause };
          void end.send({ type: "begin", jid, fun, user, journalId, origin: own.origin, ageMs: 0, ...ending }, call);
        }),
    });
  }
}
