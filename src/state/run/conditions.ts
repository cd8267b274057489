// `onlyif`, `unless` and `creates`, which hold a state back, and `check_cmd`, which judges it afterwards.
import { existsSync } from "node:fs";
import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { lookupPath } from "../../value/path.ts";
import { repr, str } from "../../value/repr.ts";
import { type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { CONDITIONS } from "../keywords.ts";
import type { Report } from "./result.ts";
import { innerJob } from "./scope.ts";
import { fillSlots } from "./slots.ts";

/** A condition's command borrows these from the state's own arguments, unless `cmd_opts_exclude` names them. */
const BORROWED = ["cwd", "runas", "env", "prepend_path", "timeout", "success_retcodes", "shell"];

const paths = arg.strings("Paths that the state creates.").optional();

const listOf = (value: Value | undefined): readonly Value[] =>
  itemsOf(value) ?? (value === undefined || value === null ? [] : [value]);

/** A command that could not be started. As in Salt, its state is skipped rather than failed. */
class Unstarted extends Failure {}

export class Conditions {
  constructor(
    /** All of the state's arguments, and those of them that are the engine's. */
    private readonly args: Dict,
    private readonly globalArguments: Dict,
    private readonly context: Context,
    private readonly warn: (message: string) => void,
  ) {}

  /** Why the state must not run, or undefined if it may. As in Salt, all three kinds are checked. */
  objection(): string | undefined {
    const reasons = CONDITIONS.flatMap((kind) => (this.globalArguments.has(kind) && this.objectionOf(kind)) || []);
    return reasons.length > 0 ? `Not run, because ${reasons.join(", and ")}.` : undefined;
  }

  private objectionOf(kind: (typeof CONDITIONS)[number]): string | undefined {
    const given = this.globalArguments.get(kind);
    if (kind === "creates") {
      const created = paths.read(kind, given) ?? [];
      if (created.length === 0 || !created.every((path) => existsSync(path))) return undefined;
      return `${created.join(", ")} ${created.length === 1 ? "exists" : "exist"}`;
    }
    const entries = listOf(given);
    try {
      const verdict = this.allHold(kind, entries);
      if (kind === "onlyif") return verdict === false ? "the onlyif condition is false" : undefined;
      return verdict === true && entries.length > 0 ? "the unless condition is true" : undefined;
    } catch (error) {
      if (!(error instanceof Unstarted)) throw error;
      this.warn(error.message);
      return `the ${kind} command could not be started`;
    }
  }

  /** Undefined if an entry is neither a command nor a call. Salt then runs the state. */
  private allHold(kind: string, entries: readonly Value[]): boolean | undefined {
    for (const entry of entries) {
      if (typeof entry !== "string" && !(isDict(entry) && entry.has("fun"))) {
        const shown = isDict(entry) ? "a mapping without 'fun'" : repr(entry);
        this.warn(`'${kind}' has no effect: ${shown} is neither a command nor a function call. Does it need quotes?`);
        return undefined;
      }
      if (!(isDict(entry) ? this.callHolds(entry) : this.commandHolds(entry))) return false;
    }
    return true;
  }

  private commandHolds(command: string): boolean {
    const excluded = listOf(this.args.get("cmd_opts_exclude"));
    const borrowed = [...this.args].filter(([key]) => BORROWED.includes(str(key)) && !excluded.includes(key));
    try {
      return commandSucceeds(command, new Map(borrowed), this.context);
    } catch (error) {
      if (!(error instanceof Failure) || error.cause instanceof ArgumentFailure) throw error;
      throw new Unstarted(error.message);
    }
  }

  private callHolds(entry: Dict): boolean {
    const context = { ...this.context, job: innerJob(this.context.job) };
    const keywords = fillSlots(entry, context, this.warn);
    const [fun = null, positional, path = null] = ["fun", "args", "get_return"].map((key) => {
      const value = keywords.get(key);
      keywords.delete(key);
      return value;
    });
    const returned = callFunction(context, str(fun), listOf(positional), keywords);
    return context.job.retcode === 0 && isTruthy(path === null ? returned : lookupPath(returned, str(path)));
  }
}

function commandSucceeds(cmd: string, options: Dict, context: Context): boolean {
  const keywords = new Map([...options, ...dict({ cmd, python_shell: true, ignore_retcode: true })]);
  return callFunction(context, "cmd.retcode", [], keywords) === 0;
}

/** The commands overrule the state's own result, either way. */
export function judgedByCommands(report: Report, commands: readonly string[], context: Context): Report {
  if (commands.length === 0) return report;
  const result = commands.every((command) => commandSucceeds(command, new Map(), context));
  const verdict = result ? "check_cmd succeeded." : "check_cmd failed.";
  return { ...report, result, comment: report.comment ? `${verdict}\n${report.comment}` : verdict };
}
