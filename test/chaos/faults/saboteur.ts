// Makes the faults, mends each after a while, and remembers the kills that may explain a job's death.
import { errorCode } from "../../../src/value/failure.ts";
import { type Daemon, type Running, until } from "../../support/fleet.ts";
import type { Relay } from "../../support/relay.ts";
import { ClusterRig } from "./cluster-rig.ts";
import { MINIONS, type Rig } from "./rig.ts";

/** A fault lasts up to a little over the three heartbeats after which a link is dead. */
const USUAL_PACE = { faultMsMax: 2200, pauseMsMax: 600 };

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
    private readonly pace = USUAL_PACE,
  ) {
    const { fleet, relays } = rig;
    this.listen();
    const faults = {
      "master killed": (_, lasts) => this.restart(random.pick(rig.masters), lasts),
      "master stopped": (_, lasts) => this.withMaster((master) => this.freeze(master.process.pid, lasts)),
      "minion killed": (id, lasts) => this.restart(fleet.minion(id), lasts),
      "minion stopped": (id, lasts) =>
        this.alone(fleet.minion(id), () => this.freeze(fleet.minion(id).process.pid, lasts)),
      "job killed": () => this.withJob(({ pid, jid, minion }) => this.killJob(pid, `${jid} ${minion}`)),
      "job stopped": (_, lasts) => this.withJob(({ pid }) => this.freeze(pid, lasts)),
      "listener killed": () => this.alone(this.listener, () => this.listener.stop("SIGKILL").then(() => this.listen())),
      "listener stopped": (_, lasts) => this.alone(this.listener, () => this.freeze(this.listener.pid, lasts)),
    };
    const linkFaults = {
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
    const further = rig instanceof ClusterRig ? this.clusterFaults(rig) : linkFaults;
    this.faults = Object.entries({ ...faults, ...further, ...(rig.disks.size > 0 ? diskFaults : {}) });
  }

  private clusterFaults({ server, toDatabase, fromMinions }: ClusterRig) {
    const { random } = this;
    const silence = (relay: Relay, lasts) =>
      this.alone(relay, async () => {
        relay.silence(random.pick(["up", "down", undefined]));
        await lasts();
        relay.allow();
        relay.cut();
      });
    const anyOf = (relays: Map<Daemon, Relay>) => random.pick([...relays.values()]);
    return {
      "database killed": (_, lasts) =>
        this.alone(server, () =>
          server
            .kill()
            .then(lasts)
            .then(() => server.start()),
        ),
      "database stopped": (_, lasts) =>
        this.alone(server, async () => {
          server.signalAll("SIGSTOP");
          await lasts();
          server.signalAll("SIGCONT");
        }),
      "master cut from the database": () => anyOf(toDatabase).cut(),
      "master silent to the database": (_, lasts) => silence(anyOf(toDatabase), lasts),
      "database slow": async (_, lasts) => {
        const relay = Object.assign(anyOf(toDatabase), { delayMs: random.below(150) });
        await lasts();
        relay.delayMs = 0;
      },
      "master cut from its minions": () => anyOf(fromMinions).cut(),
      "master silent to its minions": (_, lasts) => silence(anyOf(fromMinions), lasts),
    };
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
        const [id, lastsMs, pauseMs] = [
          random.pick(MINIONS),
          random.below(this.pace.faultMsMax),
          random.below(this.pace.pauseMsMax),
        ];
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
      await until(
        () => `${daemon.name} to start:\n${daemon.process.stderr}`,
        () => this.hasStarted(daemon),
        60_000,
      );
      if (daemon === this.rig.fleet.master) this.listen();
    });
  }

  /** A master does not start without its database, so a service manager would start it again. */
  private hasStarted(daemon: Daemon): boolean {
    const { exitCode, signalCode } = daemon.process.child;
    if (exitCode !== null || signalCode !== null) daemon.spawn();
    return /The master is ready|The minion has started/.test(daemon.process.stderr);
  }

  private withMaster(fault: (master: Daemon) => Promise<unknown>): Promise<boolean> {
    const master = this.random.pick(this.rig.masters);
    return this.alone(master, () => fault(master));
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
