// The docker_network states.
import { change, defineState, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { lookupPath } from "../../value/path.ts";
import { type Dict, dict, equals, isDict, itemsOf, type Value } from "../../value/value.ts";
import { call, dictAt, findNetwork, textAt, untested } from "./engine.ts";
import { pairs } from "./settings.ts";

const name = arg.string("The network.");
const options = (doc: string) =>
  arg.custom(doc, "a mapping", (value) => (value === null ? undefined : pairs(value))).optional();

const presentArgs = {
  name,
  containers: arg.strings("The containers that are on it, and no others.").optional(),
  reconnect: arg.boolean("Put its containers back on it when it is replaced.").default(true),
  driver: arg.string("The driver.").optional(),
  driver_opts: options("The driver's options."),
  labels: options("Labels."),
  internal: arg.boolean("Cut it off from outside.").optional(),
  attachable: arg.boolean("Let containers join a swarm's network.").optional(),
  enable_ipv6: arg.boolean("Give it IPv6.").optional(),
  subnet: arg.string("Its addresses.").optional(),
  iprange: arg.string("Those of them that containers are given.").optional(),
  gateway: arg.string("Its gateway.").optional(),
  ipam_pools: arg.list("Several mappings of subnet, iprange and gateway.").optional(),
};

function settingsOf(args: ArgValues<typeof presentArgs>): Dict {
  const own =
    args.subnet === undefined
      ? undefined
      : [dict({ subnet: args.subnet, iprange: args.iprange, gateway: args.gateway })];
  const pool = (given: Value) =>
    dict({
      Subnet: lookupPath(given, "subnet"),
      IPRange: lookupPath(given, "iprange"),
      Gateway: lookupPath(given, "gateway"),
    });
  const pools = (args.ipam_pools ?? own)?.map(pool);
  return dict({
    Driver: args.driver,
    Options: args.driver_opts,
    Labels: args.labels,
    Internal: args.internal,
    Attachable: args.attachable,
    EnableIPv6: args.enable_ipv6,
    IPAM: pools && dict({ Config: pools }),
  });
}

/** The Engine fills in what was left out, so only what was asked for is compared. */
function covers(found: Value | undefined, wanted: Value): boolean {
  if (isDict(wanted))
    return [...wanted].every(([key, value]) => covers(isDict(found) ? found.get(key) : undefined, value));
  if (Array.isArray(wanted)) return wanted.every((item) => itemsOf(found)?.some((each) => covers(each, item)));
  return equals(found ?? null, wanted);
}

const membersOf = (network: Dict | undefined): string[] =>
  Array.from(dictAt(network, "Containers").values(), (member) => textAt(member, "Name")).sort();
const disconnect = (network_id: string) => (container: string) =>
  call("disconnect_container_from_network", { container, network_id });
const unlessEmpty = (names: string[]) => (names.length > 0 ? names : undefined);

export const present = defineState({
  doc: untested("Keep a network. One whose settings differ is replaced."),
  args: presentArgs,
  refusesStrays: true,
  observe: ({ name }, context) => findNetwork(context, name),
  plan(args, found) {
    const { name } = args;
    const settings = settingsOf(args);
    const differing = [...settings].filter(([key, value]) => found && !covers(found.get(key), value));
    const isMade = !found || differing.length > 0;
    const before = membersOf(found);
    const after = args.containers ?? (isMade && !args.reconnect ? [] : before);
    const leaving = before.filter((member) => isMade || !after.includes(member));
    const joining = after.filter((member) => isMade || !before.includes(member));
    const steps = [
      ...leaving.map(disconnect(name)),
      ...(found && isMade ? [call("remove_network", { network_id: name })] : []),
      ...(isMade
        ? [{ op: "call", name: "docker.create_network", keywords: new Map(settings).set("name", name) } as const]
        : []),
      ...joining.map((container) => call("connect_container_to_network", { container, net_id: name })),
    ];
    if (steps.length === 0) return unchanged(`The network ${name} is as it should be`);
    const changes = dict({
      [found ? "recreated" : "created"]: isMade || undefined,
      connected: unlessEmpty(joining.filter((member) => !before.includes(member))),
      reconnected: unlessEmpty(joining.filter((member) => before.includes(member))),
      disconnected: unlessEmpty(leaving.filter((member) => !after.includes(member))),
    });
    if (differing.length > 0)
      changes.set(
        name,
        new Map(differing.map(([key, value]) => [key, dict({ old: found?.get(key) ?? null, new: value })])),
      );
    return change(steps, changes, {
      pending: `The network ${name} would be updated`,
      done: `The network ${name} was updated`,
    });
  },
});

export const absent = defineState({
  doc: untested("Remove a network, taking its containers off it."),
  args: { name },
  observe: ({ name }, context) => findNetwork(context, name),
  plan({ name }, found) {
    if (!found) return unchanged(`There is no network ${name}`);
    const members = membersOf(found);
    const steps = [...members.map(disconnect(name)), call("remove_network", { network_id: name })];
    const comments = { pending: `The network ${name} would be removed`, done: `The network ${name} was removed` };
    return change(steps, dict({ disconnected: unlessEmpty(members), removed: true }), comments);
  },
});
