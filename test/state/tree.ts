// A state tree in a scratch folder, with ways to call functions on it in this process or in a new one.
import { minionConfig } from "../../src/config/minion.ts";
import { type JobReporter, silentJob } from "../../src/declare/context.ts";
import { parseArguments } from "../../src/formats/arguments.ts";
import { dumpJson } from "../../src/formats/json.ts";
import { Logger } from "../../src/host/log.ts";
import { createContext } from "../../src/modules/context.ts";
import { execute } from "../../src/modules/execute.ts";
import { localSite } from "../../src/modules/local-site.ts";
import { dict } from "../../src/value/value.ts";
import { Scratch, saltbox } from "../support/binary.ts";

export interface StateResult {
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Record<string, unknown>;
  readonly warnings?: string[];
  readonly __id__: string;
}

/** In the files, `@ROOT@` stands for the folder. */
export class Tree extends Scratch {
  readonly config;

  constructor(files: Readonly<Record<string, string>>) {
    super({ "pillar/top.sls": "" });
    for (const [name, text] of Object.entries(files)) this.write(name, text.replaceAll("@ROOT@", this.root));
    const roots = (folder: string) => dict({ base: [this.path(folder)] });
    const options = dict({
      id: "web1",
      root_dir: this.path("var"),
      file_client: "local",
      file_roots: roots("salt"),
      pillar_roots: roots("pillar"),
    });
    this.write("etc/minion", dumpJson(options));
    this.config = minionConfig(options.set("config_dir", this.path("etc")));
  }

  context(job: JobReporter = silentJob("20300101000000000000")) {
    const { config } = this;
    return createContext({ config, grains: new Map(), site: localSite(config), job, log: new Logger("quiet") });
  }

  call([fun = "", ...words]: readonly string[], context = this.context()) {
    const { value, retcode } = execute({ fun, ...parseArguments(words) }, context);
    return { value: JSON.parse(dumpJson(value)), retcode };
  }

  /** The results of `state.apply site` by ID, in run order. */
  apply(...words: string[]): Record<string, StateResult> {
    const { value } = this.call(["state.apply", "site", ...words]);
    if (typeof value === "string" || Array.isArray(value)) throw new Error(String(value));
    return Object.fromEntries(Object.values<StateResult>(value).map((result) => [result.__id__, result]));
  }

  /** The command line of `saltbox call` on this tree. */
  command(...words: string[]): string[] {
    return [...saltbox, "call", "-c", this.path("etc"), "--out=json", ...words];
  }
}

export async function until(isMet: () => boolean): Promise<void> {
  while (!isMet()) await Bun.sleep(10);
}
