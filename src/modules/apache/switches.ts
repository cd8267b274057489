// Apache's modules, sites and configuration snippets, which Debian turns on and off with a2enmod and its kin.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import { entryAt } from "../../host/entry.ts";
import { type Answer, query } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict, isDict } from "../../value/value.ts";

const KINDS = {
  mod: { noun: "module", title: "Mod", folder: "mods", suffix: ".load" },
  site: { noun: "site", title: "Site", folder: "sites", suffix: ".conf" },
  conf: { noun: "configuration snippet", title: "Conf", folder: "conf", suffix: ".conf" },
};

type Kind = keyof typeof KINDS;

/** The tools expand wildcards and split at spaces, so a name with those would reach other files. */
const nameArg = (kind: Kind) =>
  arg.custom(`The ${KINDS[kind].noun}'s name.`, "a file's name, with no space, wildcard or leading dash", (value) =>
    typeof value === "string" && /^(?!-)[\p{L}\d_.+@:=,-]+$/u.test(value)
      ? value.replace(/\.(conf|load)$/, "")
      : undefined,
  );

function isIn(state: "enabled" | "available", kind: Kind, name: string): boolean {
  const { folder, suffix } = KINDS[kind];
  const has = (file: string) => entryAt(`/etc/apache2/${folder}-${state}/${file}${suffix}`) !== undefined;
  return has(name) || (kind === "site" && name === "default" && has("000-default"));
}

const toolOf = (kind: Kind, enables: boolean): string => `a2${enables ? "en" : "dis"}${kind}`;

function command(kind: Kind, enables: boolean, name: string): string[] {
  const isDebianDefault =
    kind === "site" && name === "default" && !entryAt("/etc/apache2/sites-available/default.conf");
  return [toolOf(kind, enables), isDebianDefault ? "000-default" : name];
}

const successOf = (kind: Kind, enables: boolean, name: string): string =>
  `${KINDS[kind].title} ${name} ${enables ? "enabled" : "disabled"}`;

function failureOf(kind: Kind, name: string, { stdout, stderr }: Answer): string {
  if (!isIn("available", kind, name)) return `${KINDS[kind].title} ${name} Not found`;
  if (!stdout.includes("essential module")) return stderr || stdout;
  return `Debian deems ${name} essential, and wants a typed confirmation. To insist, run: a2dismod --force ${name}`;
}

function switchFunction(kind: Kind, enables: boolean) {
  const { noun, title } = KINDS[kind];
  const verb = enables ? "Enable" : "Disable";
  return defineFunction({
    doc: `${verb} an Apache ${noun}, and return the \`Status\`. Apache is not reloaded.`,
    args: { [kind]: nameArg(kind) },
    run(args, context) {
      const name = args[kind] ?? "";
      const answer = query(command(kind, enables, name));
      const { retcode } = answer;
      if (retcode !== 0) context.job.retcode = retcode;
      const Status = retcode === 0 ? successOf(kind, enables, name) : failureOf(kind, name, answer);
      return dict({ Name: `Apache2 ${verb} ${title}`, [title]: name, Status });
    },
  });
}

export const switchFunctions = (kind: Kind) => ({
  [toolOf(kind, true)]: switchFunction(kind, true),
  [toolOf(kind, false)]: switchFunction(kind, false),
  [`check_${kind}_enabled`]: defineFunction({
    doc: `Return whether an Apache ${KINDS[kind].noun} is enabled.`,
    args: { [kind]: nameArg(kind) },
    run: (args) => isIn("enabled", kind, args[kind] ?? ""),
  }),
});

function switchState(kind: Kind, enables: boolean) {
  const { noun, folder } = KINDS[kind];
  const goal = enables ? "enabled" : "disabled";
  return defineState({
    doc: `Keep an Apache ${noun} ${goal}, on Debian and its derivatives. Apache is not reloaded.`,
    args: { name: nameArg(kind) },
    observe({ name }) {
      const isEnabled = isIn("enabled", kind, name);
      if (enables && !isEnabled && !isIn("available", kind, name)) {
        throw new Missing(`There is no ${noun} ${name} in /etc/apache2/${folder}-available.`);
      }
      return isEnabled;
    },
    plan({ name }, isEnabled) {
      if (isEnabled === enables) return unchanged(`The ${noun} ${name} is ${goal}`);
      const changes = dict(enables ? { old: null, new: name } : { old: name, new: null });
      return {
        kind: "change",
        steps: [{ op: "call", name: `apache.${toolOf(kind, enables)}`, keywords: dict({ [kind]: name }) }],
        predicted: { result: null, comment: `The ${noun} ${name} would be ${goal}`, changes },
        applied([step]) {
          const comment = String(isDict(step?.returned) && step.returned.get("Status"));
          const result = comment === successOf(kind, enables, name);
          return { result, comment, changes: result ? changes : new Map() };
        },
      };
    },
  });
}

export const switchStates = (kind: Kind): Module => ({
  states: { enabled: switchState(kind, true), disabled: switchState(kind, false) },
});
