// Reading SELinux's mode, booleans, file contexts and ports, and the command lines that change them.
import { existsSync } from "node:fs";
import { operand, runTool } from "../../host/query.ts";
import { readText } from "../../host/text-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";

export const untested = (doc: string): string => `${doc} Not yet tested against the real SELinux.`;

export const CONFIG_PATH = "/etc/selinux/config";
const MODES = new Map([
  ["enforcing", "Enforcing"],
  ["1", "Enforcing"],
  ["permissive", "Permissive"],
  ["0", "Permissive"],
  ["disabled", "Disabled"],
]);

export const modeArg = arg.custom("The mode.", "enforcing, permissive or disabled", (value) =>
  MODES.get(str(value).toLowerCase()),
);

export const currentMode = (): string => runTool(["getenforce"]).stdout;
export const readConfig = (): string => (existsSync(CONFIG_PATH) ? readText(CONFIG_PATH) : "");
export const modeIn = (config: string): string | undefined =>
  MODES.get(/^SELINUX=(\w+)/m.exec(config)?.[1]?.toLowerCase() ?? "");

export function withMode(config: string, mode: string): string {
  const line = `SELINUX=${mode.toLowerCase()}`;
  return /^SELINUX=/m.test(config)
    ? config.replace(/^SELINUX=.*/m, line)
    : `${config.replace(/[^\n]$/, "$&\n")}${line}\n`;
}

export interface BooleanRow {
  readonly State: string;
  readonly Default: string;
  readonly Description: string;
}

export function listBooleans(): Map<string, BooleanRow> {
  const rows = runTool(["semanage", "boolean", "--list"]).stdout.matchAll(/^(\S+) +\((on|off) *, *(on|off)\) *(.*)$/gm);
  return new Map(
    rows.map(([, name = "", State = "", Default = "", Description = ""]) => [name, { State, Default, Description }]),
  );
}

export const setBoolean = (name: string, isOn: boolean, persist: boolean): string[] => [
  "setsebool",
  ...(persist ? ["-P"] : []),
  operand("a boolean's name", name),
  isOn ? "on" : "off",
];

export const FILE_TYPES = {
  a: "all files",
  f: "regular file",
  d: "directory",
  c: "character device",
  b: "block device",
  s: "socket",
  l: "symbolic link",
  p: "named pipe",
} as const;
export type FileType = keyof typeof FILE_TYPES;

export const fileTypeArg = arg.oneOf("The kind of file, as semanage's letter.", Object.keys(FILE_TYPES) as FileType[]);

/** A level may hold colons of its own. */
function contextParts(context: string): Record<string, string> {
  const [sel_user = "", sel_role = "", sel_type = "", ...level] = context.split(":");
  return { sel_user, sel_role, sel_type, sel_level: level.join(":") };
}

/** A local rule is listed after the policy's own, and overrides it. */
export function findFileContext(filespec: string, type: FileType | undefined): Record<string, string> | undefined {
  const row = new RegExp(`^(.+?) +(${Object.values(FILE_TYPES).join("|")}) +(\\S+) *$`, "gm");
  const rows = [...runTool(["semanage", "fcontext", "--list"]).stdout.matchAll(row)];
  const [, , filetype, context] =
    rows.findLast(([, spec, kind]) => spec === filespec && (!type || kind === FILE_TYPES[type])) ?? [];
  return filetype && context ? { filespec, filetype, ...contextParts(context) } : undefined;
}

export interface Labels {
  readonly sel_type?: string | undefined;
  readonly sel_user?: string | undefined;
  readonly sel_level?: string | undefined;
}

export const labelsFit = (found: Record<string, string>, wanted: Labels): boolean =>
  (["sel_type", "sel_user", "sel_level"] as const).every(
    (key) => wanted[key] === undefined || wanted[key] === found[key],
  );

export const labelOptions = ({ sel_type, sel_user, sel_level }: Labels): string[] =>
  Object.entries({ type: sel_type, seuser: sel_user, range: sel_level }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}=${value}`],
  );

export const restorecon = (path: string, isRecursive: boolean, ...flags: string[]): string[] => [
  "restorecon",
  "-v",
  ...flags,
  ...(isRecursive ? ["-R"] : []),
  "--",
  path,
];

export interface Relabelling {
  readonly path: string;
  readonly before: Record<string, string>;
  readonly after: Record<string, string>;
}

/** restorecon has reported in two wordings. */
export function pendingRelabellings(path: string, isRecursive: boolean): Relabelling[] {
  const report = runTool(restorecon(path, isRecursive, "-n")).stdout;
  const lines = [
    ...report.matchAll(/^Would relabel (.*) from (\S+) to (\S+)$/gm),
    ...report.matchAll(/^restorecon reset (.*) context (\S+)->(\S+)$/gm),
  ];
  return lines.map(([, path = "", before = "", after = ""]) => ({
    path,
    before: contextParts(before),
    after: contextParts(after),
  }));
}

export interface Port {
  readonly protocol: string;
  readonly port: string;
}

/** `name` is `tcp/8080` or `udp/5000-5010`, unless both parts are given. */
export function portOf(name: string, protocol: string | undefined, port: string | undefined): Port {
  const text = protocol && port ? `${protocol}/${port}` : name;
  const [, kind, number] = /^(tcp|udp|dccp|sctp)\/(\d+(?:-\d+)?)$/.exec(text) ?? [];
  if (!kind || !number) throw new Failure(`'${text}' is not a protocol and a port, such as tcp/8080.`);
  return { protocol: kind, port: number };
}

/** The types that name exactly this port or range. */
export const portTypes = ({ protocol, port }: Port): string[] =>
  [...runTool(["semanage", "port", "--list"]).stdout.matchAll(/^(\S+) +(\w+) +(\d.*)$/gm)]
    .filter(([, , kind, ports = ""]) => kind === protocol && ports.trim().split(", ").includes(port))
    .map(([, type = ""]) => type);
