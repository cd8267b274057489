// Ruby's gems.

import { basename } from "node:path";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { change, defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { addressOperand, operand, query, runTool } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { textOrOff } from "../file/arguments.ts";

const ruby = arg.unsupported("rvm and rbenv are not driven. Name that Ruby's gem with gem_bin.");
const runas = textOrOff("The user to run gem as.");
const gem_bin = textOrOff("The gem program to run.");
const toolArgs = { ruby, runas, gem_bin };
const gems = arg.strings("The gems' names, as a list or with spaces between.");
const address = arg.string("The address of a gem server.");

const installArgs = {
  version: textOrOff("A version, or requirements such as `~> 2.1` or `>= 1, < 3`."),
  rdoc: arg.boolean("Generate RDoc documentation.").default(false),
  ri: arg.boolean("Generate ri documentation.").default(false),
  pre_releases: arg.boolean("Allow versions that are not yet released.").default(false),
  proxy: textOrOff("The proxy's address."),
  source: textOrOff("A further gem server to look in."),
};

interface Setting {
  readonly gem_bin?: string | undefined;
  readonly runas?: string | undefined;
  readonly user?: string | undefined;
  readonly proxy?: string | undefined;
}

function gem({ gem_bin = "gem", runas, user, proxy }: Setting, context: Context, words: readonly string[]) {
  // A proxy's address may hold a password, so it is no argument.
  const env = proxy ? { http_proxy: proxy, https_proxy: proxy } : {};
  return { op: "tool", argv: [gem_bin, ...words], runas: runas ?? user ?? context.runas, env } satisfies Step;
}

function run(setting: Setting, context: Context, words: readonly string[]): string {
  const step = gem(setting, context, words);
  return runTool(step.argv, step).stdout;
}

const operands = (names: readonly string[]): string[] =>
  names.flatMap((text) => operand("a gem", text).split(" ").filter(Boolean)).map((name) => operand("a gem", name));

const sourceOperand = (url: string): string => addressOperand("a source", url, "Manage .gemrc as a file instead.");

function installWords(names: readonly string[], args: ArgValues<typeof installArgs>): string[] {
  const documents = [args.rdoc && "rdoc", args.ri && "ri"].filter(Boolean).join();
  const options = [
    documents ? `--document=${documents}` : "--no-document",
    args.version && `--version=${args.version}`,
    args.pre_releases && "--prerelease",
    args.source && `--source=${sourceOperand(args.source)}`,
  ];
  return ["install", ...operands(names), ...options.filter((option) => typeof option === "string")];
}

const uninstallWords = (names: readonly string[]): string[] => [
  "uninstall",
  ...operands(names),
  "--all",
  "--executables",
];
const sourceWords = (action: "add" | "remove", url: string): string[] => ["sources", `--${action}`, sourceOperand(url)];

function versionsOf(setting: Setting, context: Context): Map<string, string[]> {
  const rows = run(setting, context, ["list", "--local"]).matchAll(/^(\S+) \((.+)\)$/gm);
  return new Map(Array.from(rows, ([, name = "", versions = ""]) => [name, versions.split(", ")]));
}

const sourcesOf = (setting: Setting, context: Context): string[] =>
  run(setting, context, ["sources"]).match(/^\w+:\/\/.*/gm) ?? [];

const functions = {
  install: defineFunction({
    doc: "Install gems, and return gem's output.",
    example: "bundler version=2.5.6",
    args: { gems, ruby, gem_bin, runas, ...installArgs },
    run: (args, context) => run(args, context, installWords(args.gems, args)),
  }),
  uninstall: defineFunction({
    doc: "Remove every version of some gems, and return gem's output.",
    args: { gems, ...toolArgs },
    run: (args, context) => run(args, context, uninstallWords(args.gems)),
  }),
  update: defineFunction({
    doc: "Install the newest version of some gems, and return gem's output.",
    args: { gems, ...toolArgs },
    run: (args, context) => run(args, context, ["update", ...operands(args.gems)]),
  }),
  update_system: defineFunction({
    doc: "Update RubyGems itself, and return its output.",
    args: { version: textOrOff("The version; by default, the newest."), ...toolArgs },
    run: (args, context) => run(args, context, ["update", "--system", ...operands(args.version ? [args.version] : [])]),
  }),
  version: defineFunction({
    doc: "Return the version of RubyGems.",
    args: toolArgs,
    run: (args, context) => run(args, context, ["--version"]),
  }),
  list: defineFunction({
    doc: "Return the installed versions of each gem.",
    args: { prefix: arg.string("Only names that start with this.").default(""), ...toolArgs },
    run: (args, context) => new Map([...versionsOf(args, context)].filter(([name]) => name.startsWith(args.prefix))),
  }),
  list_upgrades: defineFunction({
    doc: "Return the newest version of each gem that is out of date.",
    args: toolArgs,
    run(args, context) {
      const rows = run(args, context, ["outdated"]).matchAll(/^(\S+) \(\S+ < (\S+)\)/gm);
      return new Map(Array.from(rows, ([, name = "", version = ""]) => [name, version]));
    },
  }),
  sources_list: defineFunction({ doc: "Return the gem servers that are in use.", args: toolArgs, run: sourcesOf }),
  sources_add: defineFunction({
    doc: "Add a gem server, and return gem's output.",
    args: { source_uri: address, ...toolArgs },
    run: (args, context) => run(args, context, sourceWords("add", args.source_uri)),
  }),
  sources_remove: defineFunction({
    doc: "Stop using a gem server, and return gem's output.",
    args: { source_uri: address, ...toolArgs },
    run: (args, context) => run(args, context, sourceWords("remove", args.source_uri)),
  }),
};

const installed = defineState({
  doc: "Keep a gem installed.",
  args: { name: arg.string("The gem's name, or the path of a .gem file."), ruby, gem_bin, user: runas, ...installArgs },
  observe(args, context) {
    const install = gem(args, context, installWords([args.name], args));
    const [, name = args.name, version = args.version] = /^(.+?)-(\d[^-]*)(-.+)?\.gem$/.exec(basename(args.name)) ?? [];
    // gem judges the requirements itself, and takes the name as a regular expression.
    const question = gem(args, context, [
      "list",
      "--installed",
      `^${RegExp.escape(name)}$`,
      `--version=${version ?? ">= 0.a"}`,
    ]);
    const { stdout, stderr } = query(question.argv, question);
    if (!/^(true|false)$/m.test(stdout))
      throw new Failure(`gem cannot tell whether ${name} is installed: ${stderr || stdout}`);
    return /^true$/m.test(stdout) ? undefined : install;
  },
  plan({ name }, install) {
    if (!install) return unchanged(`The gem ${name} is installed`);
    return change([install], new Map([[name, "Installed"]]), {
      pending: `The gem ${name} would be installed`,
      done: `Installed the gem ${name}`,
    });
  },
});

const removed = defineState({
  doc: "Keep a gem uninstalled. A version that is part of Ruby itself cannot be removed, and stays.",
  args: { name: arg.string("The gem's name."), ruby, user: runas, gem_bin },
  observe(args, context) {
    const isRemovable = versionsOf(args, context)
      .get(args.name)
      ?.some((version) => !version.startsWith("default"));
    return isRemovable ? gem(args, context, uninstallWords([args.name])) : undefined;
  },
  plan({ name }, uninstall) {
    if (!uninstall) return unchanged(`The gem ${name} is not installed`);
    return change([uninstall], new Map([[name, "Removed"]]), {
      pending: `The gem ${name} would be removed`,
      done: `Removed the gem ${name}`,
    });
  },
});

const sourceState = (action: "add" | "remove") =>
  defineState({
    doc: `Keep a gem server ${action === "add" ? "among" : "out of"} those in use.`,
    args: { name: address, ruby, user: runas },
    observe(args, context) {
      const listed = sourcesOf(args, context).find((url) => url.replace(/\/$/, "") === args.name.replace(/\/$/, ""));
      const isSettled = (listed !== undefined) === (action === "add");
      return isSettled ? undefined : gem(args, context, sourceWords(action, listed ?? args.name));
    },
    plan({ name }, step) {
      const shown = redactCredentials(name);
      const goal = action === "add" ? "in use" : "out of use";
      if (!step) return unchanged(`${shown} is ${goal}`);
      return change([step], new Map([[shown, action === "add" ? "Installed" : "Removed"]]), {
        pending: `${shown} would be ${goal}`,
        done: `${shown} is now ${goal}`,
      });
    },
  });

export default {
  functions,
  states: { installed, removed, sources_add: sourceState("add"), sources_remove: sourceState("remove") },
} satisfies Module;
