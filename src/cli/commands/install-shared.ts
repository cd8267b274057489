// What `saltbox install` and `saltbox uninstall` share.
import { ROLES, type Role } from "../../setup/install/layout.ts";
import type { Plan } from "../../setup/install/plan.ts";
import { flag, UsageFailure } from "../flags.ts";
import { pathArg } from "../shared-flags.ts";
import { printLine } from "../stdio.ts";

export const installFlags = {
  dryRun: flag.switch("--dry-run", "Print the plan, and change nothing."),
  configDir: flag.value(
    "-c, --config-dir=DIR",
    pathArg("The configuration folder; by default the one that was installed with, or else /etc/saltbox."),
  ),
  rootDir: flag.value("--root-dir=DIR", pathArg("Keep everything under DIR, and never call systemd.")),
};

export function roleIn(words: readonly string[]): Role {
  const role = ROLES.find((name) => name === words[0]);
  if (!role || words.length > 1) throw new UsageFailure("Name master or minion.");
  return role;
}

export function saltNames(): string[] {
  const { commands }: typeof import("../dispatch.ts") = require("../dispatch.ts");
  return [...commands.values()].flatMap(({ saltName }) => saltName ?? []);
}

export const printStep = (line: string): void => void printLine(`- ${line}`);

export const isIdle = ({ steps }: Plan): boolean => !steps.some((step) => step.says);

export function printDryRun(plan: Plan, first: readonly string[] = []): void {
  const lines = [...first, ...plan.steps.flatMap((step) => step.says ?? [])];
  printLine(lines.length > 0 ? "This is a dry run. A real one would:" : "Nothing to change.");
  for (const line of lines) printStep(line);
  for (const note of plan.notes) printLine(note);
}
