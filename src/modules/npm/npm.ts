// Runs npm, for one project or for the global packages, and judges what is installed.

import { resolve } from "node:path";
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { parseJson } from "../../formats/json.ts";
import type { Environment } from "../../host/environment.ts";
import { addressOperand, query, runTool, type ToolOptions } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";

export interface NpmSetting {
  readonly dir?: string | undefined;
  readonly runas?: string | undefined;
  readonly registry?: string | undefined;
  readonly env?: Environment | undefined;
}

/** None of these changes what is installed, and each would be one more request. */
const NO_EXTRAS = { npm_config_audit: "false", npm_config_fund: "false", npm_config_update_notifier: "false" };

const NAMED = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@(.*))?$/;
const RANGE = /^\s*([<>=~^*]|v?\d|x$)/;
const TARBALL = /^(?:file:)?([^:]*\.(?:tgz|tar\.gz))$/;

export const fieldOf = (value: Value | undefined, key: string): Value | undefined =>
  isDict(value) ? value.get(key) : undefined;

/** Install scripts, and some versions of npm, print other lines before the report. */
const reportIn = (output: string): Value =>
  parseJson(/^\{(\}|\n(?: .*\n)*\})$(?![\s\S]*^\{$)/m.exec(output)?.[0] ?? "{}");

export class Npm {
  private readonly options: ToolOptions;

  constructor(
    private readonly setting: NpmSetting,
    context: Context,
  ) {
    const { dir, runas = context.runas, registry, env } = setting;
    // A registry's address may hold a password, so it is no argument.
    this.options = {
      cwd: dir,
      runas,
      env: { ...NO_EXTRAS, ...env, ...(registry ? { npm_config_registry: registry } : {}) },
    };
  }

  step(words: readonly string[], packages: readonly string[] = []): Extract<Step, { op: "tool" }> {
    const scope = this.setting.dir ? [] : ["--global"];
    const argv = ["npm", ...words, "--json", ...scope, ...packages.map(packageOperand)];
    return { op: "tool", argv, ...this.options };
  }

  run(words: readonly string[], packages?: readonly string[]): Value {
    const step = this.step(words, packages);
    return reportIn(runTool(step.argv, step).stdout);
  }

  /** npm lists a tree with missing or surplus packages too, though its status then says that it failed. */
  list(words: readonly string[], packages?: readonly string[]): Dict {
    const { retcode, stdout, stderr } = query(this.step(["list", ...words], packages).argv, this.options);
    const report = reportIn(stdout);
    const dependencies = fieldOf(report, "dependencies");
    if (isDict(dependencies)) return dependencies;
    // The global folder does not exist until something is installed in it.
    if (retcode === 0 || stderr === "" || fieldOf(fieldOf(report, "error"), "code") === "ENOENT") return new Map();
    throw new Failure(`npm list exited with ${retcode}: ${stderr}`);
  }

  /** Whether the packages that `list` gave include what `spec` asks for. */
  isMet(spec: string, installed: Dict): boolean {
    const [, name, wanted = ""] = NAMED.exec(this.inTarball(spec) ?? spec) ?? [];
    if (name === undefined || /[:/]/.test(wanted)) {
      const source = name === undefined ? spec : wanted;
      const fits = (resolved: string) => resolved === source || resolved.startsWith(`${source}#`);
      return [...installed.values()].some((entry) => fits(String(fieldOf(entry, "resolved"))));
    }
    const version = fieldOf(installed.get(name), "version");
    if (typeof version !== "string") return false;
    if (wanted === "") return true;
    return RANGE.test(wanted) ? Bun.semver.satisfies(version, wanted) : this.taggedVersion(spec) === version;
  }

  /** The `name@version` of a local archive. */
  private inTarball(spec: string): string | undefined {
    const path = TARBALL.exec(spec)?.[1];
    if (!path) return undefined;
    const { retcode, stdout } = query(["tar", "-xzOf", resolve(this.setting.dir ?? "/", path), "package/package.json"]);
    const manifest = retcode === 0 ? parseJson(stdout) : undefined;
    return manifest ? `${fieldOf(manifest, "name")}@${fieldOf(manifest, "version")}` : undefined;
  }

  private taggedVersion(spec: string): Value | undefined {
    const answer = parseJson(
      runTool(["npm", "view", "--json", "--prefer-online", spec, "version"], this.options).stdout || "null",
    );
    return itemsOf(answer)?.at(-1) ?? answer;
  }
}

export const packageOperand = (text: string): string =>
  addressOperand("a package", text, "Put the login in .npmrc or ~/.netrc.");
