// A throwaway Debian system, for tests that change one. It is a container over an overlay, with no network but loopback.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readlinkSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { lockFile } from "../../src/host/daemon.ts";
import { isRoot, runProcess, Scratch } from "./binary.ts";
import { until } from "./fleet.ts";

const BINARY = resolve(process.env.SALTBOX_BIN ?? join(import.meta.dir, "../../dist/saltbox"));
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "saltbox-test-roots");
const BASE_PACKAGES = "systemd,systemd-sysv,dbus,procps,ca-certificates";
/** Building an image downloads packages. Give it to the hook that starts a root. */
export const ROOT_START_MS = 900_000;

/** Why these tests cannot run here, if they cannot. */
export const rootObstacle = !isRoot
  ? "needs root"
  : ["debootstrap", "systemd-nspawn"].some((tool) => !Bun.which(tool, { PATH: `${process.env.PATH}:/usr/sbin` }))
    ? "needs debootstrap and systemd-container"
    : undefined;

export interface RootOptions {
  /** Debian packages that it has from the start. Each different image is built once, then kept in the cache. */
  readonly packages?: readonly string[];
  /** A shell script that finishes the image. Unlike the tests, it can reach Debian's archive. */
  readonly setup?: string;
  /** Run systemd as its init. */
  readonly boot?: boolean;
  /** Folders of this host that it can read at the same paths. */
  readonly shared?: readonly string[];
  /** Leave saltbox and its configuration out. `copyBinary` brings the file. */
  readonly bare?: boolean;
}

async function must(argv) {
  const { status, stdout, stderr } = await runProcess(argv, { timeoutMs: ROOT_START_MS });
  if (status !== 0) throw new Error(`${argv[0]} failed:\n${stdout.slice(-2000)}\n${stderr.slice(-2000)}`);
}

async function cached(recipe, build) {
  const path = join(CACHE, Bun.hash(JSON.stringify(recipe)).toString(16));
  mkdirSync(CACHE, { recursive: true, mode: 0o700 });
  // Test files run side by side, and all need the base image.
  using lock = await lockFile(`${path}.lock`, ROOT_START_MS);
  if (!lock) throw new Error(`Another test is still building ${path}.`);
  if (existsSync(path)) return path;
  const draft = mkdtempSync(`${path}-`);
  try {
    await build(draft);
    renameSync(join(draft, "upper"), path);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return path;
}

/** Mounts the overlay in a namespace of its own, and gives the container a control group where no systemd does. */
const CONTAIN = `set -e; folder=$1 lower=$2; shift 2
mkdir -p -m 755 "$folder/upper" "$folder/work" "$folder/root"
mount -t overlay overlay -o "lowerdir=$lower,upperdir=$folder/upper,workdir=$folder/work,volatile" "$folder/root"
mkdir -p /run/systemd/nspawn && mount -t tmpfs tmpfs /run/systemd/nspawn
if [ ! -d /run/systemd/system ]; then
  for tree in /sys/fs/cgroup /sys/fs/cgroup/systemd /sys/fs/cgroup/unified; do
    [ -e "$tree/cgroup.procs" ] || continue
    mkdir "$tree/\${folder##*/}" && echo $$ >"$tree/\${folder##*/}/cgroup.procs"
  done
  set -- --keep-unit "$@"
fi
exec setpriv --pdeathsig KILL systemd-nspawn -q -D "$folder/root" -M "\${folder##*/}" --hostname=web1 --register=no \\
  --link-journal=no --timezone=off --console=pipe --kill-signal=SIGKILL "$@"`;

const contained = (folder, layers, words) => [
  "unshare",
  "-m",
  "sh",
  "-c",
  CONTAIN,
  "sh",
  folder,
  layers.join(":"),
  ...words,
];

const removeControlGroups = (folder) =>
  Bun.$`find /sys/fs/cgroup -depth -type d -path ${`*/${folder.split("/").at(-1)}*`} -delete`.quiet().nothrow();

/** The top layer comes first. */
async function layersFor({ packages = [], setup = "" }: RootOptions) {
  const base = await cached([BASE_PACKAGES], (draft) =>
    must(["debootstrap", "--variant=minbase", `--include=${BASE_PACKAGES}`, "bookworm", join(draft, "upper")]),
  );
  if (packages.length === 0 && setup === "") return [base];
  const script = `set -e; export DEBIAN_FRONTEND=noninteractive
printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
apt-get update -qq; apt-get install -qq -y --no-install-recommends ${packages.join(" ")}
${setup}
apt-get clean; rm /usr/sbin/policy-rc.d`;
  const layer = await cached([base, script], (draft) =>
    must(contained(draft, [base], ["sh", "-c", script])).finally(() => removeControlGroups(draft)),
  );
  return [layer, base];
}

/** What changes by itself, or by merely asking a question. */
const VOLATILE = /^(tmp|run|var\/(log|tmp|cache|lib\/(saltbox|systemd|postgresql|mysql|rpm|dnf)))(\/|$)/;

export class ThrowawayRoot implements AsyncDisposable {
  private readonly scratch = new Scratch();
  private container;
  private argv;
  private initPid = "";

  static async start(options: RootOptions = {}) {
    const layers = await layersFor(options);
    const root = new ThrowawayRoot();
    root.scratch.write("upper/etc/hostname", "web1\n");
    root.scratch.write("upper/etc/hosts", "127.0.0.1 localhost web1\n");
    if (!options.bare) root.scratch.write("upper/etc/saltbox/minion", "id: web1\nfile_client: local\n");
    const binary = options.bare ? [] : [`${BINARY}:/usr/local/bin/saltbox`];
    const binds = [...binary, ...(options.shared ?? [])].map((path) => `--bind-ro=${path}`);
    const init = options.boot ? ["--boot"] : ["--as-pid2", "sleep", "infinity"];
    root.argv = contained(root.scratch.root, layers, ["--private-network", "--resolv-conf=off", ...binds, ...init]);
    await root.launch(options.boot);
    return root;
  }

  /** Shuts a booted root down in good order, and boots it again from the same files. Its cables are gone. */
  async reboot() {
    this.exec(["systemctl", "poweroff"]);
    await until("the container to stop", () => this.container.exitCode !== null, 120_000);
    await removeControlGroups(this.scratch.root);
    // A volatile overlay refuses a work folder that it has used.
    rmSync(this.scratch.path("work"), { recursive: true });
    await this.launch(true);
  }

  /** Joins two roots by a cable that leads nowhere else. Each address has its prefix length. */
  async connect(address, other: ThrowawayRoot, otherAddress) {
    const ip = (root, words) => must(["nsenter", "-t", root.initPid, "-n", "ip", ...words.split(" ")]);
    await until("an earlier cable to go", () =>
      [this, other].every((root) => !root.sh("cat /proc/net/dev").includes("eth0")),
    );
    await ip(this, `link add eth0 type veth peer name eth0 netns ${other.initPid}`);
    for (const [root, own] of [
      [this, address],
      [other, otherAddress],
    ]) {
      await ip(root, `address add ${own} dev eth0`);
      await ip(root, "link set eth0 up");
    }
  }

  copyBinary(path) {
    return this.write(path, readFileSync(BINARY), 0o755);
  }

  /** Runs a program inside, and waits for it. */
  exec(argv, stdin?) {
    const env = {
      PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
      HOME: "/root",
      LANG: "C.UTF-8",
    };
    const options = { env, stdin: stdin === undefined ? "ignore" : Buffer.from(stdin), timeout: 300_000 };
    const { exitCode, stdout, stderr } = Bun.spawnSync(["nsenter", "-t", this.initPid, "-a", ...argv], options);
    return { status: exitCode, stdout: stdout.toString(), stderr: stderr.toString() };
  }

  /** The output of a shell script that must succeed. */
  sh(script) {
    const { status, stdout, stderr } = this.exec(["sh", "-ec", script]);
    if (status !== 0) throw new Error(`This failed with ${status}: ${script}\n${stdout}${stderr}`);
    return stdout.trimEnd();
  }

  /** `/srv/salt` and `/srv/pillar` are its roots. */
  write(path, content, mode = 0o644) {
    const { status, stderr } = this.exec(["install", "-D", "-m", mode.toString(8), "/dev/stdin", path], content);
    if (status !== 0) throw new Error(stderr);
    return path;
  }

  /** What a function returns. One that fails throws its message. */
  call(name, positional: unknown[] = [], keywords = {}) {
    const words = [
      ...positional.map((value) => JSON.stringify(value)),
      ...Object.entries(keywords).map(([key, value]) => `${key}=${JSON.stringify(value)}`),
    ];
    const { stdout, stderr } = this.exec(["saltbox", "call", "--out=json", "--", name, ...words]);
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout).local;
  }

  /** Runs one state through the engine. */
  state(name, args, test = false) {
    this.write(
      "/run/one-state/one.sls",
      `#!json\n${JSON.stringify({ one: { [name]: Object.entries(args).map(([key, value]) => ({ [key]: value })) } })}`,
    );
    const results = this.call("state.template", ["/run/one-state/one.sls"], { test });
    if (Array.isArray(results)) throw new Error(results.join("\n"));
    return Object.values(results)[0];
  }

  /** Every file that was ever touched since the start, with its change time. */
  snapshot() {
    const format = "%P %i %y %m %U %G %s %C@\\n";
    const listing = Bun.spawnSync(["find", this.scratch.path("upper"), "-mindepth", "1", "-printf", format]).stdout;
    const lines = listing.toString().split("\n");
    // A folder is copied up, and changes, whenever a volatile file below it does.
    const steady = lines.map((line) => (line.split(" ").at(-6) === "d" ? line.replace(/ \d+ \S+$/, "") : line));
    return steady.filter((line) => !VOLATILE.test(line.split(" ")[0]) && !/^(var|var\/lib) /.test(line)).sort();
  }

  async [Symbol.asyncDispose]() {
    this.container.kill("SIGTERM");
    await this.container.exited;
    await removeControlGroups(this.scratch.root);
    this.scratch[Symbol.dispose]();
  }

  private async launch(boots) {
    this.container = Bun.spawn(this.argv, { stdin: "ignore", stdout: "ignore", stderr: "pipe" });
    await until("the container to start", () => this.isUp(boots), 120_000).catch(async (error) => {
      await this[Symbol.asyncDispose]();
      throw new Error(`${error.message}\n${await this.container.stderr.text()}`);
    });
  }

  private isUp(boots) {
    if (this.container.exitCode !== null) throw new Error("The container ended.");
    const child = readFileSync(`/proc/${this.container.pid}/task/${this.container.pid}/children`, "utf8").trim();
    // Its earlier children still have this host's root, and nothing may ever be run in one of those.
    if (!/^\d+$/.test(child) || !existsSync(`/proc/${child}/root/run/host/container-manager`)) return false;
    if (readlinkSync(`/proc/${child}/ns/pid`) === readlinkSync("/proc/self/ns/pid")) return false;
    this.initPid = child;
    if (!boots) return this.exec(["pgrep", "-fx", "sleep infinity"]).status === 0;
    return /^(running|degraded)/.test(this.exec(["systemctl", "is-system-running"]).stdout);
  }
}
