// What the service functions and states need from an init system, and which one is in charge here.
import { findProgram } from "../../host/program-path.ts";
import { query } from "../../host/query.ts";
import type { Dict } from "../../value/value.ts";
import { INIT_SCRIPTS } from "./init-scripts.ts";
import { isSystemdBooted, SYSTEMD } from "./systemd.ts";

export type Action = "start" | "stop" | "restart" | "reload" | "force-reload" | "enable" | "disable";

export interface ServiceManager {
  names(): string[];
  enabledNames(): string[];
  disabledNames(): string[];
  runningNames(): string[];
  isAvailable(name: string): boolean;
  isEnabled(name: string): boolean;
  isRunning(name: string): boolean;
  /** Whether its definition has changed since the init system read it. */
  isStale(name: string): boolean;
  /** The commands that carry out an action. */
  commands(action: Action, name: string, waits: boolean): string[][];
  /** The command that describes a service to a person. */
  statusCommand(name: string): string[];
}

export const hasSystemd = (): boolean => findProgram("systemctl") !== undefined;

/** In a chroot, an image being built or most containers, systemd is installed but nothing has started it. */
export const isOffline = (grains: Dict): boolean =>
  !isSystemdBooted() && hasSystemd() && grains.get("init") !== "sysvinit";

/** Where systemd is installed but not running, an init script can do more than a unit can. */
export function managerFor(name?: string): ServiceManager {
  if (isSystemdBooted()) return SYSTEMD;
  const hasScript = name === undefined ? INIT_SCRIPTS.names().length > 0 : INIT_SCRIPTS.isAvailable(name);
  return hasScript || !hasSystemd() ? INIT_SCRIPTS : SYSTEMD;
}

/** systemd knows its services' processes, so there `signature` is not needed. */
export function isRunning(name: string, signature: string | undefined): boolean {
  if (!signature || isSystemdBooted()) return managerFor(name).isRunning(name);
  // This process's own command line may hold the expression.
  const pids = query(["pgrep", "-f", "--", signature]).stdout.split("\n");
  return pids.some((pid) => pid !== "" && Number(pid) !== process.pid);
}
