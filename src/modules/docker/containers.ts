// The docker_container states.
import { bind } from "../../declare/bind.ts";
import { change, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { call, dictAt, findContainer, findImage, stateOf, textAt, untested, withTag } from "./engine.ts";
import { creation, differences, endpointArgs, settingArgs } from "./settings.ts";

const name = arg.string("The container.");
const shutdown_timeout = arg.integer("Seconds that it gets to stop.", 0).optional();

type Networks = ReadonlyMap<string, ArgValues<typeof endpointArgs>>;

/** Each is a name, or a name with a list of options. */
function toNetworks(value: Value): Networks {
  const merged = (options: Value) =>
    new Map((itemsOf(options) ?? [options]).filter(isDict).flatMap((each) => [...each]));
  const entries = (itemsOf(value) ?? [value]).flatMap((item): [Value, Value][] =>
    isDict(item) ? [...item] : item === null ? [] : [[item, null]],
  );
  return new Map(entries.map(([network, options]) => [str(network), bind(endpointArgs, [], merged(options))]));
}

const ownArgs = {
  name,
  image: arg.string("The image. It is pulled if it is not there."),
  force: arg.boolean("Replace the container on every run.").default(false),
  watch_action: arg.string("When a watched state changes: force, to replace it, or a signal to send.").default("force"),
  start: arg.boolean("Start it.").default(true),
  shutdown_timeout,
  networks: arg
    .custom("Networks to be on, each with any aliases, ipv4_address and ipv6_address.", "a list", toNetworks)
    .default([]),
  detach: arg.unsupported("A container is always run in the background.", true),
  skip_translate: arg.unsupported("Only the arguments listed here are taken.", null),
};
type RunningArgs = ArgValues<typeof ownArgs>;

interface Found {
  readonly container: Dict | undefined;
  readonly image: Dict | undefined;
  readonly isTriggered: boolean;
}

export const running = defineState({
  doc: untested(
    "Keep a container running. One whose image or settings differ is replaced, once its successor has been made.",
  ),
  args: { ...ownArgs, ...settingArgs },
  reacts: true,
  // A setting that went unheeded could leave a container exposed, so one that is not known fails the state.
  refusesStrays: true,
  observe: ({ name, image }, context): Found => ({
    container: findContainer(context, name),
    image: findImage(context, image),
    isTriggered: context.triggered,
  }),
  plan(args, { container, image, isTriggered }) {
    const isForced = args.force || (isTriggered && args.watch_action === "force");
    const changes = container ? reasonsToReplace(args, container, image, isForced) : new Map();
    return container && changes.size === 0
      ? planKept(args, container, isTriggered)
      : planNew(args, container, image, changes);
  },
});

function reasonsToReplace(args: RunningArgs, container: Dict, image: Dict | undefined, isForced: boolean): Dict {
  const [old, now] = [textAt(container, "Image"), image ? textAt(image, "Id") : withTag(args.image)];
  const settings = image && old === now ? differences(container, image, args) : undefined;
  return dict({
    forced_update: isForced || undefined,
    image: old === now ? undefined : dict({ old, new: now }),
    container: settings?.size ? settings : undefined,
  });
}

function networkSteps({ name, networks }: RunningArgs, container: Dict | undefined): { steps: Step[]; changes: Dict } {
  const present = dictAt(container, "NetworkSettings:Networks");
  const steps: Step[] = [];
  const changes: Dict = new Map();
  for (const [network, endpoint] of networks) {
    const found = present.get(network);
    const aliases = itemsOf(isDict(found) ? found.get("Aliases") : []) ?? [];
    const fits = (key: string, wanted: string | undefined) => textAt(found, `IPAMConfig:${key}`) === (wanted ?? "");
    const hasAliases = (endpoint.aliases ?? []).every((alias) => aliases.includes(alias));
    if (found && hasAliases && fits("IPv4Address", endpoint.ipv4_address) && fits("IPv6Address", endpoint.ipv6_address))
      continue;
    if (found) steps.push(call("disconnect_container_from_network", { container: name, network_id: network }));
    steps.push(call("connect_container_to_network", { container: name, net_id: network, ...endpoint }));
    changes.set(network, dict({ old: found ? "connected" : null, new: dict(endpoint) }));
  }
  return { steps, changes };
}

function planKept(args: RunningArgs, container: Dict, isTriggered: boolean): Plan {
  const { name, watch_action } = args;
  const old = stateOf(container);
  const { steps, changes: Networks } = networkSteps(args, container);
  const starts = args.start && old !== "running";
  if (starts) steps.push(call(old === "paused" ? "unpause" : "start", { name }));
  const signals = isTriggered && old === "running";
  if (signals) steps.push(call("signal", { name, signal: watch_action }));
  if (steps.length === 0) return unchanged(`The container ${name} is as it should be`);
  const changes = dict({
    container: Networks.size > 0 ? dict({ Networks }) : undefined,
    state: starts ? dict({ old, new: "running" }) : undefined,
    signal: signals ? watch_action : undefined,
  });
  return change(steps, changes, {
    pending: `The container ${name} would be updated`,
    done: `The container ${name} was updated`,
  });
}

function planNew(args: RunningArgs, container: Dict | undefined, image: Dict | undefined, changes: Dict): Plan {
  const { name, shutdown_timeout: timeout } = args;
  // The old one goes only when the Engine has accepted the new one's settings.
  const successor = container ? `${name}-saltbox-next` : name;
  const create = call("create", { image: args.image, name: successor, request: creation(args.image, args) });
  const replace = [
    call("rm", { name: successor, force: true }),
    create,
    call("stop", { name, timeout }),
    call("rm", { name }),
    call("rename", { name: successor, new_name: name }),
  ];
  const steps = [
    ...(image ? [] : [call("pull", { image: args.image })]),
    ...(container ? replace : [create]),
    ...networkSteps(args, undefined).steps,
    ...(args.start ? [call("start", { name })] : []),
  ];
  const old = container ? stateOf(container) : null;
  if (args.start && old !== "running") changes.set("state", dict({ old, new: "running" }));
  const verb = container ? "replaced" : "created";
  return {
    kind: "change",
    steps,
    predicted: { result: null, comment: `The container ${name} would be ${verb}`, changes },
    applied(results) {
      const added = textAt(results[steps.indexOf(create)]?.returned, "Id");
      const container_id = dict({ added, removed: container && [textAt(container, "Id")] });
      return {
        result: true,
        comment: `The container ${name} was ${verb}`,
        changes: new Map(changes).set("container_id", container_id),
      };
    },
  };
}

export const stopped = defineState({
  doc: untested("Keep containers stopped."),
  args: {
    name,
    containers: arg.strings("Several containers, in place of `name`.").optional(),
    shutdown_timeout,
    unpause: arg.boolean("Stop one that is paused too.").default(false),
    error_on_absent: arg.boolean("Fail if there is no such container.").default(true),
  },
  observe: ({ name, containers = [name], error_on_absent }, context) =>
    containers.flatMap((each) => {
      const found = findContainer(context, each);
      if (!found && error_on_absent) throw new Missing(`Docker has no container '${each}'.`);
      return found && stateOf(found) !== "stopped" ? [{ name: each, old: stateOf(found) }] : [];
    }),
  plan({ shutdown_timeout: timeout, unpause }, alive) {
    const paused = alive.find(({ old }) => old === "paused");
    if (paused && !unpause) return refuse(`The container ${paused.name} is paused. Set unpause: True to stop it.`);
    if (alive.length === 0) return unchanged("No container needs stopping");
    const steps = alive.flatMap(({ name, old }) => [
      ...(old === "paused" ? [call("unpause", { name })] : []),
      call("stop", { name, timeout }),
    ]);
    const changes = new Map(
      alive.map(({ name, old }) => [name, dict({ result: true, state: dict({ old, new: "stopped" }) })]),
    );
    const names = alive.map(({ name }) => name).join(", ");
    return change(steps, changes, { pending: `Would stop ${names}`, done: `Stopped ${names}` });
  },
});

export const absent = defineState({
  doc: untested("Remove a container."),
  args: { name, force: arg.boolean("Even if it is running.").default(false) },
  observe: ({ name }, context) => findContainer(context, name),
  plan({ name, force }, found) {
    if (!found) return unchanged(`There is no container ${name}`);
    if (stateOf(found) !== "stopped" && !force)
      return refuse(`The container ${name} is running. Set force: True to remove it.`);
    const comments = { pending: `The container ${name} would be removed`, done: `The container ${name} was removed` };
    return change([call("rm", { name, force })], dict({ removed: [textAt(found, "Id")] }), comments);
  },
});
