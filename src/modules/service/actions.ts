// Functions that start, stop, enable and mask services.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { query, runTool } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import { name, no_block, root, runtime, unmaskArgs } from "./arguments.ts";
import { type Action, managerFor } from "./manager.ts";
import { DAEMON_RELOAD, isMasked, maskCommand, SYSTEMD } from "./systemd.ts";

interface Request {
  readonly name: string;
  readonly no_block: boolean;
  readonly unmask?: boolean;
  readonly unmask_runtime?: boolean;
}

function removeMask(name: string, isRuntime: boolean): true {
  if (isMasked(name, isRuntime)) runTool(maskCommand("unmask", name, isRuntime));
  return true;
}

function perform(action: Action, { name, no_block, unmask, unmask_runtime }: Request, context: Context): boolean {
  const manager = managerFor(name);
  if (unmask) removeMask(name, false);
  if (unmask_runtime) removeMask(name, true);
  if (manager.isStale(name)) runTool(DAEMON_RELOAD);
  try {
    for (const command of manager.commands(action, name, !no_block)) runTool(command);
    return true;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const status = manager.isAvailable(name) ? query(manager.statusCommand(name)).stdout : "";
    const message = `Cannot ${action} ${name}. ${error.message}\n\n${status}`.trimEnd();
    // Scripts expect False from these, as Salt gives it. A state has a place for the cause.
    const answersFalse = manager !== SYSTEMD || action === "stop" || action === "disable";
    if (!answersFalse || context.caller === "state") throw new Failure(message, { cause: error });
    context.log.error(message);
    context.job.retcode = 1;
    return false;
  }
}

const starter = (action: Action, doc: string) =>
  defineFunction({
    doc,
    example: "nginx",
    args: { name, no_block, ...unmaskArgs, root },
    run: (args, context) => perform(action, args, context),
  });

const stopper = (action: Action, doc: string) =>
  defineFunction({
    doc,
    example: "nginx",
    args: { name, no_block, root },
    run: (args, context) => perform(action, args, context),
  });

export const start = starter("start", "Start a service.");
export const restart = starter("restart", "Restart a service, or start it if it is stopped.");
export const reload = starter("reload", "Have a service read its configuration again.");
export const force_reload = starter("force-reload", "Reload a service if it can be reloaded, or else restart it.");
export const enable = starter("enable", "Have a service start at boot.");
export const stop = stopper("stop", "Stop a service.");
export const disable = stopper("disable", "Keep a service from starting at boot.");

export const mask = defineFunction({
  doc: "Mask a systemd unit, so that nothing can start it.",
  example: "apt-daily.timer",
  args: { name, runtime, root },
  run({ name, runtime }) {
    runTool(maskCommand("mask", name, runtime));
    return true;
  },
});

export const unmask = defineFunction({
  doc: "Remove the mask of a systemd unit, if it has one.",
  example: "apt-daily.timer",
  args: { name, runtime, root },
  run: ({ name, runtime }) => removeMask(name, runtime),
});

export const systemctl_reload = defineFunction({
  doc: "Have systemd read all unit files again. The other functions and the states do this when their own unit changed.",
  args: {},
  run() {
    runTool(DAEMON_RELOAD);
    return true;
  },
});
