// The table of modules. Each loads on first use, so start-up does not grow with the library.
import type { Registry } from "../declare/context.ts";
import type { Module } from "../declare/module.ts";

const loaders = new Map<string, () => { readonly default: Module }>([
  // One line a module, in alphabetical order.
  ["alternatives", () => require("./alternatives/index.ts")],
  ["cmd", () => require("./cmd/index.ts")],
  ["config", () => require("./config/index.ts")],
  ["cp", () => require("./cp/index.ts")],
  ["debconf", () => require("./debconf/index.ts")],
  ["defaults", () => require("./defaults/index.ts")],
  ["dig", () => require("./dig/index.ts")],
  ["dnsutil", () => require("./dnsutil/index.ts")],
  ["environ", () => require("./environ/index.ts")],
  ["event", () => require("./event/index.ts")],
  ["file", () => require("./file/index.ts")],
  ["grains", () => require("./grains/index.ts")],
  ["group", () => require("./group/index.ts")],
  ["hashutil", () => require("./hashutil/index.ts")],
  ["http", () => require("./http/index.ts")],
  ["log", () => require("./log/index.ts")],
  ["match", () => require("./match/index.ts")],
  ["minion", () => require("./minion/index.ts")],
  ["netaddress", () => require("./netaddress/index.ts")],
  ["network", () => require("./network/index.ts")],
  ["pillar", () => require("./pillar/index.ts")],
  ["pkg", () => require("./pkg/index.ts")],
  ["pkgrepo", () => require("./pkgrepo/index.ts")],
  ["random", () => require("./random/index.ts")],
  ["saltutil", () => require("./saltutil/index.ts")],
  ["sdb", () => require("./sdb/index.ts")],
  ["service", () => require("./service/index.ts")],
  ["slsutil", () => require("./slsutil/index.ts")],
  ["state", () => require("./state/index.ts")],
  ["status", () => require("./status/index.ts")],
  ["sys", () => require("./sys/index.ts")],
  ["temp", () => require("./temp/index.ts")],
  ["test", () => require("./test/index.ts")],
  ["user", () => require("./user/index.ts")],
]);

function find<Kind extends keyof Module>(kind: Kind, name: string): NonNullable<Module[Kind]>[string] | undefined {
  const dot = name.indexOf(".");
  const table = dot < 0 ? undefined : loaders.get(name.slice(0, dot))?.().default[kind];
  const member = name.slice(dot + 1);
  return table && Object.hasOwn(table, member) ? (table[member] as NonNullable<Module[Kind]>[string]) : undefined;
}

const names = (kind: keyof Module): string[] =>
  [...loaders]
    .flatMap(([module, load]) => Object.keys(load().default[kind] ?? {}).map((member) => `${module}.${member}`))
    .sort();

export const registry: Registry = {
  findFunction: (name) => find("functions", name),
  findState: (name) => find("states", name),
  hasModule: (name) => loaders.has(name),
  functionNames: () => names("functions"),
  stateNames: () => names("states"),
};
