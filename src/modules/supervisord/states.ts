// States that keep supervisord's programs running or stopped.

import { done, reportAfter } from "../../declare/report-after.ts";
import { blocked, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { dict } from "../../value/value.ts";
import { type Control, controlArgs, groupOf, processesOf, programName, supervisorctl } from "./control.ts";

const programArgs = { name: arg.string("The program, or a group as `GROUP:` or `GROUP:*`."), ...controlArgs };

/** What only says that the goal was reached in the meantime, as when a program starts by itself on being added. */
const HARMLESS_ERROR = /already started|not running|already active/;

interface Program {
  readonly name: string;
  /** Of each of its processes. Empty if supervisord does not have it. */
  readonly areUp: readonly boolean[];
}

function observeProgram(args: Control & { name: string }): Program {
  const name = programName(args.name);
  const isMember = (process: string) => (name.endsWith(":") ? `${process}:`.startsWith(name) : process === name);
  const members = [...processesOf(args)].filter(([process]) => isMember(process));
  return { name, areUp: members.map(([, { state }]) => state === "RUNNING" || state === "STARTING") };
}

const call = (fun: string, { user, conf_file, bin_env }: Control, name?: string): Step => ({
  op: "call",
  name: `supervisord.${fun}`,
  keywords: dict({ name, user, conf_file, bin_env }),
});

/** `summary` is worded as in Salt's changes. As there, a dry run reports none. */
const planSteps = (name: string, steps: Step[], summary: string): Plan =>
  reportAfter(steps, `Pending: ${summary}`, (results) => {
    const lines = results.flatMap(({ returned = "" }) => str(returned).split("\n"));
    const errors = lines.filter((line) => line.includes("ERROR") && !HARMLESS_ERROR.test(line));
    if (errors.length > 0) return { result: false, comment: errors.join("\n"), changes: dict() };
    return done(summary, new Map([[name, summary]]));
  });

const runningArgs = {
  ...programArgs,
  restart: arg.boolean("Restart it on every run; or, with False, not even for a watch.").optional(),
  update: arg.boolean("Apply the configuration files first, for all programs.").default(false),
};

function planRunning(args: ArgValues<typeof runningArgs>, found: Program & { news: string; triggered: boolean }): Plan {
  const { name, areUp, news, triggered } = found;
  if (news.startsWith("ERROR")) return refuse(`supervisord cannot read its configuration. ${news}`);
  const differences = new Map(Array.from(news.matchAll(/^(\S+): (\w+)$/gm), ([, group, how]) => [group, how]));
  const own = differences.get(groupOf(name));
  const updating = args.update && differences.size > 0 ? [call("update", args)] : [];
  const start = call("start", args, name);
  if (areUp.length === 0) {
    if (!own) return blocked(`supervisord has no program ${name}, and its configuration files bring none.`);
    if (args.update) return planSteps(name, [...updating, start], `Starting: ${name}`);
    return planSteps(name, [call("add", args, name), start], `Adding service: ${name} Starting: ${name}`);
  }
  const subject = `${name.endsWith(":") ? "group" : "service"}: ${name}`;
  if (own) return planSteps(name, [...updating, start], `Updating ${subject}`);
  if (areUp.includes(false)) return planSteps(name, [...updating, start], `Starting ${subject}`);
  if (args.restart ?? triggered) {
    return planSteps(name, [...updating, call("restart", args, name)], `Restarting ${subject}`);
  }
  if (updating.length === 0) return unchanged(`${name} is already running`);
  // Other programs' changes are not this one's, and reporting them would keep it from reacting to a watch.
  const comment = `${name} is already running. Other programs' configuration has changed`;
  return reportAfter(updating, `${comment}, and would be applied`, () => done(`${comment}, and was applied`, dict()));
}

export const running = defineState({
  doc: "Keep a program of supervisord running, adding it if it is new. When a watched state changes, restart it.",
  args: runningArgs,
  reacts: true,
  observe(args, { triggered }) {
    const program = observeProgram(args);
    // `reread` only compares the files with what is running.
    const news = args.update || program.areUp.length === 0 ? supervisorctl(args, ["reread"]) : "";
    return { ...program, news, triggered };
  },
  plan: (args, found) => ({ ...planRunning(args, found), name: found.name }),
});

export const dead = defineState({
  doc: "Keep a program of supervisord stopped. One that it does not have counts as stopped.",
  args: programArgs,
  observe: observeProgram,
  plan: (args, { name, areUp }) =>
    areUp.includes(true)
      ? planSteps(name, [call("stop", args, name)], `Stopping service: ${name}`)
      : unchanged(`${name} is not running`),
});
