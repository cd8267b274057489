// Functions that run commands and scripts, and find programs.

import type { Context } from "../../declare/context.ts";
import { defineFunction, type FunctionDefinition } from "../../declare/function.ts";
import { defaultShell, runInJob } from "../../declare/steps.ts";
import type { Command, CommandResult } from "../../host/command.ts";
import { publicUrl } from "../../host/http.ts";
import { findProgram } from "../../host/program-path.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { dict, type Value } from "../../value/value.ts";
import { templateArgs, templateVariables } from "../file/arguments.ts";
import { type CommandArgs, commandArgs, commandLine, commandOf, judge, resultDict } from "./arguments.ts";

const templates = (): typeof import("./templates.ts") => require("./templates.ts");

const sharedArgs = {
  ...commandArgs,
  python_shell: arg
    .boolean("Whether a shell reads the command. By default one does, except for a call from a template.")
    .optional(),
};

const runArgs = {
  cmd: commandLine("The command. A list is a program and its arguments, and no shell reads it."),
  ...sharedArgs,
  raise_err: arg.boolean("Make a failed command an error.").default(false),
};

const MERGED_STDERR = { redirect_stderr: arg.boolean("Send stderr to stdout.").default(true) };

/** Callers may pass these by position. Salt's functions agree on the order this far. */
const POSITIONS = ["stdin", "runas", "group", "shell", "python_shell", "env"] as const;
const RUN_POSITIONS = ["cmd", "cwd", ...POSITIONS, "clean_env", "template", "rstrip", "umask"] as const;
const runPositionsLess = (...absent: string[]) => RUN_POSITIONS.filter((name) => !absent.includes(name));

/** The same table, with the named arguments first. */
const inOrder = <Table extends ArgTable>(names: readonly (keyof Table & string)[], table: Table): Table => ({
  ...Object.fromEntries(names.map((name) => [name, table[name]])),
  ...table,
});

/** A template's arguments often hold data from elsewhere, so there a shell must be asked for. */
function shellFor({ shell, python_shell }: ArgValues<typeof sharedArgs>, context: Context): string | undefined {
  const usesShell = python_shell ?? (Boolean(shell) || context.caller !== "template");
  return usesShell ? shell || defaultShell(context) : undefined;
}

const saltenvFor = ({ saltenv }: CommandArgs, { config }: Context): string => saltenv ?? config.saltenv ?? "base";

function runAsJob(command: Command, args: CommandArgs, context: Context): CommandResult {
  const result = judge(runInJob(command, context), args);
  // A status that a template asks about is an answer, not the outcome of the job.
  if (context.caller !== "template" && !args.ignore_retcode) context.job.retcode = result.retcode ?? 0;
  return result;
}

function defineRunner(
  doc: string,
  table: typeof runArgs,
  answer: (result: CommandResult) => Value,
): FunctionDefinition {
  const definition = defineFunction({
    doc,
    example: "'df -h /' cwd=/tmp timeout=30",
    args: table,
    run(args, context) {
      const given = commandOf(args.cmd, shellFor(args, context), args);
      const command = args.template
        ? templates().renderCommand(given, args, saltenvFor(args, context), context)
        : given;
      const result = runAsJob(command, args, context);
      if (args.raise_err && result.retcode && !args.ignore_retcode) {
        throw new Failure(`The command exited with ${result.retcode}.\n${result.stdout}`.trimEnd());
      }
      return answer(result);
    },
  });
  return { ...definition, call: acceptingAssignment(definition) };
}

/** The command line takes `x=1; echo $x` for the keyword `x`. With no other command given, that was the command. */
function acceptingAssignment({ args, call }: FunctionDefinition): FunctionDefinition["call"] {
  return (positional, keywords, context) => {
    const hasCommand = positional.length > 0 || keywords.has("cmd");
    const stray = hasCommand ? undefined : [...keywords].find(([key]) => !Object.hasOwn(args, str(key)));
    if (!stray || !/[\s;]/.test(str(stray[1]))) return call(positional, keywords, context);
    return call([stray.map(str).join("=")], new Map([...keywords].filter(([key]) => key !== stray[0])), context);
  };
}

export const run = defineRunner(
  "Run a command, and return its stdout and stderr as one text.",
  inOrder(RUN_POSITIONS, { ...runArgs, ...MERGED_STDERR }),
  ({ stdout }) => stdout,
);

export const shell = defineRunner(
  "Run a command in a shell, even from a template, and return its stdout and stderr as one text.",
  inOrder(runPositionsLess("python_shell"), {
    ...runArgs,
    ...MERGED_STDERR,
    python_shell: arg.boolean("Whether a shell reads the command.").default(true),
  }),
  ({ stdout }) => stdout,
);

export const run_all = defineRunner(
  "Run a command, and return its pid, retcode, stdout and stderr.",
  inOrder(RUN_POSITIONS, runArgs),
  resultDict,
);

export const run_stdout = defineRunner(
  "Run a command, and return its stdout.",
  inOrder(RUN_POSITIONS, runArgs),
  ({ stdout }) => stdout,
);

export const run_stderr = defineRunner(
  "Run a command, and return its stderr.",
  inOrder(RUN_POSITIONS, runArgs),
  ({ stderr }) => stderr,
);

export const retcode = defineRunner(
  "Run a command, and return its exit status.",
  inOrder(runPositionsLess("rstrip"), { ...runArgs, ...MERGED_STDERR }),
  (result) => result.retcode,
);

export const run_bg = defineRunner(
  "Start a command that outlives the job, and return its pid.",
  inOrder(runPositionsLess("stdin", "rstrip"), { ...runArgs, bg: arg.boolean("Do not wait for it.").default(true) }),
  ({ pid }) => dict({ pid }),
);

const scriptArgs = inOrder(["source", "args", "cwd", ...POSITIONS, "template", "umask"], {
  source: arg.string("The script: a salt://, http:// or https:// address, or a local path."),
  args: commandLine("Its arguments, as text or a list.").default(""),
  ...sharedArgs,
  ...templateArgs,
});

function runScript(args: ArgValues<typeof scriptArgs>, context: Context): CommandResult {
  const { findScript, loadScript } = templates();
  const source = findScript(args.source, saltenvFor(args, context), context);
  if (!source) throw new Failure(`The script ${publicUrl(args.source)} does not exist.`);
  const script = loadScript(source, args.template, templateVariables(args), context);
  return runAsJob({ ...commandOf(args.args, shellFor(args, context), args), script }, args, context);
}

export const script = defineFunction({
  doc: "Fetch a script and run it, and return its pid, retcode, stdout and stderr.",
  example: "salt://scripts/rotate.sh args='--keep 7'",
  args: scriptArgs,
  run: (args, context) => resultDict(runScript(args, context)),
});

export const script_retcode = defineFunction({
  doc: "Fetch a script, render it and run it, and return its exit status.",
  example: "salt://scripts/healthy.sh",
  args: { ...scriptArgs, template: scriptArgs.template.default("jinja") },
  run: (args, context) => runScript(args, context).retcode,
});

const defineInterpreter = (doc: string, answer: (result: CommandResult) => Value) =>
  defineFunction({
    doc,
    example: "perl 'print 6 * 7'",
    args: inOrder(["lang", "code", "cwd", "args"], {
      lang: arg.string("The interpreter."),
      code: arg.string("The program's text."),
      args: arg.strings("Its arguments.").default([]),
      ...commandArgs,
      template: arg.unsupported("The code is run as it is given."),
    }),
    run({ template: _refused, ...given }, context) {
      const args = { ...given, template: undefined };
      const script = { content: args.code, suffix: "", interpreter: args.lang };
      return answer(runAsJob({ ...commandOf(args.args, undefined, args), script }, args, context));
    },
  });

export const exec_code = defineInterpreter("Run a program's text, and return its stdout.", ({ stdout }) => stdout);

export const exec_code_all = defineInterpreter(
  "Run a program's text, and return its pid, retcode, stdout and stderr.",
  resultDict,
);

export const which = defineFunction({
  doc: "Return the path of a program, or None.",
  example: "git",
  args: { cmd: arg.string("The program.") },
  run: ({ cmd }) => findProgram(cmd) ?? null,
});

export const which_bin = defineFunction({
  doc: "Return the path of the first of several programs that exists, or None.",
  example: "'[dnf, yum]'",
  args: { cmds: arg.strings("The programs.") },
  run: ({ cmds }) => cmds.map((name) => findProgram(name)).find(Boolean) ?? null,
});

export const has_exec = defineFunction({
  doc: "Return whether a program exists.",
  example: "git",
  args: { cmd: arg.string("The program.") },
  run: ({ cmd }) => findProgram(cmd) !== undefined,
});
