// Services as the scripts in /etc/init.d: SysV init and OpenRC.
import { findProgram, isExecutable } from "../../host/program-path.ts";
import { query } from "../../host/query.ts";
import { systemFolder } from "../../host/system-file.ts";
import { Missing } from "../../value/failure.ts";
import type { ServiceManager } from "./manager.ts";

const FOLDER = "/etc/init.d";

const isAvailable = (name: string): boolean => isExecutable(`${FOLDER}/${name}`);

const names = (): string[] => systemFolder(FOLDER).filter(isAvailable);

/** `service` keeps our environment from the daemon. */
const scriptCommand = (name: string, action: string): string[] =>
  findProgram("service") ? ["service", name, action] : [`${FOLDER}/${name}`, action];

function enabledNames(): string[] {
  const bySysv = ["S", 2, 3, 4, 5]
    .flatMap((level) => systemFolder(`/etc/rc${level}.d`))
    .flatMap((link) => /^S\d\d(.+)/.exec(link)?.[1] ?? []);
  const byOpenrc = systemFolder("/etc/runlevels").flatMap((level) => systemFolder(`/etc/runlevels/${level}`));
  return [...bySysv, ...byOpenrc];
}

function bootCommands(name: string, isOn: boolean): string[][] {
  if (findProgram("update-rc.d")) {
    // Only links that exist can be switched, and `defaults` makes them if there are none.
    return ["defaults", isOn ? "enable" : "disable"].map((word) => ["update-rc.d", name, word]);
  }
  if (findProgram("chkconfig")) return [["chkconfig", name, isOn ? "on" : "off"]];
  if (findProgram("rc-update")) return [isOn ? ["rc-update", "add", name] : ["rc-update", "--all", "delete", name]];
  throw new Missing("Choosing what starts at boot needs update-rc.d, chkconfig or rc-update, and none is installed.");
}

const isRunning = (name: string): boolean => isAvailable(name) && query(scriptCommand(name, "status")).retcode === 0;

export const INIT_SCRIPTS: ServiceManager = {
  names,
  enabledNames,
  disabledNames: () => [...new Set(names()).difference(new Set(enabledNames()))],
  runningNames: () => names().filter(isRunning),
  isAvailable,
  isEnabled: (name) => enabledNames().includes(name),
  isRunning,
  isStale: () => false,
  commands: (action, name) =>
    action === "enable" || action === "disable"
      ? bootCommands(name, action === "enable")
      : [scriptCommand(name, action)],
  statusCommand: (name) => scriptCommand(name, "status"),
};
