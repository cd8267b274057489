// Real Salt daemons beside a fleet, on loopback. They are the fleet's own processes, and end with it.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { freePort, Running, until } from "../support/fleet.ts";
import { ended, isAlive } from "../support/jobs.ts";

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

/** A real salt-master on the fleet's trees. Stop the fleet's own master first if it has the same ports. */
export class SaltMaster implements AsyncDisposable {
  process: Running;
  readonly root;
  readonly configDir;

  constructor({ scratch }, { publish_port, ret_port }, settings = {}) {
    this.root = scratch.path("salt-master");
    this.configDir = `${this.root}/salt`;
    const trees = { file_roots: { base: [scratch.path("salt")] }, pillar_roots: { base: [scratch.path("pillar")] } };
    const own = { root_dir: this.root, interface: "127.0.0.1", publish_port, ret_port, auto_accept: true };
    scratch.write(
      "salt-master/salt/master",
      JSON.stringify({ ...own, ...trees, enable_fqdns_grains: false, ...settings }),
    );
  }

  spawn() {
    this.process = new Running([`${SALT_BIN}/salt-master`, "-c", this.configDir], { env: { HOST_DIR: this.root } });
    return this;
  }

  /** The `salt` command. */
  argv(...words) {
    return [`${SALT_BIN}/salt`, "-c", this.configDir, "--out=json", "--static", ...words];
  }

  /** Waits until all these minions answer one ping. */
  async reaches(ids) {
    let last = {};
    const allAnswer = async () => {
      last = await runProcess(this.argv("-t", "2", "--hide-timeout", "-L", ids.join(), "test.ping"));
      return ids.every((id) => last.stdout.includes(`"${id}": true`));
    };
    await until(() => `${ids} under Salt: ${JSON.stringify(last)}\n${this.process.stderr}`, allAnswer, 300_000);
  }

  /** Waits for its children too, since they hold the ports. */
  async stop(signal = "SIGTERM") {
    const all = processTree(this.process.pid);
    await this.process.stop(signal);
    for (const pid of all.filter(isAlive)) process.kill(pid, "SIGKILL");
    await Promise.all(all.map(ended));
  }

  async [Symbol.asyncDispose]() {
    if (this.process && isAlive(this.process.pid)) await this.stop("SIGKILL");
  }
}

/** A process and all below it. */
export function processTree(pid) {
  const isChild = (other) => {
    try {
      return readFileSync(`/proc/${other}/status`, "utf8").includes(`\nPPid:\t${pid}\n`);
    } catch {
      return false;
    }
  };
  return [pid, ...readdirSync("/proc").map(Number).filter(isChild).flatMap(processTree)];
}

/** Imports a running salt-master, stops it, and starts the fleet's master, which must be stopped, in its place. */
export async function takeOver(fleet, salt: SaltMaster, ids, settings = {}) {
  const { master } = fleet;
  rmSync(master.root, { recursive: true });
  const imported = await fleet.command(["migrate", "master", "--from", salt.configDir, "-c", master.configDir]);
  if (imported.status !== 0) throw new Error(`The import failed:\n${imported.stdout}${imported.stderr}`);
  const own = { ...fleet.ports, auto_accept: false, ...settings };
  fleet.scratch.write("master/etc/master.d/zz-test.conf", JSON.stringify(own));
  await salt.stop();
  await master.start();
  for (const id of ids) await master.process.says(`Minion connected. minion=${id} `, 60_000);
}
