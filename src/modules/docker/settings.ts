// Salt's arguments for a container, as the fields of the Engine's interface that they stand for.
import { splitShellWords } from "../../formats/shell-words.ts";
import { type Arg, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, equals, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { dictAt } from "./engine.ts";

/** A list, or text with commas between. */
const items = (value: Value): Value[] => [
  ...(itemsOf(value) ?? (typeof value === "string" ? value.split(",") : [value])),
];
const texts = (value: Value): string[] => items(value).map(str);

/** A mapping, or a list of mappings and of `name=value` texts. */
export function pairs(value: Value, separator = "="): Map<string, string> {
  const split = (text: string): [string, string] => {
    const [name = "", ...rest] = text.split(separator);
    return [name, rest.join(separator)];
  };
  const entries = items(value).flatMap((item): [string, string][] =>
    isDict(item) ? Array.from(item, ([name, each]) => [str(name), str(each ?? "")]) : [split(str(item))],
  );
  return new Map(entries);
}

const joined = (separator: string) => (value: Value) =>
  Array.from(pairs(value, separator), (pair) => pair.join(separator));
const words = (value: Value): string[] => itemsOf(value)?.map(str) ?? splitShellWords(str(value));

function bytes(value: Value): number | undefined {
  const [, count, unit = ""] = /^(-?\d+)([bkmg]?)b?$/i.exec(str(value)) ?? [];
  return count ? Number(count) * 1024 ** "bkmg".indexOf(unit.toLowerCase()) : undefined;
}

/** `8080`, `53/udp` or `4505-4506`, each as `PORT/PROTOCOL`. */
function portsIn(text: string): string[] | undefined {
  const [, first, last = first, protocol = "tcp"] = /^(\d{1,5})(?:-(\d{1,5}))?(?:\/(tcp|udp|sctp))?$/.exec(text) ?? [];
  if (!first || Number(last) < Number(first)) return undefined;
  return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => `${Number(first) + index}/${protocol}`);
}

/** Each is `[[ADDRESS:]HOST_PORT:]PORT[/PROTOCOL]`. */
function portBindings(value: Value): Dict | undefined {
  const bindings = new Map<Value, Value[]>();
  for (const text of texts(value)) {
    const [, HostIp = "", outer = "", inner = ""] = /^(?:(?:\[?(.*?)\]?:)?([\d-]*):)?([^:]+)$/.exec(text) ?? [];
    const ports = portsIn(inner);
    const hostPorts = outer === "" ? [] : portsIn(outer)?.map((port) => port.replace(/\/.*/, ""));
    if (!ports || !hostPorts || (outer !== "" && ports.length > 1 && hostPorts.length !== ports.length))
      return undefined;
    for (const [index, port] of ports.entries()) {
      bindings
        .getOrInsert(port, [])
        .push(dict({ HostIp, HostPort: ports.length > 1 ? (hostPorts[index] ?? "") : outer }));
    }
  }
  return bindings;
}

const setOf = (names: readonly Value[]): Dict => new Map(names.map((name) => [name, new Map()]));

function exposedPorts(value: Value): Dict | undefined {
  const ports = texts(value).map(portsIn);
  return ports.every((each) => each !== undefined) ? setOf(ports.flat()) : undefined;
}

function restartPolicy(value: Value): Dict {
  const [Name = "", count = "0"] = value === false ? ["no"] : str(value).split(":");
  return dict({ Name, MaximumRetryCount: Number(count) });
}

const devices = (value: Value): Value =>
  texts(value).map((text) => {
    const [PathOnHost = "", PathInContainer = PathOnHost, CgroupPermissions = "rwm"] = text.split(":");
    return dict({ PathOnHost, PathInContainer, CgroupPermissions });
  });

const ulimits = (value: Value): Value =>
  Array.from(pairs(value), ([Name, limit]) => {
    const [soft, hard = soft] = limit.split(":");
    return dict({ Name, Soft: Number(soft), Hard: Number(hard) });
  });

interface Setting {
  readonly section: "Config" | "HostConfig";
  readonly field: string;
  readonly doc: string;
  readonly convert: (value: Value) => Value | undefined;
  /** The Engine picks a value when none is given, so a container that has one is no different for that. */
  readonly isChosen?: boolean;
}

const inner = (field: string, doc: string, convert: Setting["convert"], isChosen = false): Setting => ({
  section: "Config",
  field,
  doc,
  convert,
  isChosen,
});
const outer = (field: string, doc: string, convert: Setting["convert"], isChosen = false): Setting => ({
  section: "HostConfig",
  field,
  doc,
  convert,
  isChosen,
});
const whole = arg.integer("").parts.convert;

const SETTINGS: Readonly<Record<string, Setting>> = {
  command: inner("Cmd", "The command.", words),
  entrypoint: inner("Entrypoint", "The entry point.", words),
  environment: inner("Env", "Environment variables.", joined("=")),
  labels: inner("Labels", "Labels.", pairs),
  ports: inner("ExposedPorts", "Ports to expose.", exposedPorts),
  volumes: inner("Volumes", "Folders that are volumes.", (value) => setOf(texts(value))),
  user: inner("User", "The user.", str),
  working_dir: inner("WorkingDir", "The working folder.", str),
  hostname: inner("Hostname", "The host name.", str, true),
  domainname: inner("Domainname", "The domain name.", str, true),
  stop_signal: inner("StopSignal", "The signal that stops it.", str),
  stop_timeout: inner("StopTimeout", "Seconds that it gets to stop.", whole),
  tty: inner("Tty", "Give it a terminal.", isTruthy),
  interactive: inner("OpenStdin", "Keep its input open.", isTruthy),
  binds: outer("Binds", "Mounts, each as SOURCE:TARGET[:OPTIONS].", texts),
  port_bindings: outer("PortBindings", "Published ports, each as [[ADDRESS:]HOST_PORT:]PORT[/PROTOCOL].", portBindings),
  publish_all_ports: outer("PublishAllPorts", "Publish every exposed port.", isTruthy),
  restart_policy: outer("RestartPolicy", "no, always, unless-stopped or on-failure[:TIMES].", restartPolicy),
  network_mode: outer("NetworkMode", "bridge, host, none, container:NAME or a network.", str, true),
  links: outer("Links", "Links, each as CONTAINER:ALIAS.", joined(":")),
  volumes_from: outer("VolumesFrom", "Containers whose volumes it mounts.", texts),
  dns: outer("Dns", "Name servers.", texts),
  dns_search: outer("DnsSearch", "Search domains.", texts),
  extra_hosts: outer("ExtraHosts", "Lines for its hosts file, each as NAME:ADDRESS.", joined(":")),
  cap_add: outer("CapAdd", "Capabilities to add.", texts),
  cap_drop: outer("CapDrop", "Capabilities to drop.", texts),
  group_add: outer("GroupAdd", "Further groups.", texts),
  security_opt: outer("SecurityOpt", "Security options.", texts, true),
  privileged: outer("Privileged", "Give it every privilege.", isTruthy),
  read_only: outer("ReadonlyRootfs", "Mount its root read-only.", isTruthy),
  auto_remove: outer("AutoRemove", "Remove it when it exits.", isTruthy),
  init: outer("Init", "Run an init in it.", isTruthy),
  pid_mode: outer("PidMode", "host, to share the host's processes.", str),
  ipc_mode: outer("IpcMode", "Its IPC namespace.", str, true),
  devices: outer("Devices", "Devices, each as HOST[:CONTAINER[:PERMISSIONS]].", devices),
  tmpfs: outer("Tmpfs", "Folders in memory, with their options.", pairs),
  sysctls: outer("Sysctls", "Kernel parameters.", pairs),
  ulimits: outer("Ulimits", "Limits, each as NAME=SOFT[:HARD].", ulimits, true),
  mem_limit: outer("Memory", "Its memory, such as 512m.", bytes),
  memswap_limit: outer("MemorySwap", "Its memory and swap.", bytes, true),
  shm_size: outer("ShmSize", "The size of /dev/shm.", bytes, true),
  cpu_shares: outer("CpuShares", "Its share of the processors.", whole),
  cpu_period: outer("CpuPeriod", "The scheduler's period, in microseconds.", whole),
  cpu_quota: outer("CpuQuota", "Its time in each period.", whole),
  cpuset_cpus: outer("CpusetCpus", "The processors that it may use.", str),
  pids_limit: outer("PidsLimit", "The most processes that it may have.", whole),
  log_driver: outer("LogConfig:Type", "The logging driver.", str, true),
  log_opt: outer("LogConfig:Config", "Its options.", pairs, true),
};

const ALIASES = {
  cmd: "command",
  env: "environment",
  expose: "ports",
  publish: "port_bindings",
  restart: "restart_policy",
  workdir: "working_dir",
  stdin_open: "interactive",
  add_host: "extra_hosts",
  memory: "mem_limit",
  log_opts: "log_opt",
  rm: "auto_remove",
};

const argOf = ({ convert }: Setting, doc: string): Arg<Value | undefined> =>
  arg
    .custom(doc, "as `sys.state_doc docker_container.running` describes it", (value) =>
      value === null ? undefined : convert(value),
    )
    .optional();

export const settingArgs: Readonly<Record<string, Arg<Value | undefined>>> = Object.fromEntries([
  ...Object.entries(SETTINGS).map(([name, setting]) => [name, argOf(setting, setting.doc)]),
  ...Object.entries(ALIASES).flatMap(([alias, name]) =>
    SETTINGS[name] ? [[alias, argOf(SETTINGS[name], `The same as ${name}.`)]] : [],
  ),
]);

export const endpointArgs = {
  aliases: arg.strings("Further names for it there.").optional(),
  ipv4_address: arg.string("Its IPv4 address there.").optional(),
  ipv6_address: arg.string("Its IPv6 address there.").optional(),
};

export type Given = Readonly<Record<string, unknown>>;

function givenValues(args: Given): Map<Setting, Value | undefined> {
  const aliasOf = new Map(Object.entries(ALIASES).map(([alias, name]) => [name, alias]));
  const givenFor = (name: string) => (args[name] ?? args[aliasOf.get(name) ?? name]) as Value | undefined;
  const published = givenFor("port_bindings");
  const exposed = givenFor("ports");
  // The Engine publishes only what is exposed.
  const ports = setOf([exposed, published].flatMap((each) => (isDict(each) ? [...each.keys()] : [])));
  return new Map(
    Object.entries(SETTINGS).map(([name, setting]) => [
      setting,
      name === "ports" && ports.size > 0 ? ports : givenFor(name),
    ]),
  );
}

/** The body of the request that creates the container. */
export function creation(image: string, args: Given): Dict {
  const body = dict({ Image: image, HostConfig: new Map() });
  for (const [{ section, field }, value] of givenValues(args)) {
    if (value === undefined) continue;
    const [key = "", subkey] = field.split(":");
    const target = section === "Config" ? body : dictAt(body, section);
    target.set(key, subkey ? dictAt(target, key).set(subkey, value) : value);
  }
  return body;
}

/** The same value, in the one form that both the arguments and the Engine's answers can be brought to. */
function comparable(field: string, value: Value | undefined): Value {
  if (!isTruthy(value) || value === undefined) return null;
  if (field === "RestartPolicy" && ["", "no"].includes(str(isDict(value) ? (value.get("Name") ?? "") : "")))
    return null;
  if (field === "Env") return pairs(value);
  if (!Array.isArray(value) || field === "Cmd" || field === "Entrypoint" || value.some(isDict)) return value;
  const plain = (text: string) =>
    field === "Links" ? text.replace(/^\/(.*):\/.*\//, "$1:") : text.replace(/^CAP_/, "");
  return value.map((item) => plain(str(item))).sort();
}

const MERGED_WITH_THE_IMAGES = ["Env", "Labels", "ExposedPorts", "Volumes"];

/** By section and field, the old and the new value of whatever a container made from `args` would have otherwise. */
export function differences(container: Dict, image: Dict, args: Given): Dict {
  const found = new Map<Value, Dict>();
  const given = givenValues(args);
  const hasOwnEntrypoint = SETTINGS.entrypoint !== undefined && given.get(SETTINGS.entrypoint) !== undefined;
  for (const [{ section, field, isChosen }, value] of given) {
    if (isChosen && value === undefined) continue;
    const [key = "", subkey] = field.split(":");
    const read = (from: Dict) =>
      comparable(field, subkey ? dictAt(dictAt(from, section), key).get(subkey) : dictAt(from, section).get(key));
    const inherited = field === "Cmd" && hasOwnEntrypoint ? null : read(image);
    const own = value === undefined ? inherited : comparable(field, value);
    const isMerged = MERGED_WITH_THE_IMAGES.includes(field) && isDict(inherited);
    const wanted = isMerged ? new Map([...inherited, ...(isDict(own) ? own : [])]) : own;
    const old = read(container);
    if (!equals(old, wanted))
      found
        .getOrInsert(section, new Map())
        .set(field, field === "Env" ? changedNames(old, wanted) : dict({ old, new: wanted }));
  }
  return found;
}

/** Variables often hold secrets, so only their names are reported. */
function changedNames(old: Value, wanted: Value): Dict {
  const differing = (own: Value, other: Value) =>
    isDict(own) ? [...own.keys()].filter((name) => !isDict(other) || other.get(name) !== own.get(name)) : [];
  return dict({ old: differing(old, wanted), new: differing(wanted, old) });
}
