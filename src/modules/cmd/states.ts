// States that run a command or a script. They act on every run, unless a condition or a requisite holds them back.

import { defineState, type Outcome, type Plan, type StateContext, unchanged } from "../../declare/state.ts";
import { defaultShell, type StepResult } from "../../declare/steps.ts";
import type { Command } from "../../host/command.ts";
import { publicUrl } from "../../host/http.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { templateArgs, templateVariables } from "../file/arguments.ts";
import { commandArgs, commandLine, commandOf, judge, missingScriptDict, resultDict } from "./arguments.ts";

const templates = (): typeof import("./templates.ts") => require("./templates.ts");

function toStateful(value: Value): { isOn: boolean; testName?: string | undefined } {
  const testName = (itemsOf(value) ?? [value]).find(isDict)?.get("test_name");
  return { isOn: isTruthy(value), testName: testName ? str(testName) : undefined };
}

const sharedArgs = {
  ...commandArgs,
  stateful: arg
    .custom(
      "The command prints whether it changed anything. With `- test_name: COMMAND`, a dry run runs that one instead.",
      "True, False or a list that holds test_name",
      toStateful,
    )
    .default(false),
  ignore_timeout: arg.boolean("Count a command that reaches its timeout as a success.").default(false),
  root: arg.unsupported("Put chroot in the command."),
};

type SharedArgs = ArgValues<typeof sharedArgs> & { readonly name: string };

interface Commands {
  readonly real: Command;
  /** What `test_name` stands for. */
  readonly trial: Command | undefined;
}

function planCommand(args: SharedArgs, { real, trial }: Commands, changes: Dict): Plan {
  const applied = (results: readonly StepResult[]) => outcomeOf(args, results);
  return {
    kind: "change",
    steps: [{ op: "run", command: real }],
    predicted: { result: null, comment: `Command "${args.name}" would be run`, changes },
    applied,
    rehearsal: trial && { steps: [{ op: "run", command: trial }], applied: (results) => asPending(applied(results)) },
  };
}

const asPending = (outcome: Outcome): Outcome =>
  outcome.result && outcome.changes.size > 0 ? { ...outcome, result: null } : outcome;

function outcomeOf(args: SharedArgs, [step]: readonly StepResult[]): Outcome {
  if (!step?.ran) throw new Error("A run step gave no result.");
  const judged = judge(step.ran, args);
  const ran = judged.timedOut && args.ignore_timeout ? { ...judged, retcode: 0 } : judged;
  if (args.stateful.isOn && !ran.timedOut) {
    const { statefulOutcome }: typeof import("./stateful.ts") = require("./stateful.ts");
    return statefulOutcome(ran);
  }
  const ending = ran.timedOut ? `was stopped after ${args.timeout} seconds` : "run";
  return { result: !ran.retcode, comment: `Command "${args.name}" ${ending}`, changes: resultDict(ran) };
}

const shellFor = (args: SharedArgs, context: StateContext): string => args.shell || defaultShell(context);

const runArgs = { name: arg.string("The command, which a shell reads."), ...sharedArgs };

function observeRun(args: ArgValues<typeof runArgs>, context: StateContext): Commands {
  const commandFor = (line: string) => {
    const command = commandOf(line, shellFor(args, context), args);
    return args.template ? templates().renderCommand(command, args, args.saltenv ?? context.saltenv, context) : command;
  };
  const { testName } = args.stateful;
  return { real: commandFor(args.name), trial: testName === undefined ? undefined : commandFor(testName) };
}

const planRun = (args: ArgValues<typeof runArgs>, commands: Commands): Plan =>
  planCommand(args, commands, args.stateful.isOn ? dict() : dict({ cmd: args.name }));

const scriptArgs = {
  name: arg.string("The script's address, or any label if `source` is given. Words after the first are arguments."),
  source: arg.string("The script: a salt://, http:// or https:// address, or a local path.").optional(),
  args: commandLine("Its arguments, as text or a list.").optional(),
  ...sharedArgs,
  ...templateArgs,
};

/** Gives the script's address if there is no such script. */
function observeScript(args: ArgValues<typeof scriptArgs>, context: StateContext): Commands | string {
  const { findScript, loadScript } = templates();
  const commandFor = (name: string): Command | string => {
    const [, firstWord = name, furtherWords = ""] = /^(\S+)\s+(.*)$/s.exec(name) ?? [];
    const url = args.source ?? firstWord;
    const source = findScript(url, args.saltenv ?? context.saltenv, context);
    if (!source) return url;
    const script = loadScript(source, args.template, templateVariables(args), context);
    return { ...commandOf(args.args || furtherWords, shellFor(args, context), args), script };
  };
  const real = commandFor(args.name);
  const trial = args.stateful.testName === undefined ? undefined : commandFor(args.stateful.testName);
  if (typeof real === "string") return real;
  return typeof trial === "string" ? trial : { real, trial };
}

function planScript(args: ArgValues<typeof scriptArgs>, found: Commands | string): Plan {
  if (typeof found !== "string") return planCommand(args, found, dict());
  const comment = `The script ${publicUrl(found)} does not exist.`;
  // An earlier state may yet provide it, so a dry run does not fail.
  return {
    kind: "change",
    steps: [],
    predicted: { result: null, comment, changes: dict() },
    applied: () => ({ result: false, comment, changes: missingScriptDict() }),
  };
}

export const run = defineState({
  doc: "Run a command. Its exit status decides the result.",
  args: runArgs,
  reacts: true,
  observe: observeRun,
  plan: planRun,
});

export const wait = defineState({
  doc: "Run a command, but only when a watched state has changed.",
  args: runArgs,
  reacts: true,
  observe: (args, context) => (context.triggered ? observeRun(args, context) : undefined),
  plan: (args, found) => (found === undefined ? unchanged("") : planRun(args, found)),
});

export const watch = wait;

export const script = defineState({
  doc: "Fetch a script and run it. Its exit status decides the result.",
  args: scriptArgs,
  reacts: true,
  observe: observeScript,
  plan: planScript,
});

export const wait_script = defineState({
  doc: "Fetch a script and run it, but only when a watched state has changed.",
  args: scriptArgs,
  reacts: true,
  observe: (args, context) => (context.triggered ? observeScript(args, context) : undefined),
  plan: (args, found) => (found === undefined ? unchanged("") : planScript(args, found)),
});
