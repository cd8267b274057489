// Makes the faults, mends each after a while, and remembers the kills that may explain a job's death.
import { errorCode } from "../../../src/value/failure.ts";
import type { Daemon, Running } from "../../support/fleet.ts";
import { MINIONS, type Rig } from "./rig.ts";

/** A fault lasts up to this long: a little over the three heartbeats after which a link is dead. */
const FAULT_MS_MAX = 2200;
const PAUSE_MS_MAX = 600;

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (errorCode(error) !== "ESRCH") throw error;
  }
}

export class Saboteur {
  readonly counts = new Map<string, number>();
  /** `JID MINION` of each job process that was killed. */
  readonly killedJobs = new Set<string>();
  readonly minionKills: { minion: string; at: number }[] = [];
  private readonly faults: [name: string, make: (id: string, lasts: () => Promise<void>) => unknown][];
  private readonly busy = new Set<object>();
  private listener: Running;

  constructor(
    private readonly rig: Rig,
    private readonly random,
  ) {
    const { fleet, relays } = rig;
    this.listen();
    const faults = {
      "master killed": (_, lasts) => this.restart(fleet.master, lasts),
      "master stopped": (_, lasts) => this.alone(fleet.master, () => this.freeze(fleet.master.process.pid, lasts)),
      "minion killed": (id, lasts) => this.restart(fleet.minion(id), lasts),
      "minion stopped": (id, lasts) =>
        this.alone(fleet.minion(id), () => this.freeze(fleet.minion(id).process.pid, lasts)),
      "job killed": () => this.withJob(({ pid, jid, minion }) => this.killJob(pid, `${jid} ${minion}`)),
      "job stopped": (_, lasts) => this.withJob(({ pid }) => this.freeze(pid, lasts)),
      "listener killed": () => this.alone(this.listener, () => this.listener.stop("SIGKILL").then(() => this.listen())),
      "listener stopped": (_, lasts) => this.alone(this.listener, () => this.freeze(this.listener.pid, lasts)),
      "link cut": (id) => relays.get(id).cut(),
      "link silent": async (id, lasts) => {
        relays.get(id).silence(random.pick(["up", "down", undefined]));
        await lasts();
        relays.get(id).allow();
        // A connection that began in the silence would hold its minion until the handshake's long deadline.
        await lasts();
        relays.get(id).cut();
      },
      "link slow": async (id, lasts) => {
        Object.assign(relays.get(id), { delayMs: random.below(400), bytesPerSecond: 200_000 });
        await lasts();
        Object.assign(relays.get(id), { delayMs: 0, bytesPerSecond: Number.POSITIVE_INFINITY });
      },
    };
    const diskFaults = {
      "master's disk full": (_, lasts) => this.fill(fleet.master, lasts),
      "minion's disk full": (id, lasts) => this.fill(fleet.minion(id), lasts),
    };
    this.faults = Object.entries({ ...faults, ...(rig.disks.size > 0 ? diskFaults : {}) });
  }

  get hasMadeEveryFault(): boolean {
    return this.counts.size === this.faults.length;
  }

  /** Two faults overlap. They are dealt like cards, so that even a short run has every kind. */
  async run(isOver: () => boolean): Promise<void> {
    const { random } = this;
    const deck = [];
    const deal = async () => {
      while (!isOver()) {
        if (deck.length === 0) deck.push(...this.faults);
        const [[name, make]] = deck.splice(random.below(deck.length), 1);
        const [id, lastsMs, pauseMs] = [random.pick(MINIONS), random.below(FAULT_MS_MAX), random.below(PAUSE_MS_MAX)];
        const wasMade = (await make(id, () => Bun.sleep(lastsMs))) !== false;
        if (wasMade) this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
        else deck.push([name, make]);
        await Bun.sleep(pauseMs);
      }
    };
    await Promise.all([deal(), deal()]);
  }

  private listen(): void {
    const { fleet } = this.rig;
    this.listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event", "quiet=True"]);
  }

  /** False if another fault has the victim. */
  private async alone(victim: object, fault: () => Promise<unknown>): Promise<boolean> {
    if (this.busy.has(victim)) return false;
    this.busy.add(victim);
    await fault();
    return this.busy.delete(victim);
  }

  private restart(daemon: Daemon, lasts): Promise<boolean> {
    return this.alone(daemon, async () => {
      const { process } = daemon;
      if (process.child.exitCode !== null) throw new Error(`${daemon.name} ended by itself:\n${process.stderr}`);
      await daemon.stop("SIGKILL");
      if (daemon.role === "minion") this.minionKills.push({ minion: daemon.name, at: Date.now() });
      await lasts();
      await daemon.spawn().says(daemon.role === "master" ? "The master is ready" : "The minion has started", 60_000);
      if (daemon.role === "master") this.listen();
    });
  }

  private async freeze(pid: number, lasts): Promise<void> {
    signal(pid, "SIGSTOP");
    await lasts();
    signal(pid, "SIGCONT");
  }

  private withJob(fault) {
    const job = this.random.pick(this.rig.jobProcesses());
    return job !== undefined && fault(job);
  }

  private killJob(pid: number, key: string): void {
    this.killedJobs.add(key);
    signal(pid, "SIGKILL");
  }

  private fill(daemon: Daemon, lasts): Promise<boolean> {
    const disk = this.rig.disks.get(daemon);
    return this.alone(disk, async () => {
      try {
        disk.fill();
      } catch (error) {
        // The daemon took some of the room first.
        if (errorCode(error) !== "ENOSPC") throw error;
      }
      await lasts();
      disk.free();
    });
  }
}
