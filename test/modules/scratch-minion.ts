// A masterless minion in a folder of its own, for calling functions and states in this process.
import { chmodSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { minionConfig } from "../../src/config/minion.ts";
import type { Context } from "../../src/declare/context.ts";
import { callFunction } from "../../src/declare/function.ts";
import { dumpJson, parseJson } from "../../src/formats/json.ts";
import { Logger } from "../../src/host/log.ts";
import { createContext } from "../../src/modules/context.ts";
import { localSite } from "../../src/modules/local-site.ts";
import type { Dict, Value } from "../../src/value/value.ts";
import { Scratch } from "../support/binary.ts";

export const toDict = (data: object): Dict => parseJson(JSON.stringify(data)) as Dict;
export const plain = (value: Value): unknown => JSON.parse(dumpJson(value));

export interface StateResult {
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Record<string, unknown>;
  readonly warnings?: string[];
}

/** The inode and the change time give away even a write that restored what was there. */
function snapshot(path: string): string[] {
  const stat = lstatSync(path, { bigint: true });
  const below = stat.isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => snapshot(join(path, name)))
    : [];
  return [[path, stat.ino, stat.mode, stat.uid, stat.gid, stat.size, stat.mtimeNs, stat.ctimeNs].join(" "), ...below];
}

export class ScratchMinion extends Scratch {
  readonly context: Context;
  /** What someone who follows the job has seen. */
  followed = "";

  constructor(options: object = {}) {
    super();
    for (const folder of ["etc", "salt", "work"]) mkdirSync(this.path(folder));
    const config = minionConfig(
      toDict({
        id: "web1",
        root_dir: this.path("var"),
        config_dir: this.path("etc"),
        file_client: "local",
        file_roots: { base: [this.path("salt")] },
        pillar_roots: { base: [this.path("pillar")] },
        ...options,
      }),
    );
    const output = (text: string) => {
      this.followed += text;
    };
    const job = { jid: "1".repeat(20), isFollowed: true, retcode: 0, output, stateFinished: () => undefined };
    this.context = createContext({ config, site: localSite(config), job, log: new Logger("quiet") });
  }

  override write(name: string, content: string | Uint8Array, mode = 0o644): string {
    const path = super.write(name, content);
    chmodSync(path, mode);
    return path;
  }

  call(name: string, positional: unknown[] = [], keywords: object = {}): unknown {
    return plain(callFunction(this.context, name, parseJson(JSON.stringify(positional)) as Value[], toDict(keywords)));
  }

  /** Of the folder `work`. */
  snapshot(): string[] {
    return snapshot(this.path("work"));
  }

  /** Runs one state through the engine. */
  state(name: string, args: object, test = false): StateResult {
    const results = this.call("state.single", [name], { ...args, test }) as Record<string, StateResult>;
    return Object.values(results)[0] as StateResult;
  }
}
