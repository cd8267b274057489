// `saltbox call`: runs one function in this process.
import { type MinionConfig, minionKeys } from "../../config/minion.ts";
import type { Context, JobReporter } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { typeArgument } from "../../formats/arguments.ts";
import { parseCall } from "../../formats/call.ts";
import { siteFor } from "../../minion/site.ts";
import { createContext } from "../../modules/context.ts";
import { type Executed, execute } from "../../modules/execute.ts";
import { registryWithExtensions } from "../../modules/extensions/registry.ts";
import { arg } from "../../value/arg.ts";
import { jidAt } from "../../value/jid.ts";
import { str } from "../../value/repr.ts";
import { dict, isDict, type Value } from "../../value/value.ts";
import { defineCommand, type FlagValues, flag, UsageFailure } from "../flags.ts";
import { createPrinter, type Printer } from "../output/index.ts";
import { withStateFilter } from "../output/state-filter.ts";
import { returnFlag } from "../return-flag.ts";
import { loadConfig, openLog } from "../settings.ts";
import { configFlags, loggingFlags, outputFlags, pathArg, rootsArg } from "../shared-flags.ts";
import { printNotice, writeNotice } from "../stdio.ts";

const STATUS_UNKNOWN_FUNCTION = 255;

const NO_PYTHON = "saltbox loads no Python modules.";

const callFlags = {
  local: flag.switch("--local", "Use this host's file and pillar roots, and no master.").sets("file_client", "local"),
  fileRoot: flag.value("--file-root=DIR", rootsArg("The state tree, as the base environment.")).sets("file_roots"),
  pillarRoot: flag.value("--pillar-root=DIR", rootsArg("The pillar tree, likewise.")).sets("pillar_roots"),
  id: flag.value("--id=NAME", minionKeys.id).sets("id"),
  master: flag.value("--master=HOST", arg.string("The master's name or address.").optional()).sets("master"),
  timeout: flag
    .value("-t, --timeout=SECONDS", arg.number("How long to wait for the master.").optional())
    .sets("auth_timeout"),
  grains: flag.switch("-g, --grains", "Print the grains."),
  doc: flag.switch("-d, --doc, --documentation", "Print the documentation of functions whose names start as given."),
  follow: flag.switch("--follow", "Show command output and finished states on stderr as they happen."),
  noParse: flag.values("--no-parse=NAME,...", arg.string("Keyword arguments whose values stay text.")),
  retcodePassthrough: flag.switch("--retcode-passthrough", "Exit with the function's own return code, not just 1."),
  metadata: flag.switch("--metadata", "Print the jid, arguments and return code along with the return."),
  setMetadata: flag.value("--set-metadata=YAML", arg.string("Data of your own to attach to the job.").optional()),
  returner: returnFlag,
  noReturnEvent: flag.switch("--no-return-event", "Do not report the return to the master.").sets("no_return_event"),
  skipGrains: flag.switch("--skip-grains", "Run with no grains."),
  refreshGrainsCache: flag.switch("--refresh-grains-cache", "Collect the grains afresh, as every call does."),
  cachedir: flag.value("--cachedir=DIR", pathArg(minionKeys.cachedir.parts.doc)).sets("cachedir"),
  moduleDirs: flag.unsupported("-m, --module-dirs=DIR", NO_PYTHON),
  statesDir: flag.unsupported("--states-dir=DIR", NO_PYTHON),
  moduleExecutors: flag.unsupported("--module-executors=LIST", NO_PYTHON),
  executorOpts: flag.unsupported("--executor-opts=YAML", NO_PYTHON),
  proxyid: flag.unsupported("--proxyid=ID", "saltbox has no proxy minions."),
  argsStdin: flag.unsupported("--args-stdin", "Pass the arguments with xargs."),
  enableProfiling: flag.unsupported("--enable-profiling", "It is Python's profiler."),
  profilingPath: flag.unsupported("--profiling-path=DIR", "It is for Python's profiler."),
  ...outputFlags,
  ...configFlags,
  ...loggingFlags,
};

type CallFlags = FlagValues<typeof callFlags>;

export default defineCommand({
  summary: "Run one function on this host.",
  usage: "FUNCTION [ARGUMENT...] [NAME=VALUE...]",
  details:
    "Arguments are read as YAML. The exit status is 0 for success, 1 for a function or state that failed, " +
    "64 for a wrong command line and 255 for an unknown function.",
  flags: callFlags,
  examples: [
    ["--local grains.get os", "Print one grain. No daemon and no configuration are needed."],
    ["--local --file-root ./salt state.apply nginx test=True", "Show what ./salt/nginx.sls would change."],
    ["state.apply --follow", "Apply this host's states from the master, showing each as it finishes."],
    ["--doc cmd.run", "Describe the functions whose names start with cmd.run."],
  ],
  run(invocation) {
    const { flags, words, settings } = invocation;
    checkWords(flags, words);
    settings.set("__cli", "salt-call");
    const config = forThisUser(loadConfig("minion", minionKeys, invocation).config);
    const printer = createPrinter(withStateFilter(config, words));
    const context = createContext({
      config,
      grains: flags.skipGrains ? new Map() : undefined,
      registry: registryWithExtensions(config),
      site: siteFor(config),
      job: startJob(flags.follow),
      log: openLog(config, "warning"),
    });
    const [fun = "", ...args] = words;
    if (flags.doc) return printDocs(fun, context, printer);
    if (!flags.grains) return runFunction(fun, args, flags, context, printer);
    printer.print(dict({ local: context.grains }));
    return 0;
  },
});

function checkWords({ grains, doc }: CallFlags, words: readonly string[]): void {
  if (grains && words.length > 0) throw new UsageFailure(`--grains takes no function, but got '${words[0]}'.`);
  if (doc && words.length > 1) throw new UsageFailure("--doc takes one name at most.");
  if (!grains && !doc && words.length === 0) throw new UsageFailure("Name a function, such as test.ping.");
}

function forThisUser(config: MinionConfig): MinionConfig {
  const uid = process.geteuid?.();
  if (!uid || config.file_client !== "local") return config;
  const { withUserFolders }: typeof import("./user-folders.ts") = require("./user-folders.ts");
  return withUserFolders(config, uid);
}

function startJob(isFollowed: boolean): JobReporter {
  return {
    jid: jidAt(Date.now(), Math.floor(performance.now() * 1000) % 1000),
    isFollowed,
    retcode: 0,
    output(text) {
      if (isFollowed) writeNotice(text);
    },
    // A call keeps no journal: its operator sees it die.
    stateFinished() {},
  };
}

function docsStartingWith(prefix: string, context: Context): [Value, Value][] {
  const docs = callFunction(context, "sys.doc", [`${prefix}*`]);
  return isDict(docs) ? [...docs] : [];
}

function printDocs(prefix: string, context: Context, printer: Printer): number {
  const docs = docsStartingWith(prefix, context);
  if (docs.length === 0) printNotice(`No function's name starts with '${prefix}'.`);
  printer.printText(docs.map(([name, doc]) => `${str(name)}:\n${str(doc)}\n`).join("\n"));
  return 0;
}

function runFunction(
  fun: string,
  args: string[],
  flags: CallFlags,
  context: Context,
  printer: Printer,
): number | Promise<number> {
  const call = { fun, ...parseCall(fun, args, flags.noParse) };
  const metadata = flags.setMetadata === undefined ? undefined : typeArgument(flags.setMetadata);
  const executed = execute(call, context);
  if (executed.ending === "unknown") return reportUnknown(fun, str(executed.value), context, printer);
  const status = printReturn(fun, args, metadata, executed, flags, context, printer);
  if (context.site.master && !context.config.no_return_event) {
    const { recordCall }: typeof import("../../minion/record-call.ts") = require("../../minion/record-call.ts");
    recordCall(context.site.master, call, metadata, executed, context);
  }
  const names = [...(flags.returner ?? []), ...context.config.return];
  if (names.length === 0) return status;
  const { returnCall }: typeof import("../../minion/return-call.ts") = require("../../minion/return-call.ts");
  return returnCall(names, call, metadata, executed, context).then(() => status);
}

function printReturn(
  fun: string,
  args: string[],
  metadata: Value | undefined,
  { value, retcode, ending, outputter }: Executed,
  flags: CallFlags,
  context: Context,
  printer: Printer,
): number {
  if (ending === "error") {
    printNotice(str(value).replace(/^ERROR/, () => `Error running '${fun}'`));
    return 1;
  }
  if (flags.metadata) {
    const { config, job } = context;
    const record = {
      jid: job.jid,
      return: value,
      retcode,
      out: outputter,
      id: config.id,
      fun,
      fun_args: args,
      metadata,
    };
    printer.print(dict({ local: dict(record) }), { outputter: "nested", retcode });
  } else {
    printer.print(dict({ local: value }), { outputter: outputter ?? "nested", retcode });
  }
  return flags.retcodePassthrough ? retcode : Number(retcode !== 0);
}

/** As in Salt, the start of a name, such as `grains`, gets the documentation of the functions that it could mean. */
function reportUnknown(fun: string, message: string, context: Context, printer: Printer): number {
  if (fun === "" || !context.registry.functionNames().some((name) => name.startsWith(fun))) {
    printNotice(message);
    return STATUS_UNKNOWN_FUNCTION;
  }
  printer.print(dict({ local: new Map(docsStartingWith(fun, context)).set(fun, message) }));
  return 1;
}
