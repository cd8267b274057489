// Debian's PostgreSQL on loopback, in a scratch folder.
import { chmodSync, chownSync, readdirSync, readFileSync } from "node:fs";
import { isRoot, runProcess, Scratch } from "./binary.ts";
import { freePort, Running } from "./fleet.ts";

function findBin() {
  try {
    const [newest] = readdirSync("/usr/lib/postgresql").sort((a, b) => Number(b) - Number(a));
    return Bun.which("initdb", { PATH: `/usr/lib/postgresql/${newest}/bin` })?.replace(/\/initdb$/, "");
  } catch {}
}

const BIN = findBin();
/** Why these tests cannot run here, if they cannot. CI skips none of them. */
export const postgresObstacle = BIN || process.env.CI ? undefined : "needs Debian's postgresql";

/** PostgreSQL refuses to run as root. */
const NOBODY = 65534;
const asOwner = isRoot ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];

export const PASSWORD = "open-sesame";

export class Postgres implements AsyncDisposable {
  readonly scratch = new Scratch();
  readonly port = freePort();
  readonly dataDir = this.scratch.path("data");
  process: Running;
  private databases = 0;

  /** `settings` are the server's. */
  private constructor(public settings) {}

  static async start(settings = {}) {
    const server = new Postgres(settings);
    server.own(server.scratch.root);
    const password = `--pwfile=${server.own(server.scratch.write("password", PASSWORD))}`;
    await server.tool(
      "initdb",
      "-D",
      server.dataDir,
      "-U",
      "saltbox",
      "-A",
      "scram-sha-256",
      password,
      "-E",
      "UTF8",
      "--locale=C",
      "-N",
    );
    await server.start();
    return server;
  }

  /** Hands a file to the server's user alone. */
  own(path) {
    if (isRoot) chownSync(path, NOBODY, NOBODY);
    chmodSync(path, 0o700);
    return path;
  }

  /** Runs one of PostgreSQL's programs as the server's user. */
  async tool(name, ...words) {
    const options = { cwd: "/", env: { PGPASSWORD: PASSWORD } };
    const { status, stdout, stderr } = await runProcess([...asOwner, `${BIN}/${name}`, ...words], options);
    if (status !== 0) throw new Error(`${name} failed:\n${stdout}${stderr}`);
    return stdout;
  }

  async start() {
    const all = {
      listen_addresses: "127.0.0.1",
      port: this.port,
      unix_socket_directories: this.scratch.root,
      ...this.settings,
    };
    const flags = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
    this.process = new Running([...asOwner, `${BIN}/postgres`, "-D", this.dataDir, ...flags], { cwd: "/" });
    await this.process.says(/ready to accept (?:read-only )?connections/, 60_000);
  }

  /** `port` may be a relay's. */
  url(database, port = this.port) {
    return `postgres://saltbox:${PASSWORD}@127.0.0.1:${port}/${database}`;
  }

  /** Gives the name of a new, empty database. */
  async newDatabase() {
    const name = `fleet${++this.databases}`;
    await this.query("postgres", `CREATE DATABASE ${name}`);
    return name;
  }

  async query(database, text, ...values) {
    await using sql = new Bun.SQL(this.url(database), { max: 1 });
    return [...(await sql.unsafe(text, values))];
  }

  /** To the server and each of its processes, which are in sessions of their own. */
  signalAll(name) {
    const { pid, child } = this.process;
    if (child.exitCode !== null || child.signalCode !== null) return;
    // Stopped first, so that it starts no further one meanwhile.
    process.kill(pid, "SIGSTOP");
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
    for (const each of [...children, pid]) process.kill(each, name);
    if (name !== "SIGSTOP") this.process.signal("SIGCONT");
  }

  /** As in a crash. */
  async kill() {
    this.signalAll("SIGKILL");
    await this.process.finished;
  }

  async [Symbol.asyncDispose]() {
    // Unlike a kill, this has it remove its shared memory.
    this.signalAll("SIGCONT");
    await this.process.stop("SIGQUIT");
    this.scratch[Symbol.dispose]();
  }
}
