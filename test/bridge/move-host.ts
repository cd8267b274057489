// A host with a stand-in for salt-minion: a process that only exists, and a scripted minion that is subscribed while it does.
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { saltPid } from "../../src/host/salt-minion.ts";
import { runProcess, saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { SaltClient } from "./client.ts";
import { bridgeSettings } from "./salt.ts";

export const MOVE = ["migrate.minion", "old1", "salt://saltbox", "unmanaged=True"];
export const UNDO = ["migrate.undo", "old1"];
export const MOVED = { result: true, comment: "It was moved to saltbox." };
export const BACK = { result: true, comment: "It was moved back to salt-minion." };

const DAEMON = '#!/bin/sh\necho $$ >"$4"\nwhile sleep 0.1; do :; done\n';

export class SaltHost implements AsyncDisposable {
  minion;
  saltKey;
  readonly root;
  readonly settings;
  readonly grains = { kernel: "Linux", cpuarch: process.arch === "x64" ? "x86_64" : "aarch64" };
  /** Runs a step of a move that salt-minion was sent. */
  runStep = (_step, command) => this.shell(command);
  private readonly client;
  private isOver = false;
  private following;

  private constructor(
    readonly fleet: Fleet,
    ports,
  ) {
    this.client = new SaltClient(fleet, ports);
    this.root = fleet.scratch.path("old1");
    const places = { conf_file: "salt/minion", pidfile: "salt.pid", pki_dir: "pki", cachedir: "cache" };
    const all = Object.entries({ ...places, extension_modules: "cache/extmods" });
    this.settings = { root_dir: this.root, ...Object.fromEntries(all.map(([key, path]) => [key, this.path(path)])) };
  }

  /** `files` go under the host's root. */
  static async start({ files = {}, master = {}, version = 3, start = Fleet.start } = {}) {
    const ports = bridgeSettings();
    const fleet = await start({ minions: [], master: { ...ports, ...master }, files: { "salt/saltbox": "" } });
    const host = new SaltHost(fleet, ports);
    copyFileSync(saltbox[0], fleet.scratch.path("salt/saltbox"));
    host.minion = host.client.minion("old1", { version, answer: (job) => host.answer(job) });
    host.saltKey = await host.minion.privateKey();
    const usual = { "salt/minion": "master: 127.0.0.1\n", "pki/minion.pem": host.saltKey, "salt-minion": DAEMON };
    for (const [name, content] of Object.entries({ ...usual, ...files })) host.write(name, content);
    mkdirSync(host.path("cache"), { recursive: true });
    chmodSync(host.path("salt-minion"), 0o755);
    await host.minion.signIn();
    host.following = host.follow();
    await host.startSalt();
    return host;
  }

  path(name) {
    return `${this.root}/${name}`;
  }

  write(name, content) {
    return this.fleet.scratch.write(`old1/${name}`, content);
  }

  read(name) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : "";
  }

  get saltPid() {
    return saltPid(this.settings.pidfile);
  }

  async startSalt() {
    const { stderr } = this.fleet.master.process;
    await this.shell(`setsid ${this.path("salt-minion")} -c - --pid-file ${this.settings.pidfile} >/dev/null 2>&1 &`);
    await until("salt-minion", () => this.fleet.master.process.stderr.includes("kind=salt", stderr.length));
  }

  shell(command) {
    return runProcess(["sh", "-c", command], { env: { HOST_DIR: this.root } });
  }

  /** Which daemon answers a new job. */
  async served() {
    return { "old1 salt": "salt", old1: "saltbox" }[(await this.fleet.results("old1", "grains.get", "id")).old1];
  }

  /** The daemons that are running. */
  async daemons() {
    const { status } = await this.fleet.command(["status", "minion", "--root-dir", this.root]);
    return [...(this.saltPid ? ["salt"] : []), ...(status === 0 ? ["saltbox"] : [])].join(" ");
  }

  async runner(...words) {
    return (await this.fleet.runner(...words)).old1;
  }

  async [Symbol.asyncDispose]() {
    this.isOver = true;
    await this.following;
    await this.client[Symbol.asyncDispose]();
    await this.fleet[Symbol.asyncDispose]();
  }

  private async follow() {
    for (let wasUp = false; !this.isOver; await Bun.sleep(20)) {
      if (wasUp === (this.saltPid !== undefined)) continue;
      wasUp = !wasUp;
      await (wasUp ? this.minion.subscribe({ isAwaited: false }) : this.minion.unsubscribe());
    }
  }

  private async answer({ fun, arg: [first] }) {
    if (fun === "grains.get") return "old1 salt";
    if (fun === "grains.item") return this.grains;
    if (fun === "config.get") return this.settings[first] ?? "";
    if (fun === "file.get_hash") return Bun.SHA256.hash(readFileSync(first), "hex");
    if (fun === "file.set_mode") return chmodSync(first, 0o700) ?? "0700";
    if (fun === "cp.cache_file") {
      const copy = this.path(`cache/${first.slice("salt://".length)}`);
      if (!existsSync(copy)) copyFileSync(this.fleet.scratch.path("salt", first.slice("salt://".length)), copy);
      return copy;
    }
    if (fun !== "cmd.run_all") return undefined;
    const { status, stdout, stderr } = await this.runStep(/move-minion (\S+)/.exec(first)[1], first);
    return { retcode: status, stdout: stdout.trim(), stderr: stderr.trim() };
  }
}
