// `saltbox uninstall`.
import { applyPlan, lockHost } from "../../setup/install/apply.ts";
import { Layout, ROLES, type Role } from "../../setup/install/layout.ts";
import { planUninstall } from "../../setup/install/uninstall.ts";
import { defineCommand, flag, UsageFailure } from "../flags.ts";
import { printLine } from "../stdio.ts";
import { installFlags, printDryRun, printStep, roleIn, saltNames } from "./install-shared.ts";

export default defineCommand({
  summary: "Stop and remove what 'saltbox install' put in place.",
  usage: "[master|minion]",
  details:
    "The word can be left out where only one of the two is installed. The configuration, keys and data stay, so " +
    "installing again brings back the same master or minion. Jobs that are running are left to finish.",
  flags: { purge: flag.switch("--purge", "Remove the configuration, keys and data too."), ...installFlags },
  examples: [
    ["minion", "Remove the service and the binary."],
    ["master --purge --dry-run", "Show all that a purge would remove."],
  ],
  async run({ words, flags }) {
    const role = words.length > 0 ? roleIn(words) : installedRole(flags.rootDir);
    const layout = new Layout(role, flags);
    using _lock = flags.dryRun ? undefined : lockHost(layout);
    const plan = await planUninstall(layout, saltNames(), flags.purge);
    if (flags.dryRun) printDryRun(plan);
    else {
      applyPlan(plan, printStep);
      for (const note of plan.notes) printLine(note);
    }
    return 0;
  },
});

function installedRole(rootDir: string | undefined): Role {
  const [role, other] = ROLES.filter((name) => new Layout(name, { rootDir }).recorded);
  if (role && !other) return role;
  throw new UsageFailure(`${role ? "Both are" : "Neither is"} installed here, so name master or minion.`);
}
