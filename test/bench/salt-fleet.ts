// Real Salt as a benchmark's peer: a master and its minions on loopback.
import { join, resolve } from "node:path";
import { bridgeSettings, SaltMaster, SaltMinion } from "../bridge/salt.ts";
import { Scratch } from "../support/binary.ts";

/** Without it, saltbox is measured with no peer. */
export const SALT_BIN = process.env.SALT_BIN && resolve(process.env.SALT_BIN);

/** Salt's packages come with bytecode. An install that lacks some, and may not write it, compiles it at every start. */
export function letPythonKeepBytecode() {
  delete process.env.PYTHONDONTWRITEBYTECODE;
  process.env.PYTHONPYCACHEPREFIX = join(import.meta.dir, "../../build/python-bytecode");
}

/** The `salt` command, with the output that `byHost` reads. With `--static` it would ping every minion first. */
export const saltCommand = ({ configDir }: SaltMaster, ...words: string[]) => [
  `${SALT_BIN}/salt`,
  ...["-c", configDir, "--out=json", "--out-indent=-1", ...words],
];

export class SaltFleet implements AsyncDisposable {
  private readonly owned = new AsyncDisposableStack();
  readonly scratch: Scratch;
  readonly master: SaltMaster;
  readonly minions: SaltMinion[];

  private constructor(ids: readonly string[], files) {
    const ports = bridgeSettings();
    this.scratch = this.owned.use(new Scratch(files));
    // Without an id, each command would work one out from the network's interfaces and the resolver.
    this.master = this.owned.use(new SaltMaster(this, ports, { id: "master" }).spawn());
    this.minions = ids.map((id) => this.owned.use(new SaltMinion(this, id, ports)));
  }

  /** Gives nothing without SALT_BIN. */
  static async start(ids: readonly string[], files = {}) {
    if (!SALT_BIN) return undefined;
    const fleet = new SaltFleet(ids, files);
    try {
      // The first leaves its bytecode for the others.
      for (const group of [fleet.minions.slice(0, 1), fleet.minions.slice(1)]) {
        if (group.length > 0) await fleet.master.reaches(group.map((minion) => minion.spawn().id));
      }
      return fleet;
    } catch (error) {
      await fleet[Symbol.asyncDispose]();
      throw error;
    }
  }

  argv(...words: string[]) {
    return saltCommand(this.master, ...words);
  }

  [Symbol.asyncDispose]() {
    return this.owned.disposeAsync();
  }
}
