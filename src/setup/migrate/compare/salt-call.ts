// One salt-call process, which calls any number of Salt's functions for us. Starting one takes seconds.
import { chmodSync, closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { limits } from "../../../config/limits.ts";
import { canonicalPath } from "../../../host/entry.ts";
import { variablesOf } from "../../../host/environment.ts";
import { addon } from "../../../host/native/load.ts";
import { findProgram } from "../../../host/program-path.ts";
import { decodeDict, encode } from "../../../value/codec.ts";
import { Failure, messageOf } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import type { Dict, Value } from "../../../value/value.ts";
import { BlockingSocket, SocketEnded } from "../../../wire/blocking-socket.ts";
import { BINARY_NAME } from "../../install/layout.ts";
import probe from "./probe.py.txt" with { type: "text" };

/** Salt itself is gone or stuck, so nothing can be said about the tree. It is no `Failure`, which a render would catch. */
export class SaltEnded extends Error {}

export interface SaltOnHost {
  readonly configDir: string;
  readonly program: string | undefined;
  readonly isLocal: boolean;
}

const ONEDIR = "/opt/saltstack/salt";
const LAST_WORDS_MAX = 2000;
const REAP_POLL_MS = 10;

/** After `install --salt-names`, the first of that name is saltbox. */
const findSalts = (program: string): string | undefined =>
  `${process.env.PATH ?? ""}:${ONEDIR}`
    .split(":")
    .map((folder) => findProgram(program, folder))
    .find((path) => path && basename(canonicalPath(path)) !== BINARY_NAME);

export class SaltCall implements Disposable {
  private readonly socket: BlockingSocket;
  private readonly pid: number;
  private readonly outputPath: string;
  private ending: SaltEnded | undefined;

  /** Its module and its output go into `folder`. */
  constructor({ configDir, program = "salt-call", isLocal }: SaltOnHost, folder: string) {
    const path = program.includes("/") ? program : findSalts(program);
    if (!path) throw new Failure(`There is no ${program} on the PATH. Name it with --salt-call.`);
    const modules = join(folder, "salt");
    const module = join(modules, "modules/saltbox_compare.py");
    mkdirSync(join(modules, "modules"), { recursive: true });
    writeFileSync(module, probe);
    // Salt may change to a user of its own before it loads modules.
    for (const each of [folder, modules, join(modules, "modules"), module]) chmodSync(each, 0o755);
    this.outputPath = join(folder, "output");
    const argv = [path, "-c", configDir, `--module-dirs=${modules}`, ...(isLocal ? ["--local"] : [])];
    // A render error quotes the rendered text, which may hold secrets.
    argv.push("--log-level=critical", "--log-file-level=quiet", "--no-return-event", "saltbox_compare.serve");
    const [ours, theirs] = addon().socketPair();
    const [nothing, output] = [openSync("/dev/null", "r"), openSync(this.outputPath, "wx", 0o600)];
    try {
      const fds = [nothing, output, output, theirs];
      this.pid = addon().spawn({ path, argv, env: variablesOf(process.env), fds, isolation: "session" });
    } catch (error) {
      closeSync(ours);
      throw new Failure(`Cannot run ${path}: ${messageOf(error)}`, { cause: error });
    } finally {
      for (const fd of [nothing, output, theirs]) closeSync(fd);
    }
    this.socket = new BlockingSocket(ours);
  }

  /** A function that raises is a `Failure`. */
  call(fun: string, positional: readonly Value[] = [], keywords: Dict = new Map()): Value {
    const answer = decodeDict(this.exchange(fun, encode([fun, [...positional], keywords])));
    if (answer.has("error")) throw new Failure(`Salt's ${fun} failed. ${str(answer.get("error") ?? null)}`);
    return answer.get("value") ?? null;
  }

  /** For callers whose errors pass through code that catches them. */
  throwIfEnded(): void {
    if (this.ending) throw this.ending;
  }

  [Symbol.dispose](): void {
    this.socket.close();
    const deadline = performance.now() + limits.commandStopMsMax;
    while (!addon().reap(this.pid)) {
      if (performance.now() > deadline) return void process.kill(-this.pid, "SIGKILL");
      Bun.sleepSync(REAP_POLL_MS);
    }
  }

  private exchange(fun: string, request: Uint8Array): Uint8Array {
    this.throwIfEnded();
    const deadline = performance.now() + limits.saltAnswerMsMax;
    try {
      this.socket.send({}, request, deadline);
      return this.socket.receive(deadline).body;
    } catch (error) {
      if (!(error instanceof SocketEnded)) throw error;
      const how = error.reason === "closed" ? "ended" : `took over ${limits.saltAnswerMsMax / 1000} s`;
      const said = readFileSync(this.outputPath, "utf8").trim().slice(-LAST_WORDS_MAX);
      this.ending = new SaltEnded(`salt-call ${how} before it answered ${fun}.${said && ` It said: ${said}`}`);
      throw this.ending;
    }
  }
}
