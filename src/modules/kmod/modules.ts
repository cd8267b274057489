// Kernel modules: which there are, which are loaded, and which are loaded at boot.
import { release } from "node:os";
import { basename } from "node:path";
import type { Context } from "../../declare/context.ts";
import { readSettings, rewriteSteps, type SettingsFile, withLine } from "../../declare/settings-file.ts";
import type { Step } from "../../declare/steps.ts";
import { runTool } from "../../host/query.ts";
import { systemRows } from "../../host/system-file.ts";

/** The kernel makes no difference between a dash and an underscore. */
export const canonical = (name: string): string => name.replaceAll("-", "_");

const folder = (): string => `/lib/modules/${release()}`;

const namesOfFiles = (paths: readonly string[]): string[] =>
  paths.flatMap((path) => /^(.+)\.ko(\.\w+)?$/.exec(basename(path))?.[1] ?? []).map(canonical);

export const builtIn = (): string[] => namesOfFiles(systemRows(`${folder()}/modules.builtin`).flat());

export function available(): string[] {
  const listed = namesOfFiles(systemRows(`${folder()}/modules.dep`).map(([file = ""]) => file.replace(/:$/, "")));
  return [...new Set([...builtIn(), ...listed])].sort();
}

export const loadedModules = () =>
  runTool(["lsmod"])
    .stdout.split("\n")
    .slice(1)
    .map((line) => line.split(/\s+/))
    .map(([module = "", size, depcount, users]) => ({ size, module, depcount, deps: users?.split(",") ?? [] }));

export const loadedNames = (): string[] =>
  loadedModules()
    .map(({ module }) => module)
    .sort();

export const readBootList = ({ grains }: Context): SettingsFile =>
  readSettings(grains.has("systemd") ? "/etc/modules-load.d/salt_managed.conf" : "/etc/modules");

const nameOn = (line: string): string => canonical(/^\s*([^\s#;]*)/.exec(line)?.[1] ?? "");

export const namesIn = (list: SettingsFile): string[] => [...new Set(list.lines.map(nameOn).filter(Boolean))].sort();

export function enlistSteps(list: SettingsFile, names: readonly string[]): Step[] {
  const lines = names
    .filter((name) => !namesIn(list).includes(canonical(name)))
    .reduce((sofar, name) => withLine(sofar, name, (old) => old.replace(/^#/, "").trim() === name), list.lines);
  return rewriteSteps(list, lines);
}

export function delistSteps(list: SettingsFile, names: readonly string[], leavesComment: boolean): Step[] {
  const isUnwanted = (line: string) => names.map(canonical).includes(nameOn(line));
  const lines = list.lines.flatMap((line) => (!isUnwanted(line) ? [line] : leavesComment ? [`#${line}`] : []));
  return rewriteSteps(list, lines);
}
