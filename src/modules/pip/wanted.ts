// Decides whether pip has anything to do, from one listing. virtualenv.managed shares it with pip.installed.
import type { Context } from "../../declare/context.ts";
import type { Step, StepResult } from "../../declare/steps.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { dict, isDict } from "../../value/value.ts";
import type { Installed, Pip, PipSetting } from "./pip.ts";
import { allows, normalName, parseRequirement, type Requirement } from "./requirement.ts";
import { listedIn } from "./requirement-files.ts";
import { meets } from "./version.ts";

export interface Survey {
  readonly installed: Installed;
  /** Those of `pkgs` that pip must be given. */
  readonly unmet: readonly Requirement[];
  readonly areFilesMet: boolean;
}

export function survey(pip: Pip, args: PipSetting, context: Context): Survey {
  const wanted = (args.pkgs ?? []).map(parseRequirement);
  const listed = listedIn(args.requirements ?? [], args, context);
  const installed = pip.installed();
  const isMet = (requirement: Requirement): boolean => {
    const present = requirement.name === undefined ? undefined : installed.get(normalName(requirement.name));
    if (!present || args.force_reinstall || args.ignore_installed || !allows(requirement, present.version))
      return false;
    if (!args.upgrade || requirement.specifiers.some((specifier) => /^==[^*]*$/.test(specifier))) return true;
    // Options that we do not read, in a file or in extra_args, may name other sources: then pip decides.
    if (requirement.isDirect || !wanted.includes(requirement) || args.extra_args?.length) return false;
    const isUpgrade = (version: string) => allows(requirement, version) && !meets(version, `<=${present.version}`);
    return pip.versionsOf(present.name)?.some(isUpgrade) === false;
  };
  return { installed, unmet: wanted.filter((entry) => !isMet(entry)), areFilesMet: listed?.every(isMet) ?? false };
}

export const installStep = (args: PipSetting): Step => ({ op: "call", name: "pip.install", keywords: dict(args) });

/** Reads the result of a step that called `pip.install` or `pip.uninstall`. */
export function transcriptOf(step: StepResult | undefined): { stdout: string; complaint: string | undefined } {
  const returned = isDict(step?.returned) ? step.returned : dict();
  const [retcode, stdout] = [returned.get("retcode"), String(returned.get("stdout"))];
  const complaint = redactCredentials(`pip exited with ${retcode}: ${returned.get("stderr") || stdout}`);
  return { stdout, complaint: retcode === 0 ? undefined : complaint };
}
