// A minion's view of a scratch tree, for rendering and calling functions inside the test's own process.
import { minionConfig } from "../../src/config/minion.ts";
import type { Context } from "../../src/declare/context.ts";
import { callFunction } from "../../src/declare/function.ts";
import { renderHost } from "../../src/declare/render-host.ts";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { Logger } from "../../src/host/log.ts";
import { createContext } from "../../src/modules/context.ts";
import { localSite } from "../../src/modules/local-site.ts";
import { renderData, renderTemplate } from "../../src/render/pipeline.ts";
import { repr } from "../../src/value/repr.ts";
import { type Dict, dict, type Value } from "../../src/value/value.ts";
import { Scratch } from "../support/binary.ts";

/** The state tree is under `salt/`, and the pillar under `pillar/`. */
export class Tree extends Scratch {
  readonly logged: string[] = [];
  readonly context: Context;

  /** `settings` is YAML, in which `@ROOT@` stands for the scratch folder. */
  constructor(files: Readonly<Record<string, string | Uint8Array>> = {}, settings = "") {
    super(files);
    const usual = "id: web1\nfile_client: local\nroot_dir: @ROOT@\nconfig_dir: @ROOT@\n";
    const roots = "file_roots: {base: [@ROOT@/salt]}\npillar_roots: {base: [@ROOT@/pillar]}\n";
    const config = minionConfig(loadYaml((usual + roots + settings).replaceAll("@ROOT@", this.root), "minion") as Dict);
    this.context = createContext({
      config,
      grains: dict({ id: "web1" }),
      site: localSite(config),
      job: { jid: "1", isFollowed: false, retcode: 0, output() {}, stateFinished() {} },
      log: new Logger("info", "text", (_line, _level, message) => this.logged.push(message)),
    });
  }

  /** Renders `text` as if it were the SLS `app.web`. */
  sls(text: string, variables: Record<string, Value> = {}) {
    const source = { text, path: "app/web.sls", saltenv: "base", sls: "app.web" };
    return renderData(renderHost(this.context), source, { variables: dict(variables) });
  }

  /** The data of an SLS, as Python prints it. */
  data(text: string): string {
    return repr(this.sls(text).value);
  }

  template(text: string, variables: Record<string, Value> = {}, engine = "jinja"): string {
    const source = { text, path: "app/files/conf.j2", saltenv: "base" };
    return renderTemplate(renderHost(this.context), source, { engine, variables: dict(variables) });
  }

  /** How an expression prints. */
  print(expression: string): string {
    return this.template(`{{ ${expression} }}`, { root: this.root });
  }

  call(name: string, ...positional: Value[]): Value {
    return callFunction(this.context, name, positional);
  }
}

export function failureOf(action: () => unknown): string {
  try {
    action();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error("It did not fail.");
}
