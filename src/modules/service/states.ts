// States that keep a service running, stopped, enabled or masked.

import { done, reportAfter } from "../../declare/report-after.ts";
import { blocked, change, defineState, type Plan, refuse, type StateContext, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { name, no_block, root, runtime, sig, unmaskArgs } from "./arguments.ts";
import { hasSystemd, isOffline } from "./manager.ts";
import { type Goal, observeService, planGoal, planReaction, type Verb } from "./plan.ts";
import { isMasked, maskCommand } from "./systemd.ts";

const sharedArgs = {
  name,
  enable: arg.boolean("Whether it starts at boot. By default, that is left as it is.").optional(),
  sig,
  init_delay: arg.number("Seconds to wait after starting or stopping it, before looking at it again.").optional(),
  no_block,
  enabled: arg.unsupported("The argument is called `enable`.", null),
  beacon: arg.unsupported("Configure the service beacon instead."),
};

const OFFLINE = "systemd is not running here, as in a chroot or a container, so there is nothing to do";

const notInstalled = (name: string): string => `The service ${name} is not installed`;

const observeUnlessOffline = (goal: Goal, { grains, triggered }: StateContext) =>
  isOffline(grains) ? undefined : { goal, service: observeService(goal), triggered };

export const running = defineState({
  doc: "Keep a service running. When a watched state changes, restart or reload it.",
  args: {
    ...sharedArgs,
    ...unmaskArgs,
    reload: arg.boolean("React to a watch by reloading, not restarting.").default(false),
    force: arg.boolean("With `reload`: restart a service that cannot be reloaded.").default(false),
    full_restart: arg.boolean("React to a watch by stopping it, then starting it.").default(false),
  },
  reacts: true,
  observe: (args, context) => observeUnlessOffline({ ...args, running: true }, context),
  plan({ name, reload, force, full_restart }, found) {
    if (!found) return unchanged(OFFLINE);
    const { goal, service, triggered } = found;
    if (!service) return blocked(notInstalled(name));
    if (!triggered || !service.isRunning) return planGoal(goal, service);
    const react = (...verbs: Verb[]) => planReaction(goal, service, verbs);
    if (reload) return react(force ? "force_reload" : "reload");
    return full_restart ? react("stop", "start") : react("restart");
  },
});

/** A service that does not exist is not running, but a dry run cannot tell whether an earlier state installs it. */
const settledUnlessInstalled = (name: string): Plan =>
  reportAfter([], `${notInstalled(name)}. If it is by then, it would be stopped`, () =>
    done(notInstalled(name), dict()),
  );

export const dead = defineState({
  doc: "Keep a service stopped. One that is not installed counts as stopped.",
  args: sharedArgs,
  reacts: true,
  observe: (args, context) => observeUnlessOffline({ ...args, running: false }, context),
  plan({ name }, found) {
    if (!found) return unchanged(OFFLINE);
    const { goal, service, triggered } = found;
    if (!service) return settledUnlessInstalled(name);
    return triggered && service.isRunning ? planReaction(goal, service, ["stop"]) : planGoal(goal, service);
  },
});

export const enabled = defineState({
  doc: "Have a service start at boot, without starting it now.",
  args: { name, no_block, ...unmaskArgs, root },
  observe: (args) => observeService({ ...args, enable: true }),
  plan: (args, service) => (service ? planGoal({ ...args, enable: true }, service) : blocked(notInstalled(args.name))),
});

export const disabled = defineState({
  doc: "Keep a service from starting at boot, without stopping it now.",
  args: { name, no_block, root },
  observe: (args) => observeService({ ...args, enable: false }),
  plan: (args, service) =>
    service ? planGoal({ ...args, enable: false }, service) : unchanged(notInstalled(args.name)),
});

const defineMasking = (action: "mask" | "unmask", doc: string) =>
  defineState({
    doc,
    args: { name, runtime },
    observe: ({ name, runtime }) => (hasSystemd() ? isMasked(name, runtime) : undefined),
    plan({ name, runtime }, old) {
      if (old === undefined) return refuse("Only systemd can mask a service, and it is not installed.");
      const wanted = action === "mask";
      const condition = `${action}ed${runtime ? " at runtime" : ""}`;
      if (old === wanted) return unchanged(`Service ${name} is already ${condition}`);
      return change(
        [{ op: "tool", argv: maskCommand(action, name, runtime) }],
        dict({ [runtime ? "runtime masked" : "masked"]: dict({ old, new: wanted }) }),
        { pending: `Service ${name} would be ${condition}`, done: `Service ${name} was ${condition}` },
      );
    },
  });

export const masked = defineMasking("mask", "Keep a systemd unit masked, so that nothing can start it.");
export const unmasked = defineMasking("unmask", "Keep a systemd unit from being masked.");
