// A master and its minions as real processes on loopback, driven as an operator would.
import { readdirSync, readFileSync } from "node:fs";
import { type Finished, type RunOptions, runSaltbox, Scratch, saltbox } from "./binary.ts";
import { isOnPostgres, ownDatabase } from "./shared-server.ts";

/** Resolves to the first truthy result of `check`. */
export async function until(what, check, timeoutMs = 30_000) {
  for (const deadline = performance.now() + timeoutMs; ; await Bun.sleep(20)) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline)
      throw new Error(`Timed out waiting for ${typeof what === "string" ? what : what()}`);
  }
}

/** A port that was given out may not be bound yet. */
const givenPorts = new Set<number>();

/** Below the range that the kernel gives to outgoing connections, one of which could take it during a restart. */
export function freePort() {
  for (;;) {
    try {
      const port = 10_000 + Math.floor(Math.random() * 20_000);
      if (givenPorts.has(port)) continue;
      givenPorts.add(port);
      Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop(true);
      return port;
    } catch {}
  }
}

/** A command in the background, with all that it has printed so far. */
export class Running {
  stdout = "";
  stderr = "";
  readonly child;
  readonly finished: Promise<Finished>;

  constructor(argv, options: RunOptions = {}) {
    const env = { ...process.env, ...options.env };
    this.child = Bun.spawn(argv, { cwd: options.cwd, env, stdin: "ignore", stdout: "pipe", stderr: "pipe" });
    const read = async (name) => {
      for await (const text of this.child[name].pipeThrough(new TextDecoderStream())) this[name] += text;
    };
    this.finished = Promise.all([this.child.exited, read("stdout"), read("stderr")]).then(([status]) => ({
      status,
      stdout: this.stdout,
      stderr: this.stderr,
    }));
  }

  get pid() {
    return this.child.pid;
  }

  /** Waits for text or a pattern on stderr. */
  says(pattern, timeoutMs?) {
    const check = () => (typeof pattern === "string" ? this.stderr.includes(pattern) : pattern.exec(this.stderr));
    return until(() => `${pattern} in:\n${this.stderr}`, check, timeoutMs);
  }

  signal(name) {
    if (this.child.exitCode === null && this.child.signalCode === null) process.kill(this.pid, name);
  }

  /** Resolves to the exit status. */
  stop(signal = "SIGTERM") {
    this.signal(signal);
    this.signal("SIGCONT");
    return this.child.exited;
  }
}

/** One daemon's folder. `process` is its latest run. */
export class Daemon {
  process: Running;
  readonly root;
  readonly configDir;
  /** A command that the daemon is started through, such as `nsenter`. It must keep its process id. */
  launcher = [];

  constructor(
    private readonly fleet: Fleet,
    readonly role,
    readonly name,
    public settings,
  ) {
    this.root = fleet.scratch.path(name);
    this.configDir = `${this.root}/etc`;
    this.configure({});
  }

  /** Takes effect at the next start. */
  configure(changes) {
    this.settings = { root_dir: this.root, ...this.settings, ...changes };
    this.fleet.scratch.write(`${this.name}/etc/${this.role}`, JSON.stringify(this.settings));
  }

  get dataDir() {
    return this.settings.data_dir ?? `${this.root}/var/lib/saltbox/${this.role}`;
  }

  get socketPath() {
    return `${this.settings.root_dir}/var/run/saltbox/${this.role}/${this.role}.sock`;
  }

  /** Does not wait. `HOST_DIR` in its jobs' environment is this daemon's folder. */
  spawn() {
    this.process = this.fleet.background(
      [this.role, "-c", this.configDir],
      { env: { HOST_DIR: this.root } },
      this.launcher,
    );
    return this.process;
  }

  /** Waits until a master listens, or until the master has a minion's link. */
  async start() {
    const mark = this.fleet.master.process?.stderr.length;
    const process = this.spawn();
    if (this.role === "master") return void (await process.says("The master is ready"));
    const connected = `Minion connected. minion=${this.settings.id} `;
    const { master } = this.fleet;
    const logs = () => `${this.name} to connect:\n${process.stderr}\n${master.process.stderr}`;
    await until(logs, () => master.process.stderr.includes(connected, mark));
  }

  stop(signal?) {
    return this.process.stop(signal);
  }

  /** What `saltbox status` shows of this daemon. */
  async status() {
    return (await this.fleet.command(["status", this.role, "-c", this.configDir, "--out=json"])).json()[this.role];
  }

  /** `saltbox call` on this minion. */
  call(...words) {
    return this.fleet.command(["call", "-c", this.configDir, ...words]);
  }
}

export class Fleet implements AsyncDisposable {
  readonly scratch = new Scratch();
  readonly ports = { link_port: freePort(), join_port: freePort() };
  readonly master: Daemon;
  readonly minions = new Map<string, Daemon>();
  private readonly processes: Running[] = [];

  private constructor(
    masterSettings,
    private readonly minionSettings,
    /** The master's, when the suite runs on PostgreSQL. */
    readonly database,
  ) {
    const roots = {
      file_roots: { base: [this.scratch.path("salt")] },
      pillar_roots: { base: [this.scratch.path("pillar")] },
    };
    const settings = { interface: "127.0.0.1", auto_accept: true, ...this.ports, ...roots, ...masterSettings };
    this.master = new Daemon(this, "master", "master", settings);
  }

  /** `files` go under the scratch folder, where `salt/` and `pillar/` are the master's roots. */
  static async start({ minions = ["web1"], files = {}, master = {}, minion = {} } = {}) {
    const database = isOnPostgres && !("store" in master) ? await ownDatabase() : undefined;
    const fleet = new Fleet({ ...(database && { store: database.url }), ...master }, minion, database);
    try {
      for (const [name, content] of Object.entries(files)) fleet.scratch.write(name, content);
      await fleet.master.start();
      await Promise.all(minions.map((id) => fleet.addMinion(id).start()));
      return fleet;
    } catch (error) {
      await fleet[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Lays the minion out without starting it. */
  addMinion(name, settings = {}) {
    const all = { id: name, master: "127.0.0.1", ...this.ports, ...this.minionSettings, ...settings };
    const minion = new Daemon(this, "minion", name, all);
    this.minions.set(name, minion);
    return minion;
  }

  minion(name): Daemon {
    return this.minions.get(name);
  }

  async command(words, options?: RunOptions) {
    const finished = await runSaltbox(words, options);
    return { ...finished, json: () => JSON.parse(finished.stdout) };
  }

  background(words, options?: RunOptions, launcher = []) {
    const running = new Running([...launcher, ...saltbox, ...words], options);
    this.processes.push(running);
    return running;
  }

  run(...words) {
    return this.command(["run", "-c", this.master.configDir, ...words]);
  }

  startRun(...words) {
    return this.background(["run", "-c", this.master.configDir, ...words]);
  }

  /** Each host's result. */
  async results(...words) {
    return (await this.run("--out=json", "--static", ...words)).json();
  }

  /** Submits a job with `--async`, and gives its jid. */
  async submit(...words) {
    const { stdout, stderr } = await this.run("--async", ...words);
    const jid = /\d{20}/.exec(stdout)?.[0];
    if (!jid) throw new Error(`No job was made: ${stderr}`);
    return jid;
  }

  /** The runner's result. */
  async runner(...words) {
    const { stdout, stderr } = await this.command(["runner", "-c", this.master.configDir, "--out=json", ...words]);
    if (stdout === "") throw new Error(`${words[0]} failed: ${stderr}`);
    return JSON.parse(stdout);
  }

  key(...words) {
    return this.command(["key", "-c", this.master.configDir, ...words]);
  }

  /** Waits until the host has this status for the job, and gives its entry of `jobs.status`. */
  reaches(jid, id, status, timeoutMs?) {
    let entry = {};
    const check = async () => {
      entry = (await this.runner("jobs.status", jid))[id];
      return entry.status === status && entry;
    };
    return until(() => `${id} to be ${status}, not ${JSON.stringify(entry)}`, check, timeoutMs);
  }

  /** The jobs and commands of this fleet's daemons, known by the variable that they inherit from them. */
  descendants() {
    const daemons = new Set(this.processes.map(({ pid }) => pid));
    return readdirSync("/proc")
      .map(Number)
      .filter((pid) => {
        try {
          return !daemons.has(pid) && readFileSync(`/proc/${pid}/environ`).includes(`HOST_DIR=${this.scratch.root}/`);
        } catch {
          return false;
        }
      });
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(this.processes.map((running) => running.stop("SIGKILL")));
    await until("the fleet's jobs to end", () => {
      const left = this.descendants();
      for (const pid of left) {
        try {
          process.kill(pid, "SIGKILL");
        } catch {}
      }
      return left.length === 0;
    });
    this.scratch[Symbol.dispose]();
    await this.database?.drop();
    const crash = this.processes.find(({ stderr }) => stderr.includes("Internal error"));
    if (crash) throw new Error(`A process met an internal error:\n${crash.stderr}`);
  }
}
