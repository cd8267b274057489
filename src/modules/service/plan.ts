// What is known about a service, and the plans that bring it to a goal.

import { reportAfter } from "../../declare/report-after.ts";
import { type Outcome, type Plan, unchanged } from "../../declare/state.ts";
import type { Step, StepResult } from "../../declare/steps.ts";
import { type Dict, dict } from "../../value/value.ts";
import { isRunning, managerFor } from "./manager.ts";
import { DAEMON_RELOAD, isMasked, maskCommand } from "./systemd.ts";

export interface Goal {
  readonly name: string;
  /** Undefined leaves it as it is, and likewise `enable`. */
  readonly running?: boolean | undefined;
  readonly enable?: boolean | undefined;
  readonly sig?: string | undefined;
  readonly init_delay?: number | undefined;
  readonly no_block?: boolean;
  readonly unmask?: boolean;
  readonly unmask_runtime?: boolean;
}

export interface Service {
  /** Each is asked only if the goal has a wish about it. */
  readonly isRunning: boolean | undefined;
  readonly isEnabled: boolean | undefined;
  readonly isStale: boolean;
  /** The commands that remove the masks which the goal does not want. */
  readonly unmasking: readonly string[][];
  readonly statusCommand: readonly string[];
}

/** Undefined if there is no such service. */
export function observeService({ name, running, enable, sig, unmask, unmask_runtime }: Goal): Service | undefined {
  const manager = managerFor(name);
  if (!manager.isAvailable(name)) return undefined;
  const unwantedMasks = [false, true].filter((isRuntime) => (isRuntime ? unmask_runtime : unmask));
  return {
    isRunning: running === undefined ? undefined : isRunning(name, sig),
    isEnabled: enable === undefined ? undefined : manager.isEnabled(name),
    isStale: manager.isStale(name),
    unmasking: unwantedMasks
      .filter((isRuntime) => isMasked(name, isRuntime))
      .map((isRuntime) => maskCommand("unmask", name, isRuntime)),
    statusCommand: manager.statusCommand(name),
  };
}

const PARTICIPLES = {
  start: "started",
  stop: "stopped",
  restart: "restarted",
  reload: "reloaded",
  force_reload: "reloaded by force",
  enable: "enabled",
  disable: "disabled",
  unmask: "unmasked",
} as const;

export type Verb = keyof typeof PARTICIPLES;

const call = (fun: string, keywords: Dict): Step => ({ op: "call", name: `service.${fun}`, keywords });
const tool = (argv: readonly string[]): Step => ({ op: "tool", argv });
const pauseFor = ({ init_delay }: Goal): Step[] => (init_delay ? [{ op: "pause", ms: init_delay * 1000 }] : []);
const act = (verb: Verb, { name, no_block }: Goal): Step => call(verb, dict({ name, no_block }));
const wordsFor = (verbs: readonly Verb[]): string => verbs.map((verb) => PARTICIPLES[verb]).join(" and ");

const pending = (name: string, verbs: readonly Verb[]): string => `Service ${name} would be ${wordsFor(verbs)}`;

export function planGoal(goal: Goal, service: Service): Plan {
  const { name, running, enable } = goal;
  const runVerbs: Verb[] = running === service.isRunning ? [] : [running ? "start" : "stop"];
  const bootVerbs: Verb[] = enable === service.isEnabled ? [] : [enable ? "enable" : "disable"];
  const verbs: Verb[] = [...(service.unmasking.length > 0 ? (["unmask"] as const) : []), ...runVerbs, ...bootVerbs];
  if (verbs.length === 0) return planSettled(goal, service);

  const isRunningNow = call("status", dict({ name, sig: goal.sig }));
  const isEnabledNow = call("enabled", dict({ name }));
  const describe: Step = { op: "run", command: { line: service.statusCommand, isQuiet: true } };
  const checksRunning = runVerbs.length > 0 && !goal.no_block;
  const steps = [
    ...service.unmasking.map(tool),
    ...runVerbs.flatMap((verb) => [act(verb, goal), ...pauseFor(goal)]),
    ...(checksRunning ? [isRunningNow, describe] : []),
    ...bootVerbs.flatMap((verb) => [act(verb, goal), isEnabledNow]),
  ];
  const applied = (results: readonly StepResult[]): Outcome => {
    const resultOf = (step: Step) => results[steps.indexOf(step)];
    const hasFailed = checksRunning && resultOf(isRunningNow)?.returned !== running;
    // A static unit, which only other units start, is the same after `disable`.
    const hasSwitched = bootVerbs.length > 0 && resultOf(isEnabledNow)?.returned === enable;
    const done = verbs.filter((verb) => (bootVerbs.includes(verb) ? hasSwitched : !hasFailed));
    const changes = new Map(done.length > 0 ? [[name, !Bun.deepEquals(done, ["stop"])]] : []);
    if (!hasFailed) return { result: true, comment: doneText(name, done, bootVerbs), changes };
    const problem = running ? "was started, but is not running" : "was stopped, but is still running";
    const status = resultOf(describe)?.ran?.stdout ?? "";
    return { result: false, comment: `Service ${name} ${problem}.\n\n${status}`.trimEnd(), changes };
  };
  // Enabling a service that is running does not make it read its changed configuration.
  return {
    ...reportAfter(steps, pending(name, verbs), applied),
    stillReacts: running === true && runVerbs.length === 0,
  };
}

const doneText = (name: string, done: readonly Verb[], tried: readonly Verb[]): string =>
  done.length > 0
    ? `Service ${name} was ${wordsFor(done)}`
    : `Service ${name} cannot be ${wordsFor(tried)}, since its definition does not say how it starts at boot`;

function planSettled({ name, running, enable }: Goal, { isStale }: Service): Plan {
  const facts = [
    running === undefined ? [] : running ? "running" : "stopped",
    enable === undefined ? [] : enable ? "enabled" : "disabled",
  ];
  const comment = `Service ${name} is already ${facts.flat().join(" and ")}`;
  if (!isStale) return unchanged(comment);
  // As in Salt, this does not count as a change to the service.
  const outcome = { result: true, comment, changes: dict() };
  return { kind: "change", steps: [tool(DAEMON_RELOAD)], predicted: outcome, applied: () => outcome };
}

/** What a watch or a listen sets off. The last verb is the one reported. */
export function planReaction(goal: Goal, service: Service, verbs: readonly Verb[]): Plan {
  const { name } = goal;
  const reported = verbs.slice(-1);
  const steps = [...service.unmasking.map(tool), ...verbs.map((verb) => act(verb, goal)), ...pauseFor(goal)];
  const outcome = { result: true, comment: doneText(name, reported, []), changes: new Map([[name, true]]) };
  return reportAfter(steps, pending(name, reported), () => outcome);
}
