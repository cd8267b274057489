// States that keep supervisord's programs running or stopped.
import { blocked, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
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
function planSteps(name: string, steps: Step[], summary: string): Plan {
  return {
    kind: "change",
    steps,
    predicted: { name, result: null, comment: `Pending: ${summary}`, changes: dict() },
    applied(results) {
      const lines = results.flatMap(({ returned = "" }) => str(returned).split("\n"));
      const errors = lines.filter((line) => line.includes("ERROR") && !HARMLESS_ERROR.test(line));
      if (errors.length > 0) return { name, result: false, comment: errors.join("\n"), changes: dict() };
      return { name, result: true, comment: summary, changes: new Map([[name, summary]]) };
    },
  };
}

export const running = defineState({
  doc: "Keep a program of supervisord running, adding it if it is new. When a watched state changes, restart it.",
  args: {
    ...programArgs,
    restart: arg.boolean("Restart it on every run; or, with False, not even for a watch.").optional(),
    update: arg.boolean("Apply the configuration files first, for all programs.").default(false),
  },
  reacts: true,
  observe(args, { triggered }) {
    const program = observeProgram(args);
    // `reread` only compares the files with what is running.
    const news = args.update || program.areUp.length === 0 ? supervisorctl(args, ["reread"]) : "";
    return { ...program, news, triggered };
  },
  plan(args, { name, areUp, news, triggered }) {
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
    return {
      kind: "change",
      steps: updating,
      predicted: { result: null, comment: `${comment}, and would be applied`, changes: dict() },
      applied: () => ({ result: true, comment: `${comment}, and was applied`, changes: dict() }),
    };
  },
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
