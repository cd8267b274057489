// Services as systemd's units. Questions about unit files are answered even where systemd is not running.
import { existsSync, readlinkSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { query, runTool } from "../../host/query.ts";
import { systemFolder, unlessRefused } from "../../host/system-file.ts";
import { INIT_SCRIPTS } from "./init-scripts.ts";
import type { ServiceManager } from "./manager.ts";

const UNIT_FOLDERS = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"].map((top) => `${top}/systemd/system`);
const UNIT_SUFFIX = /\.(service|socket|device|mount|automount|swap|target|path|timer)$/;
const JOURNAL_LINES = 10;

export const DAEMON_RELOAD = ["systemctl", "daemon-reload"];

export const isSystemdBooted = (): boolean => existsSync("/run/systemd/system");

const unitOf = (name: string): string => (UNIT_SUFFIX.test(name) ? name : `${name}.service`);

const namesOf = (units: readonly string[]): string[] =>
  units.filter((unit) => UNIT_SUFFIX.test(unit)).map((unit) => unit.replace(/\.service$/, ""));

const systemctl = (name: string, ...words: string[]): string[] => ["systemctl", ...words, "--", unitOf(name)];

/** A query that fails is an error, so that a systemd which does not answer is not taken for a missing service. */
const linesFrom = (argv: readonly string[]): string[] =>
  runTool(argv, { timeoutMs: limits.systemQueryMsMax }).stdout.split("\n");

const listed = (...words: string[]): string[][] =>
  linesFrom(["systemctl", "--no-legend", "--full", "--plain", ...words]).map((line) => line.trim().split(/\s+/));

export const unitsThatAre = (wanted: string): string[] =>
  namesOf(listed("list-unit-files").flatMap(([unit = "", state]) => (state === wanted ? unit : [])));

/** With no names given, all that are set. */
export const propertiesOf = (name: string, ...wanted: string[]): Map<string, string> =>
  new Map(
    linesFrom(systemctl(name, "show", ...wanted.map((property) => `--property=${property}`))).map((line) => {
      const [property = "", ...value] = line.split("=");
      return [property, value.join("=")];
    }),
  );

function isOnDisk(name: string): boolean {
  const files = [unitOf(name), unitOf(name).replace(/@.*(?=\.)/, "@")];
  const hasFile = UNIT_FOLDERS.some((folder) => files.some((file) => existsSync(`${folder}/${file}`)));
  return hasFile || INIT_SCRIPTS.isAvailable(name.replace(/\.service$/, ""));
}

/** A template such as `getty@` has no state until it is given an instance. */
const canBeLoaded = (name: string): boolean => isSystemdBooted() && !/@\.\w+$/.test(unitOf(name));

function isStale(name: string): boolean {
  if (!canBeLoaded(name)) return false;
  const properties = propertiesOf(name, "LoadState", "NeedDaemonReload");
  return (
    properties.get("NeedDaemonReload") === "yes" || (properties.get("LoadState") === "not-found" && isOnDisk(name))
  );
}

const unitNames = (): string[] => namesOf(UNIT_FOLDERS.flatMap(systemFolder));

/** systemd runs these too, but does not list them among its unit files. */
const withoutUnits = (scripts: readonly string[]): string[] => [...new Set(scripts).difference(new Set(unitNames()))];

export const isMasked = (name: string, isRuntime: boolean): boolean =>
  unlessRefused(() => readlinkSync(`${isRuntime ? "/run" : "/etc"}/systemd/system/${unitOf(name)}`)) === "/dev/null";

export const maskCommand = (action: "mask" | "unmask", name: string, isRuntime: boolean): string[] =>
  systemctl(name, action, ...(isRuntime ? ["--runtime"] : []));

export const SYSTEMD: ServiceManager = {
  names: () => [...unitNames(), ...INIT_SCRIPTS.names()],
  enabledNames: () => [...unitsThatAre("enabled"), ...withoutUnits(INIT_SCRIPTS.enabledNames())],
  disabledNames: () => [...unitsThatAre("disabled"), ...withoutUnits(INIT_SCRIPTS.disabledNames())],
  runningNames: () =>
    isSystemdBooted() ? namesOf(listed("list-units", "--state=running").map(([unit = ""]) => unit)) : [],
  isAvailable: (name) =>
    isOnDisk(name) || (canBeLoaded(name) && propertiesOf(name, "LoadState").get("LoadState") !== "not-found"),
  isEnabled: (name) => query(systemctl(name, "is-enabled")).retcode === 0,
  isRunning: (name) => canBeLoaded(name) && query(systemctl(name, "is-active")).retcode === 0,
  isStale,
  commands: (action, name, waits) => [systemctl(name, action, ...(waits ? [] : ["--no-block"]))],
  statusCommand: (name) => systemctl(name, "status", "--no-pager", "--full", `--lines=${JOURNAL_LINES}`),
};
