// Builds to upgrade to, and minions that run from files of their own.
import { copyFileSync, linkSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { VERSION } from "../../src/config/version.ts";
import { hashBytes } from "../../src/files/hash.ts";
import { Scratch, saltbox } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";

export const OLD = VERSION;
export const NEW = VERSION.replace(/\d/g, "9");
export const FILE = `saltbox-linux-${process.arch}`;

/** It passes its trial by running the real program, and then does what `DAEMON` says. */
const IMPOSTOR = `#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int count, char** words) {
  if (strcmp(words[1], "upgrade-guard") == 0) { TRIAL; }
  DAEMON;
}`;

export class Builds implements Disposable {
  readonly scratch = new Scratch();
  readonly old = this.scratch.path("old");
  readonly new = this.scratch.path(`served/release/${FILE}`);
  /** As a local source. Fetching a whole program takes seconds, so few tests do. */
  readonly release = dirname(this.new);
  readonly newHash;

  constructor() {
    copyFileSync(resolve(process.env.SALTBOX_BIN ?? join(import.meta.dir, "../../dist/saltbox")), this.old);
    const bytes = readFileSync(this.old);
    for (let at = bytes.indexOf(OLD); at >= 0; at = bytes.indexOf(OLD, at + 1)) bytes.write(NEW, at);
    mkdirSync(dirname(this.new), { recursive: true });
    writeFileSync(this.new, bytes, { mode: 0o755 });
    this.newHash = hashBytes(bytes);
    const sums = `${"0".repeat(64)}  saltbox-linux-other\n${this.newHash}  ${FILE}\n`;
    this.scratch.write("served/release/SHA256SUMS", sums);
    this.scratch.write("served/truncated", bytes.subarray(0, 100_000));
    bytes.writeUInt16LE(process.arch === "x64" ? 183 : 62, 18);
    this.scratch.write("served/foreign", bytes.subarray(0, 100_000));
    this.scratch.write("served/page", "<html>Not found</html>");
    const passes = `execv("${this.old}", words)`;
    this.compile("fails-trial", 'fputs("no such symbol", stderr); return 3', "return 0");
    this.compile("stranger", 'puts("hello"); return 0', "return 0");
    this.compile("exits", passes, 'fputs("out of luck", stderr); return 4');
    this.compile("hangs", passes, 'fputs("hanging\\n", stderr); pause()');
    this.compile("crashes-later", passes, `if (fork() == 0) { ${WATCH_AND_KILL} } ${passes}`);
  }

  private compile(name, trial, daemon) {
    const source = `#include <signal.h>\n#include <stdlib.h>\n${IMPOSTOR.replace("TRIAL", trial).replace("DAEMON", daemon)}`;
    const argv = ["cc", "-x", "c", "-", "-o", this.scratch.path("served", name)];
    const { success, stderr } = Bun.spawnSync(argv, { stdin: Buffer.from(source) });
    if (!success) throw new Error(stderr.toString());
  }

  /** Each minion's program is a link to `old` in the minion's own folder. */
  async fleet(ids = ["web1"], options = {}) {
    const fleet = await Fleet.start({ ...options, minions: [] });
    try {
      mkdirSync(fleet.scratch.path("salt/release"), { recursive: true });
      for (const name of new Bun.Glob("**").scanSync(this.scratch.path("served")))
        linkSync(this.scratch.path("served", name), fleet.scratch.path("salt", name));
      await Promise.all(ids.map((id) => this.place(fleet.addMinion(id)).start()));
      return fleet;
    } catch (error) {
      await fleet[Symbol.asyncDispose]();
      throw error;
    }
  }

  place(daemon, program = programOf(daemon)) {
    mkdirSync(dirname(program), { recursive: true });
    if (!statSync(program, { throwIfNoEntry: false })) linkSync(this.old, program);
    daemon.launcher = through(program);
    return daemon;
  }

  /** The minion is the process that it was, runs the old file, and has nothing beside that. */
  isUntouched = async (minion) => {
    const { pid, version } = await minion.status();
    return {
      isSameProcess: pid === minion.process.pid,
      version,
      isOldFile: statSync(programOf(minion)).ino === statSync(this.old).ino,
      files: filesOf(minion),
    };
  };

  [Symbol.dispose]() {
    this.scratch[Symbol.dispose]();
  }
}

/** Kills the minion once the file `crash` is in its folder. */
const WATCH_AND_KILL = `char path[999]; sprintf(path, "%s/crash", getenv("HOST_DIR")); close(2);
  while (access(path, F_OK)) usleep(10000);
  return kill(getppid(), SIGKILL);`;

export const UNTOUCHED = { isSameProcess: true, version: OLD, isOldFile: true, files: ["saltbox"] };

export const programOf = (daemon) => `${daemon.root}/bin/saltbox`;
export const filesOf = (daemon) => readdirSync(`${daemon.root}/bin`).sort();

/** A launcher that puts `program` in the place of the usual command. */
export const through = (program) => ["sh", "-c", `shift ${saltbox.length}; exec "$0" "$@"`, program];

export const connected = (minion) =>
  until(`${minion.name} to have a link`, async () => (await minion.status().catch(() => undefined))?.link?.connected);

export const childrenOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean).map(Number),
  );
