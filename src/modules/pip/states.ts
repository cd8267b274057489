// pip's states.

import { defineState, type Outcome, unchanged } from "../../declare/state.ts";
import { redactCredentials } from "../../formats/url-credentials.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { textOrOff } from "../file/arguments.ts";
import { type InstallArgs, installArgs, placeArgs, sessionArgs, use_vt } from "./arguments.ts";
import { type Installed, Pip, parseInstalled, versionChanges } from "./pip.ts";
import { normalName, packageOperand, parseRequirement, splitPackages } from "./requirement.ts";
import { listedIn } from "./requirement-files.ts";
import { installStep, type Survey, survey, transcriptOf } from "./wanted.ts";

const pending = (comment: string): Outcome => ({ result: null, comment, changes: new Map() });

/** The keys are Salt's, `???` for a package whose name is unknown included. */
function installChanges(args: InstallArgs, before: Survey, after: Installed, stdout: string): Dict {
  const reported = /^Successfully installed (.*)/m.exec(stdout)?.[1]?.split(" ").map(normalName) ?? [];
  if (reported.length === 0 && versionChanges(before.installed, after).size === 0) return new Map();
  const changes = dict({
    requirements: args.requirements.length > 0 || undefined,
    editable: args.editable.length > 0 || undefined,
  });
  if (changes.size > 0) return changes;
  for (const { name, text } of before.unmet) {
    if (name === undefined) {
      changes.set(`${redactCredentials(text)}==???`, "Installed");
      continue;
    }
    const [old, version] = [before.installed, after].map((packages) => packages.get(normalName(name))?.version);
    const isNew = version !== old || reported.includes(normalName(`${name}-${version}`));
    if (version && isNew) changes.set(`${name.replace(/[-_]+/g, "-")}==${version}`, "Installed");
  }
  return changes;
}

const { saltenv: _, ...installedArgs } = installArgs;

export const installed = defineState({
  doc: "Keep Python packages installed. pip runs only if the list of installed packages leaves something to do.",
  args: {
    name: arg.string("A requirement such as `django>=4,<5`. `pkgs`, `requirements` or `editable` takes its place."),
    ...installedArgs,
    pip_bin: textOrOff("An older name for `bin_env`."),
  },
  observe({ name, pip_bin, ...given }, context) {
    const isNamed = given.pkgs.length + given.requirements.length + given.editable.length === 0;
    const pkgs = (isNamed ? splitPackages(name) : given.pkgs).map(packageOperand);
    const args = { ...given, pkgs, bin_env: given.bin_env ?? pip_bin, saltenv: context.saltenv };
    const pip = new Pip(args, context);
    return { args, listing: pip.listing, ...survey(pip, args, context) };
  },
  plan(_given, { args, listing, ...before }) {
    const unmet = before.unmet.map(({ text }) => text);
    const work = [...unmet, ...(before.areFilesMet ? [] : args.requirements), ...args.editable];
    if (work.length === 0) return unchanged("All the packages are installed");
    const shown = redactCredentials(work.join(", "));
    return {
      kind: "change",
      // pip also gets what is met already, so that it keeps those versions within their bounds.
      steps: [
        installStep({
          ...args,
          pkgs: args.pkgs.filter((text) => unmet.includes(text) || !parseRequirement(text).isDirect),
        }),
        listing,
      ],
      predicted: pending(`pip would install ${shown}`),
      applied([install, list]) {
        const { stdout, complaint } = transcriptOf(install);
        const changes = installChanges(args, before, parseInstalled(list?.answer?.stdout ?? ""), stdout);
        const comment = complaint ?? (changes.size > 0 ? `Installed ${shown}` : `pip had nothing to do for ${shown}`);
        return { result: !complaint, comment, changes };
      },
    };
  },
});

export const removed = defineState({
  doc: "Keep Python packages uninstalled.",
  args: {
    name: arg.string("The package's name."),
    requirements: installArgs.requirements,
    ...placeArgs,
    ...sessionArgs,
    use_vt,
  },
  observe(args, context) {
    const listed = listedIn(args.requirements, { ...args, saltenv: context.saltenv }, context);
    if (!listed) throw new Failure("To remove packages, a requirements file may hold only names and versions.");
    const pip = new Pip(args, context);
    const present = pip.installed();
    const names = [...splitPackages(args.name), ...listed.map(({ name }) => name ?? "")];
    const doomed = [...new Set(names)].filter((name) => present.has(normalName(name)));
    return { doomed, steps: [pip.command(["uninstall", "--yes", ...doomed]), pip.listing] };
  },
  plan({ name }, { doomed, steps }) {
    if (doomed.length === 0) return unchanged(`${name} is not installed`);
    return {
      kind: "change",
      steps,
      predicted: pending(`pip would remove ${doomed.join(", ")}`),
      applied([uninstall, list]) {
        // pip succeeds without removing a package that belongs to the system or to another environment.
        const after = parseInstalled(list?.answer?.stdout ?? "");
        const gone = doomed.filter((entry) => !after.has(normalName(entry)));
        const result = gone.length === doomed.length;
        const comment = result ? `Removed ${gone.join(", ")}` : `pip left some in place: ${uninstall?.answer?.stdout}`;
        return { result, comment, changes: new Map(gone.map((entry) => [entry, "Removed"])) };
      },
    };
  },
});

export const uptodate = defineState({
  doc: "Keep every Python package at its newest version.",
  args: { name: arg.string("Only a label."), ...placeArgs, use_vt },
  observe(args, context) {
    const pip = new Pip(args, context);
    const names = [...pip.upgrades().keys()];
    const before: Installed = names.length > 0 ? pip.installed() : new Map();
    return { names, before, steps: [pip.command(["install", "--upgrade", ...names]), pip.listing] };
  },
  plan(_args, { names, before, steps }) {
    if (names.length === 0) return unchanged("All the packages are up to date");
    return {
      kind: "change",
      steps,
      predicted: pending(`pip would upgrade ${names.join(", ")}`),
      applied([, list]) {
        const changes = versionChanges(before, parseInstalled(list?.answer?.stdout ?? ""));
        const comment = changes.size > 0 ? "Upgraded the packages" : `Other packages hold back ${names.join(", ")}`;
        return { result: true, comment, changes };
      },
    };
  },
});
