// The fleet of the cluster's scenarios: three masters, each behind one relay to the database and one from the minions.
import { Cluster } from "../../support/cluster.ts";
import { type Daemon, freePort } from "../../support/fleet.ts";
import { Postgres } from "../../support/postgres.ts";
import { Relay } from "../../support/relay.ts";
import { MINIONS, Rig } from "./rig.ts";

const MASTERS = 3;
export const LEASE_MS = 2000;

export class ClusterRig extends Rig {
  readonly toDatabase = new Map<Daemon, Relay>();
  readonly fromMinions = new Map<Daemon, Relay>();

  private constructor(
    readonly cluster: Cluster,
    readonly server: Postgres,
  ) {
    super(cluster.fleet, cluster.masters);
  }

  /** `settings` are the masters'. */
  static async startCluster(settings = {}): Promise<ClusterRig> {
    const server = await Postgres.start();
    const master = { heartbeat_interval: 0.5, reconnect_grace: 20, cluster_lease: LEASE_MS / 1000, ...settings };
    const cluster = await Cluster.start(server, { masters: 1, master }).catch(async (error) => {
      await server[Symbol.asyncDispose]();
      throw error;
    });
    const rig = new ClusterRig(cluster, server);
    try {
      await rig.layOut();
      return rig;
    } catch (error) {
      await rig[Symbol.asyncDispose]();
      throw error;
    }
  }

  private async layOut(): Promise<void> {
    const { cluster, server, fleet } = this;
    await fleet.master.stop();
    while (cluster.masters.length < MASTERS) cluster.addMaster();
    const fronts = cluster.masters.map((_, index) => `127.0.1.${index + 1}`);
    for (const [index, master] of cluster.masters.entries()) {
      const [host, port] = ["127.0.0.1", freePort()];
      this.toDatabase.set(
        master,
        await Relay.between([
          { host, port },
          { host, port: server.port },
        ]),
      );
      master.configure({ store: server.url(cluster.database, port) });
      const pairs = Object.values(fleet.ports).map((port) => [
        { host: fronts[index], port },
        { host: master.settings.interface, port },
      ]);
      this.fromMinions.set(master, await Relay.between(...pairs));
      await master.start();
    }
    // The first has so few slots that jobs queue on it.
    for (const [index, id] of MINIONS.entries())
      fleet.addMinion(id, { master: fronts, process_count_max: index === 0 ? 3 : 32 }).spawn();
    await cluster.connected(0, MINIONS.length);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    for (const relay of [...this.toDatabase.values(), ...this.fromMinions.values()]) relay[Symbol.dispose]();
    await super[Symbol.asyncDispose]().finally(() => this.server[Symbol.asyncDispose]());
  }
}
