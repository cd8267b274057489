// What systemd, and the init scripts of hosts without it, say about services.
import { isExecutable } from "../../host/program-path.ts";
import { query } from "../../host/query.ts";
import { systemFolder } from "../../host/system-file.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";

export interface ServiceManager {
  names(): string[];
  isAvailable(name: string): boolean;
  isEnabled(name: string): boolean;
  isRunning(name: string): boolean;
}

/** A query that fails is an error, so that a systemd which does not answer is not taken for a missing service. */
function systemctl(...words: string[]): string {
  const { retcode, stdout, stderr } = query(["systemctl", "--no-pager", ...words]);
  if (retcode !== 0) throw new Failure(`systemctl ${words[0]} failed: ${stderr}`);
  return stdout;
}

const systemctlAgrees = (question: string, name: string): boolean =>
  query(["systemctl", question, "--", name]).retcode === 0;

const SYSTEMD: ServiceManager = {
  names: () =>
    systemctl("list-unit-files", "--no-legend", "--full")
      .split("\n")
      .flatMap((line) => /^\S+/.exec(line)?.[0].replace(/\.service$/, "") ?? [])
      // A template cannot be asked about without an instance.
      .filter((name) => !/@(\.|$)/.test(name)),
  isAvailable: (name) => systemctl("show", "--property=LoadState", "--", name) !== "LoadState=not-found",
  isEnabled: (name) => systemctlAgrees("is-enabled", name),
  isRunning: (name) => systemctlAgrees("is-active", name),
};

/** SysV init and OpenRC. `etc` is the folder that holds init.d. */
export function initScripts(etc: string): ServiceManager {
  const scriptOf = (name: string) => `${etc}/init.d/${name}`;
  const isAvailable = (name: string) => !name.includes("/") && isExecutable(scriptOf(name));
  const startedBySysv = () =>
    ["S", 2, 3, 4, 5]
      .flatMap((level) => systemFolder(`${etc}/rc${level}.d`))
      .flatMap((link) => /^S\d\d(.+)/.exec(link)?.[1] ?? []);
  const startedByOpenrc = () =>
    systemFolder(`${etc}/runlevels`).flatMap((level) => systemFolder(`${etc}/runlevels/${level}`));
  return {
    names: () => systemFolder(`${etc}/init.d`).filter(isAvailable),
    isAvailable,
    isEnabled: (name) => startedBySysv().includes(name) || startedByOpenrc().includes(name),
    isRunning: (name) => isAvailable(name) && query([scriptOf(name), "status"]).retcode === 0,
  };
}

export const managerFor = (grains: Dict): ServiceManager =>
  grains.get("init") === "systemd" ? SYSTEMD : initScripts("/etc");
