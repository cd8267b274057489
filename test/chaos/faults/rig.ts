// The fleet of the scenario `faults`: each minion behind a relay of its own, and each daemon on a disk that can fill.
import { dirname } from "node:path";
import { MasterClient } from "../../../src/wire/master-client.ts";
import { type Daemon, Fleet } from "../../support/fleet.ts";
import { Relay } from "../../support/relay.ts";
import { canMount, SmallDisk } from "../../support/small-disk.ts";
import { procFile } from "../load.ts";

const MiB = 1024 * 1024;

export const MINIONS = ["web1", "web2", "web3", "web4"];

export class Rig implements AsyncDisposable {
  readonly relays = new Map<string, Relay>();
  /** Empty without root. */
  readonly disks = new Map<Daemon, SmallDisk>();

  private turn = 0;

  protected constructor(
    readonly fleet: Fleet,
    readonly masters: readonly Daemon[] = [fleet.master],
  ) {}

  /** `prepare` may write files and change settings before the daemons start. */
  static async start(storeBytes: number, prepare = (_fleet: Fleet) => {}): Promise<Rig> {
    const rig = new Rig(await Fleet.start({ minions: [], master: { heartbeat_interval: 0.5, reconnect_grace: 10 } }));
    const { fleet, relays, disks } = rig;
    try {
      await fleet.master.stop();
      for (const [index, id] of MINIONS.entries()) {
        relays.set(id, await Relay.forLink(fleet));
        // The first has so few slots that jobs queue on it.
        fleet.addMinion(id, { ...relays.get(id).ports, process_count_max: index === 0 ? 3 : 32 });
      }
      for (const daemon of canMount ? [fleet.master, ...fleet.minions.values()] : []) {
        disks.set(daemon, await SmallDisk.under(daemon, daemon === fleet.master ? storeBytes : 16 * MiB));
      }
      prepare(fleet);
      await fleet.master.start();
      await Promise.all(MINIONS.map((id) => fleet.minion(id).start()));
      return rig;
    } catch (error) {
      await rig[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** The masters take turns. */
  nextMaster(): Daemon {
    return this.masters[this.turn++ % this.masters.length];
  }

  client(master = this.nextMaster()): MasterClient {
    return new MasterClient(dirname(master.socketPath));
  }

  get daemons(): Daemon[] {
    return [...this.masters, ...this.fleet.minions.values()];
  }

  jobProcesses(): { pid: number; jid: string; minion: string }[] {
    return this.fleet.descendants().flatMap((pid) => {
      const jid = /\0(?:runner-)?job\0(\d{20})\0/.exec(procFile(pid, "cmdline"))?.[1];
      const minion = /HOST_DIR=[^\0]*\/(\w+)\0/.exec(procFile(pid, "environ"))?.[1];
      return jid && minion ? [{ pid, jid, minion }] : [];
    });
  }

  journalFolder(daemon: Daemon): string {
    return this.disks.get(daemon)?.path("jobs") ?? `${daemon.dataDir}/jobs`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const relay of this.relays.values()) relay[Symbol.dispose]();
    await Promise.all(this.disks.values().map((disk) => disk[Symbol.asyncDispose]()));
    await this.fleet[Symbol.asyncDispose]();
  }
}
