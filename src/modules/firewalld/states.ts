// States for firewalld's zones and services. They change its permanent configuration, then reload it.
import { change, defineState, type Plan, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { ask, command, type Difference, difference, forwardPort, type Members, names } from "./zones.ts";

const members = (doc: string) => arg.strings(doc).default([]);
const prune = arg.boolean("Remove those that the argument before does not list.").default(false);

type Lists = Readonly<Record<string, Members>>;

const observeLists = (owner: readonly string[], exists: boolean, lists: Lists) =>
  Object.entries(lists).map(([key, list]) => ({ key, option: list.option, ...difference(owner, exists, list) }));

class Edits {
  readonly changes: Dict = new Map();
  private readonly steps: Step[] = [];

  run(key: string, old: Value, now: Value, ...options: readonly string[]): void {
    this.steps.push({ op: "tool", argv: command(...options) });
    this.changes.set(key, dict({ old, new: now }));
  }

  lists(owner: readonly string[], found: readonly (Difference & { key: string; option: string })[]): void {
    for (const { key, option, before, added, removed } of found) {
      const after = [...before.filter((member) => !removed.includes(member)), ...added];
      const edit = (verb: string) => (member: string) =>
        this.run(key, [...before], after, ...owner, `--${verb}-${option}=${member}`);
      added.forEach(edit("add"));
      removed.forEach(edit("remove"));
    }
  }

  /** `last` are the commands that need the reloaded configuration. */
  plan(name: string, ...last: readonly Step[]): Plan {
    if (this.changes.size === 0) return unchanged(`${name} is as it should be`);
    const steps: Step[] = [...this.steps, { op: "tool", argv: command("--reload") }, ...last];
    return change(steps, this.changes, { pending: `${name} would be configured`, done: `${name} was configured` });
  }
}

const zoneOf = (name: string) => ["--permanent", `--zone=${name}`];

export const present = defineState({
  doc: "Keep a zone and what it lets through.",
  args: {
    name: arg.string("The zone."),
    block_icmp: members("ICMP types to block."),
    prune_block_icmp: prune,
    default: arg.boolean("Make it the default zone.").default(false),
    masquerade: arg.boolean("Masquerade what leaves by it.").default(false),
    ports: members("Ports to open, such as 22/tcp."),
    prune_ports: prune,
    port_fwd: members("Forwardings, each as PORT:TO_PORT:PROTOCOL or PORT:TO_PORT:PROTOCOL:ADDRESS."),
    prune_port_fwd: prune,
    services: members("Services to open."),
    prune_services: prune,
    interfaces: members("Its interfaces."),
    prune_interfaces: prune,
    sources: members("Its source addresses."),
    prune_sources: prune,
    rich_rules: members("Its rich rules."),
    prune_rich_rules: prune,
  },
  observe(args) {
    const zones = names("--permanent", "--get-zones");
    const exists = zones.includes(args.name);
    const zone = zoneOf(args.name);
    const lists = observeLists(zone, exists, {
      icmp_types: { option: "icmp-block", wanted: args.block_icmp, prunes: args.prune_block_icmp },
      ports: { option: "port", wanted: args.ports, prunes: args.prune_ports },
      port_fwd: { option: "forward-port", wanted: args.port_fwd.map(forwardPort), prunes: args.prune_port_fwd },
      services: { option: "service", wanted: args.services, prunes: args.prune_services },
      interfaces: { option: "interface", wanted: args.interfaces, prunes: args.prune_interfaces },
      sources: { option: "source", wanted: args.sources, prunes: args.prune_sources },
      rich_rules: { option: "rich-rule", wanted: args.rich_rules, prunes: args.prune_rich_rules },
    });
    const masquerades = exists && ask(...zone, "--query-masquerade").isYes;
    return { zones, lists, masquerades, defaultZone: args.default ? ask("--get-default-zone").text : args.name };
  },
  plan({ name, masquerade }, { zones, lists, masquerades, defaultZone }) {
    const edits = new Edits();
    if (!zones.includes(name)) edits.run(name, zones, name, "--permanent", `--new-zone=${name}`);
    if (masquerade !== masquerades)
      edits.run(
        "masquerade",
        masquerades,
        masquerade,
        ...zoneOf(name),
        `--${masquerade ? "add" : "remove"}-masquerade`,
      );
    edits.lists(zoneOf(name), lists);
    if (defaultZone === name) return edits.plan(name);
    edits.changes.set("default", dict({ old: defaultZone, new: name }));
    return edits.plan(name, { op: "tool", argv: command(`--set-default-zone=${name}`) });
  },
});

const serviceOf = (name: string) => ["--permanent", `--service=${name}`];

export const service = defineState({
  doc: "Keep a service with exactly these ports and protocols.",
  args: {
    name: arg.string("The service."),
    ports: members("Its ports, such as 8080/tcp."),
    protocols: members("Its protocols."),
  },
  observe({ name, ports, protocols }) {
    const exists = names("--permanent", "--get-services").includes(name);
    const lists = observeLists(serviceOf(name), exists, {
      ports: { option: "port", wanted: ports, prunes: true },
      protocols: { option: "protocol", wanted: protocols, prunes: true },
    });
    return { exists, lists };
  },
  plan({ name }, { exists, lists }) {
    const edits = new Edits();
    if (!exists) edits.run(name, null, name, "--permanent", `--new-service=${name}`);
    edits.lists(serviceOf(name), lists);
    return edits.plan(name);
  },
});
