// Functions that control the programs which supervisord runs.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { controlArgs, groupOf, processesOf, programName, statusText, supervisorctl } from "./control.ts";

const name = arg.string("The program, or a group as `GROUP:`.");

const onPrograms = (action: string, doc: string) =>
  defineFunction({
    doc: `${doc} Return what supervisorctl says.`,
    example: "worker",
    args: { name: name.default("all"), ...controlArgs },
    run: (args) => supervisorctl(args, [action, programName(args.name)]),
  });

const onGroup = (action: string, doc: string) =>
  defineFunction({
    doc: `${doc} Return what supervisorctl says.`,
    example: "worker",
    args: { name, ...controlArgs },
    run: (args) => supervisorctl(args, [action, groupOf(args.name)]),
  });

export const start = onPrograms("start", "Start a program.");
export const stop = onPrograms("stop", "Stop a program.");
export const restart = onPrograms("restart", "Restart a program.");
export const add = onGroup("add", "Take on a program or group that `reread` has found.");
export const remove = onGroup("remove", "Drop a stopped program or group.");

export const reread = defineFunction({
  doc: "Return how the configuration files differ from what supervisord is running, without applying them.",
  args: controlArgs,
  run: (args) => supervisorctl(args, ["reread"]),
});

export const update = defineFunction({
  doc: "Apply the configuration files, which restarts the programs that changed.",
  args: { ...controlArgs, name: name.optional() },
  run: (args) => supervisorctl(args, ["update", ...(args.name ? [groupOf(args.name)] : [])]),
});

export const status = defineFunction({
  doc: "Return the `state` and `reason` of each program.",
  args: { name: name.optional(), ...controlArgs },
  run: (args) => new Map(Array.from(processesOf(args, args.name), ([each, process]) => [each, dict({ ...process })])),
});

export const status_raw = defineFunction({
  doc: "Return the status of programs as supervisorctl prints it.",
  args: { name: name.optional(), ...controlArgs },
  run: (args) => statusText(args, args.name),
});

export const status_bool = defineFunction({
  doc: "Return whether supervisord has a program.",
  example: "worker RUNNING",
  args: { name, expected_state: arg.string("The state that it must also be in.").optional(), ...controlArgs },
  run(args) {
    const state = processesOf(args, args.name).get(args.name)?.state;
    return state !== undefined && state === (args.expected_state ?? state);
  },
});

export const custom = defineFunction({
  doc: "Run any command of supervisorctl, and return what it says.",
  example: "'signal HUP worker'",
  args: { command: arg.string("The command, with its arguments."), ...controlArgs },
  run: (args) => supervisorctl(args, [args.command]),
});
