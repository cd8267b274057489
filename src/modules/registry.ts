// The table of modules. Each loads on first use, so start-up does not grow with the library.
import type { Registry } from "../declare/context.ts";
import type { Module } from "../declare/module.ts";

const loaders = new Map<string, () => { readonly default: Module }>([
  // One line a module, in alphabetical order.
  ["acl", () => require("./acl/index.ts")],
  ["alias", () => require("./alias/index.ts")],
  ["aliases", () => require("./aliases/index.ts")],
  ["alternatives", () => require("./alternatives/index.ts")],
  ["apache", () => require("./apache/index.ts")],
  ["apache_conf", () => require("./apache/conf.ts")],
  ["apache_module", () => require("./apache/module.ts")],
  ["apache_site", () => require("./apache/site.ts")],
  ["archive", () => require("./archive/index.ts")],
  ["cmd", () => require("./cmd/index.ts")],
  ["config", () => require("./config/index.ts")],
  ["cp", () => require("./cp/index.ts")],
  ["cron", () => require("./cron/index.ts")],
  ["debconf", () => require("./debconf/index.ts")],
  ["defaults", () => require("./defaults/index.ts")],
  ["dig", () => require("./dig/index.ts")],
  ["dnsutil", () => require("./dnsutil/index.ts")],
  ["docker", () => require("./docker/index.ts")],
  ["docker_container", () => ({ default: require("./docker/index.ts").container })],
  ["docker_image", () => ({ default: require("./docker/index.ts").image })],
  ["docker_network", () => ({ default: require("./docker/index.ts").network })],
  ["environ", () => require("./environ/index.ts")],
  ["event", () => require("./event/index.ts")],
  ["file", () => require("./file/index.ts")],
  ["firewalld", () => require("./firewalld/index.ts")],
  ["gem", () => require("./gem/index.ts")],
  ["git", () => require("./git/index.ts")],
  ["grains", () => require("./grains/index.ts")],
  ["group", () => require("./group/index.ts")],
  ["hashutil", () => require("./hashutil/index.ts")],
  ["host", () => require("./host/index.ts")],
  ["hosts", () => require("./hosts/index.ts")],
  ["http", () => require("./http/index.ts")],
  ["ini", () => require("./ini/index.ts")],
  ["iptables", () => require("./iptables/index.ts")],
  ["kmod", () => require("./kmod/index.ts")],
  ["locale", () => require("./locale/index.ts")],
  ["log", () => require("./log/index.ts")],
  ["match", () => require("./match/index.ts")],
  ["minion", () => require("./minion/index.ts")],
  ["module", () => require("./module/index.ts")],
  ["mount", () => require("./mount/index.ts")],
  ["mysql", () => require("./mysql/index.ts")],
  ["mysql_database", () => ({ default: require("./mysql/index.ts").database })],
  ["mysql_grants", () => ({ default: require("./mysql/index.ts").grants })],
  ["mysql_user", () => ({ default: require("./mysql/index.ts").user })],
  ["netaddress", () => require("./netaddress/index.ts")],
  ["network", () => require("./network/index.ts")],
  ["nftables", () => require("./nftables/index.ts")],
  ["npm", () => require("./npm/index.ts")],
  ["pillar", () => require("./pillar/index.ts")],
  ["pip", () => require("./pip/index.ts")],
  ["pkg", () => require("./pkg/index.ts")],
  ["pkgrepo", () => require("./pkgrepo/index.ts")],
  ["postgres", () => require("./postgres/index.ts")],
  ["postgres_cluster", () => ({ default: require("./postgres/index.ts").cluster })],
  ["postgres_database", () => ({ default: require("./postgres/index.ts").database })],
  ["postgres_extension", () => ({ default: require("./postgres/index.ts").extension })],
  ["postgres_group", () => ({ default: require("./postgres/index.ts").group })],
  ["postgres_privileges", () => ({ default: require("./postgres/index.ts").privileges })],
  ["postgres_schema", () => ({ default: require("./postgres/index.ts").schema })],
  ["postgres_tablespace", () => ({ default: require("./postgres/index.ts").tablespace })],
  ["postgres_user", () => ({ default: require("./postgres/index.ts").user })],
  ["random", () => require("./random/index.ts")],
  ["rsync", () => require("./rsync/index.ts")],
  ["saltutil", () => require("./saltutil/index.ts")],
  ["sdb", () => require("./sdb/index.ts")],
  ["selinux", () => require("./selinux/index.ts")],
  ["service", () => require("./service/index.ts")],
  ["shadow", () => require("./shadow/index.ts")],
  ["slsutil", () => require("./slsutil/index.ts")],
  ["ssh", () => require("./ssh/index.ts")],
  ["ssh_auth", () => require("./ssh_auth/index.ts")],
  ["ssh_known_hosts", () => require("./ssh_known_hosts/index.ts")],
  ["state", () => require("./state/index.ts")],
  ["status", () => require("./status/index.ts")],
  ["supervisord", () => require("./supervisord/index.ts")],
  ["sys", () => require("./sys/index.ts")],
  ["sysctl", () => require("./sysctl/index.ts")],
  ["temp", () => require("./temp/index.ts")],
  ["test", () => require("./test/index.ts")],
  ["timezone", () => require("./timezone/index.ts")],
  ["user", () => require("./user/index.ts")],
  ["virtualenv", () => require("./virtualenv/index.ts")],
  ["x509", () => require("./x509/index.ts")],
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
