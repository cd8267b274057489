// Several masters on one database, with minions that know them all. They share ports, at 127.0.0.1, 127.0.0.2 and so on.
import { cpSync } from "node:fs";
import { Daemon, Fleet, until } from "./fleet.ts";
import type { Postgres } from "./postgres.ts";

export class Cluster implements AsyncDisposable {
  /** The first is the fleet's own. */
  readonly masters: Daemon[];

  private constructor(
    readonly fleet: Fleet,
    readonly database,
  ) {
    this.masters = [fleet.master];
  }

  /** `minions` gives each id the index of the master that it connects to first. */
  static async start(server: Postgres, { masters = 2, minions = {}, files = {}, master = {}, minion = {} } = {}) {
    const database = await server.newDatabase();
    const fleet = await Fleet.start({ minions: [], files, minion, master: { store: server.url(database), ...master } });
    const cluster = new Cluster(fleet, database);
    try {
      while (cluster.masters.length < masters) await cluster.addMaster().start();
      await Promise.all(Object.entries(minions).map(([id, first]) => cluster.startMinion(id, first)));
      return cluster;
    } catch (error) {
      await fleet[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Lays it out with the first one's settings and key, without starting it. */
  addMaster(settings = {}) {
    const { master } = this.fleet;
    const number = this.masters.length + 1;
    const { root_dir: _, ...shared } = master.settings;
    const added = new Daemon(this.fleet, "master", `master${number}`, {
      ...shared,
      interface: `127.0.0.${number}`,
      ...settings,
    });
    cpSync(`${master.root}/etc/saltbox/pki`, `${added.root}/etc/saltbox/pki`, { recursive: true });
    this.masters.push(added);
    return added;
  }

  async startMinion(id, first, settings = {}) {
    const addresses = this.masters.map((master) => master.settings.interface);
    const master = [...addresses.slice(first), ...addresses.slice(0, first)];
    const minion = this.fleet.addMinion(id, { master, random_master: false, ...settings });
    minion.spawn();
    await this.masters[first].process.says(`Minion connected. minion=${id} `);
    return minion;
  }

  /** The fleet's commands (`run`, `results`, `submit`, `runner`, `key`, `reaches`...), given at this master. */
  at(index): Fleet {
    return Object.create(this.fleet, { master: { value: this.masters[index] } });
  }

  /** Waits until this master has that many minions as connected, to any master. */
  connected(index, count) {
    const master = this.masters[index];
    const isSo = async () => (await master.status()).links.connected === count;
    return until(() => `${count} minions at ${master.name}:\n${master.process.stderr}`, isSo);
  }

  [Symbol.asyncDispose]() {
    return this.fleet[Symbol.asyncDispose]();
  }
}
