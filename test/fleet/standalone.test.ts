// The binary by itself: copied elsewhere, with no environment, and started with flags alone.
import { describe, expect, test } from "bun:test";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { isRoot, runProcess, Scratch } from "../support/binary.ts";
import { freePort, Running } from "../support/fleet.ts";

const { SALTBOX_BIN } = process.env;
const UNSHARE = ["unshare", "--mount", ...(isRoot ? [] : ["--map-root-user"])];
const mayMount = (await runProcess([...UNSHARE, "true"]).catch(() => undefined))?.status === 0;
if (!SALTBOX_BIN) console.warn("Skipping the tests of the copied binary: set SALTBOX_BIN, or run scripts/test.");
if (!mayMount) console.warn("Skipping the noexec test: this user cannot make a mount namespace.");

const IDS = ["db1", "web1", "web2"];
const STATES = 1023;
const MANY_STATES = `{% for n in range(${STATES}) %}
step{{ n }}:
  cmd.run:
    - name: echo {{ n * n }}
{% endfor %}`;

class Site implements AsyncDisposable {
  readonly scratch = new Scratch({ "salt/many.sls": MANY_STATES });
  readonly binary = this.scratch.path("bin/saltbox");
  readonly daemons: Running[] = [];
  /** What every process is started through. */
  wrapper: string[] = [];

  constructor() {
    mkdirSync(this.scratch.path("bin"));
    copyFileSync(SALTBOX_BIN, this.binary);
  }

  private argv = (root, words) => [...this.wrapper, "env", "-i", this.binary, ...words, "--root-dir", root];

  command = (root, ...words) => runProcess(this.argv(root, words), { cwd: this.scratch.root, timeoutMs: 110_000 });

  async results(...words) {
    const { stdout, stderr } = await this.command("master", "run", "--static", "--out=json", ...words);
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  }

  async start() {
    const ports = ["--link-port", `${freePort()}`, "--join-port", `${freePort()}`];
    const spawn = (root, ...words) => {
      const daemon = new Running(this.argv(root, [...words, ...ports]), { cwd: this.scratch.root });
      this.daemons.push(daemon);
      return daemon;
    };
    const master = spawn("master", "master", "--interface", "127.0.0.1", "--file-root", "salt", "--auto-accept");
    await master.says("The master is ready");
    for (const id of IDS) spawn(id, "minion", "--master", "127.0.0.1", "--id", id);
    for (const id of IDS) await master.says(`Minion connected. minion=${id} `);
  }

  async provesItself() {
    expect(await this.results("*", "cmd.run", "echo hi")).toEqual({ db1: "hi", web1: "hi", web2: "hi" });
    const states = Object.values((await this.results("web1", "state.apply", "many")).web1);
    expect(states.map((state) => [state.__id__, state.__run_num__, state.result, state.changes.stdout])).toEqual(
      Array.from({ length: STATES }, (_, n) => [`step${n}`, n, true, `${n * n}`]),
    );
  }

  async [Symbol.asyncDispose]() {
    for (const daemon of this.daemons.toReversed()) await daemon.stop();
    this.scratch[Symbol.dispose]();
  }
}

describe.skipIf(!SALTBOX_BIN)("the copied binary", () => {
  test("three minions answer, and 1,023 states return in order", async () => {
    await using site = new Site();
    await site.start();
    await site.provesItself();
    for (const { pid } of site.daemons) {
      expect(readFileSync(`/proc/${pid}/maps`, "utf8")).not.toContain(resolve(import.meta.dir, "../.."));
    }
    expect(readdirSync(site.scratch.path("bin"))).toEqual(["saltbox"]);
  });

  test.skipIf(!mayMount)("the same works where the temp folders and its own data are noexec", async () => {
    await using site = new Site();
    const mounts = `set -e; mount --bind "$1" "$1"
      for folder in /tmp /var/tmp /dev/shm "$2"; do
        mount --rbind "$folder" "$folder"; mount -o remount,bind,noexec "$folder"
      done; shift 2; cd "$PWD"; exec "$@"`;
    site.wrapper = [...UNSHARE, "sh", "-c", mounts, "sh", site.scratch.path("bin"), tmpdir()];
    await site.start();
    await site.provesItself();
    const tryToRun = `cp /bin/true ${site.scratch.root} && ${site.scratch.path("true")}`;
    expect(await site.results("web1", "cmd.run", `${tryToRun}; echo $?`)).toEqual({
      web1: expect.stringMatching(/Permission denied\n126$/),
    });
  });

  test("no daemon, job or command reads a bunfig.toml or .env in its folder", async () => {
    await using site = new Site();
    const { scratch } = site;
    scratch.write("bunfig.toml", 'preload = ["./preload.js"]');
    scratch.write("preload.js", `require("node:fs").writeFileSync("${scratch.path("preloaded")}", "")`);
    // A command or daemon that read this would stop, since the folder does not exist.
    scratch.write(".env", "SALT_CONFIG_DIR=/no/such/folder\nFROM_FILE=yes\n");
    await site.start();
    await site.provesItself();
    expect(await site.results("web1", "environ.get", "FROM_FILE")).toEqual({ web1: "" });
    expect((await site.command("solo", "call", "--local", "environ.get", "FROM_FILE")).stdout).toBe("local:\n");
    expect(existsSync(scratch.path("preloaded"))).toBe(false);

    await runProcess([process.execPath, "--eval", "0"], { cwd: scratch.root });
    expect(existsSync(scratch.path("preloaded")), "Bun itself falls for the same files").toBe(true);
  });
});
