// One installation of pip: how to run it, and what it has installed.
import { basename, join } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { parseJson } from "../../formats/json.ts";
import { entryBehind } from "../../host/entry.ts";
import type { Environment } from "../../host/environment.ts";
import { isExecutable } from "../../host/program-path.ts";
import { type Answer, operand, query, type ToolOptions } from "../../host/query.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf } from "../../value/value.ts";
import { difference } from "../pkg/changes.ts";
import type { InstallArgs } from "./arguments.ts";
import { normalName } from "./requirement.ts";

export type PipSetting = Partial<InstallArgs>;

/** By normal name. */
export type Installed = ReadonlyMap<string, { readonly name: string; readonly version: string }>;

/** A question leaves nothing behind. */
const TRACELESS = { PYTHONDONTWRITEBYTECODE: "1", PIP_NO_CACHE_DIR: "1" };
const LIST = ["list", "--format=json"];

export class Pip {
  private readonly program: readonly string[];
  private readonly options: ToolOptions;

  constructor(
    private readonly setting: PipSetting,
    context: Context,
  ) {
    const { bin_env = "python3", user = context.runas, cwd } = setting;
    const isFolder = bin_env.includes("/") && entryBehind(bin_env)?.kind === "directory";
    const path = isFolder ? pythonIn(bin_env) : bin_env;
    this.program = /python|pypy/.test(basename(path)) ? [path, "-m", "pip"] : [path];
    const env = { ...environmentOf(setting, context), ...(isFolder ? { VIRTUAL_ENV: bin_env } : {}) };
    this.options = { runas: user, cwd, env };
  }

  /** What runs pip with these words, as a step or for `runTool`. */
  command(words: readonly string[]): Extract<Step, { op: "tool" }> {
    return { op: "tool", argv: [...this.program, ...words], ...this.options };
  }

  get listing(): Step {
    return this.command(this.listWords);
  }

  ask(words: readonly string[], timeoutMs?: number): string {
    const { retcode, stdout, stderr } = this.query(words, timeoutMs);
    if (retcode === 0) return stdout;
    if (/No module named pip$/.test(stderr)) throw new Missing(`${this.program[0]} has no pip. Install python3-pip.`);
    throw new Failure(`pip ${words[0]} exited with ${retcode}: ${stderr || stdout}`);
  }

  freeze(): string[] {
    return this.ask(["freeze", "--all"]).split("\n").filter(Boolean);
  }

  installed(): Installed {
    return parseInstalled(this.ask(this.listWords));
  }

  /** The newest version of each package that is out of date. An index is asked about each, which can take long. */
  upgrades(): Map<string, string> {
    const rows = rowsOf(this.ask([...LIST, "--outdated"], limits.systemChangeMsMax));
    return new Map(
      rows.map((row) => [String(row.get("name")), `${row.get("latest_version")} [${row.get("latest_filetype")}]`]),
    );
  }

  /** Newest first, or undefined if pip cannot say: before 21.2 it has no such command. */
  versionsOf(name: string): string[] | undefined {
    const { stdout } = this.query(["index", "versions", operand("a package", name)]);
    return /^Available versions: (.*)/m.exec(stdout)?.[1]?.split(", ");
  }

  private get listWords(): string[] {
    return this.setting.target ? [...LIST, `--path=${this.setting.target}`] : LIST;
  }

  private query(words: readonly string[], timeoutMs?: number): Answer {
    const env = { ...this.options.env, ...TRACELESS };
    return query([...this.program, ...words], { ...this.options, env, timeoutMs });
  }
}

function pythonIn(folder: string): string {
  const python = ["python", "bin/python", "bin/python3"].map((name) => join(folder, name)).find(isExecutable);
  if (python) return python;
  throw new Missing(`${folder} holds no Python, so it is not a virtual environment.`);
}

/** Where packages come from goes by the environment: addresses may hold passwords, and every command needs them. */
function environmentOf(setting: PipSetting, context: Context): Environment {
  const variables = Object.entries({
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    PIP_NO_INPUT: "1",
    PIP_INDEX_URL: setting.index_url,
    PIP_EXTRA_INDEX_URL: setting.extra_index_url?.join(" "),
    PIP_NO_INDEX: setting.no_index && "1",
    PIP_FIND_LINKS: setting.find_links?.map(withoutSpaces).join(" "),
    PIP_TRUSTED_HOST: setting.trusted_host?.join(" "),
    PIP_PRE: setting.pre_releases && "1",
    PIP_CERT: setting.cert,
    PIP_PROXY: setting.proxy ?? proxyOf(context),
    PIP_TIMEOUT: setting.timeout,
    PIP_LOG: setting.log,
  }).filter(([, value]) => value);
  const own = Array.from(setting.env_vars ?? [], ([key, value]) => [str(key), str(value)]);
  return Object.fromEntries([...own, ...variables.map(([key, value]) => [key, String(value)])]);
}

/** pip splits a variable at white space. */
const withoutSpaces = (link: string): string =>
  /\s/.test(link) ? (URL.parse(link) ?? Bun.pathToFileURL(link)).href : link;

function proxyOf({ config }: Context): string | undefined {
  const { proxy_host, proxy_port, proxy_username, proxy_password } = config;
  if (!proxy_host || !proxy_port) return undefined;
  const login = proxy_username ? `${[proxy_username, proxy_password ?? ""].map(encodeURIComponent).join(":")}@` : "";
  return `http://${login}${proxy_host}:${proxy_port}`;
}

/** Some versions of pip print notices around the one line of JSON. */
const rowsOf = (output: string): Dict[] =>
  (itemsOf(parseJson(/^\[.*\]$/m.exec(output)?.[0] ?? output)) ?? []).filter(isDict);

export const parseInstalled = (output: string): Installed =>
  new Map(
    rowsOf(output).map((row) => {
      const name = String(row.get("name"));
      return [normalName(name), { name, version: String(row.get("version")) }];
    }),
  );

const byName = (installed: Installed) =>
  new Map(Array.from(installed.values(), ({ name, version }) => [name, [version]]));

export const versionChanges = (before: Installed, after: Installed): Dict => difference(byName(before), byName(after));
