// Real Salt daemons beside a fleet, on loopback. They are the fleet's own processes, and end with it.
import { freePort, Running, until } from "../support/fleet.ts";

const SALT_BIN = process.env.SALT_BIN;

export const bridgeSettings = () => ({ salt_minions: true, publish_port: freePort(), ret_port: freePort() });

export class SaltMinion implements AsyncDisposable {
  process: Running;
  readonly root;

  constructor(
    private readonly fleet,
    readonly id,
    { publish_port, ret_port },
    settings = {},
    private readonly bin = SALT_BIN,
  ) {
    this.root = fleet.scratch.path(id);
    const master = { master: "127.0.0.1", master_port: ret_port, publish_port, acceptance_wait_time: 1 };
    const quick = { enable_fqdns_grains: false, recon_default: 100, recon_max: 500 };
    fleet.scratch.write(
      `${id}/salt/minion`,
      JSON.stringify({ id, root_dir: this.root, ...master, ...quick, ...settings }),
    );
  }

  spawn() {
    const argv = [`${this.bin}/salt-minion`, "-c", `${this.root}/salt`, "--disable-keepalive"];
    this.process = new Running(argv, { env: { HOST_DIR: this.root } });
    return this;
  }

  /** Waits until the saltbox master has its link. */
  async start() {
    const { master } = this.fleet;
    const mark = master.process.stderr.length;
    this.spawn();
    const logs = () => `${this.id} to connect:\n${this.process.stderr}\n${master.process.stderr}`;
    await until(logs, () => master.process.stderr.includes(`Minion connected. minion=${this.id} `, mark), 60_000);
    return this;
  }

  async [Symbol.asyncDispose]() {
    await this.process?.stop("SIGKILL");
  }
}
