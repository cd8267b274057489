// States that keep jobs and variables in users' crontabs.

import { done, reportAfter } from "../../declare/report-after.ts";
import { defineState, type Plan, unchanged } from "../../declare/state.ts";
import { findAccount } from "../../host/accounts.ts";
import { publicUrl } from "../../host/http.ts";
import { findProgram } from "../../host/program-path.ts";
import { readText } from "../../host/text-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { templateArgs, templateVariables, textOrOff } from "../file/arguments.ts";
import { describeDifference } from "../file/diff.ts";
import { findSource } from "../file/source.ts";
import { renderSource } from "../file/template.ts";
import {
  user as anyUser,
  oneLine,
  remarkArgs,
  special,
  stateIdentifier,
  timeArgs,
  timesOf,
  variableName,
  variableValue,
} from "./arguments.ts";
import { type Crontab, crontabText, isSpecial } from "./crontab.ts";
import { type Edit, withJob, withoutJob, withoutVariable, withVariable } from "./edits.ts";
import { installable, installCommand, readCrontabText, readIntactCrontab } from "./tool.ts";

const user = anyUser.default("root");
const jobArgs = { name: oneLine("The command."), user, identifier: stateIdentifier, special: special.optional() };

interface Found {
  readonly crontab: Crontab;
  readonly installer: readonly string[];
}

const observe = ({ user }: { user: string }): Found => ({
  crontab: readIntactCrontab(user),
  installer: installCommand(user),
});

/** Without the user, or without cron, there is nothing to remove. */
const observeIfAny = (args: { user: string }): Found | undefined =>
  findAccount(args.user) && findProgram("crontab") ? observe(args) : undefined;

const install = (argv: readonly string[], stdin: string, changes: Dict, comment: (verb: string) => string): Plan =>
  reportAfter([{ op: "tool", argv, stdin }], comment("would be"), () => done(comment("was"), changes));

const VERDICTS = { new: "added to", updated: "updated in", removed: "removed from", present: "in", absent: "not in" };

function planEdit(
  { name, user }: { name: string; user: string },
  found: Found | undefined,
  edit: (crontab: Crontab) => Edit,
): Plan {
  const { verdict, crontab }: Edit = found ? edit(found.crontab) : { verdict: "absent" };
  const comment = (verb: string) => `${name} ${verb} ${VERDICTS[verdict]} the crontab of ${user}`;
  if (!found || !crontab) return unchanged(comment("is"));
  return install(found.installer, crontabText(crontab), new Map([[user, name]]), comment);
}

const identityOf = ({ name, identifier }: { name: string; identifier: string | false | null }) => ({
  cmd: name,
  identifier: identifier === false ? name : (identifier ?? undefined),
});

export const present = defineState({
  doc: "Keep a job in a user's crontab, below the line that marks managed entries.",
  args: {
    ...jobArgs,
    minute: timeArgs.minute.default("*"),
    hour: timeArgs.hour.default("*"),
    daymonth: timeArgs.daymonth.default("*"),
    month: timeArgs.month.default("*"),
    dayweek: timeArgs.dayweek.default("*"),
    ...remarkArgs,
  },
  observe: (args) => ({ ...observe(args), random: Math.random }),
  plan(args, found) {
    const job = { ...args, ...identityOf(args), when: args.special ? [args.special] : timesOf(args) };
    return planEdit(args, found, (crontab) => withJob(crontab, job, found.random));
  },
});

export const absent = defineState({
  doc: "Keep a job out of a user's crontab. One with a time such as `@reboot` is found only if `special` is given.",
  args: jobArgs,
  observe: observeIfAny,
  plan: (args, found) =>
    planEdit(args, found, (crontab) =>
      withoutJob(crontab, identityOf(args), (job) => (args.special ? job.when[0] === args.special : !isSpecial(job))),
    ),
});

export const env_present = defineState({
  doc: "Keep a variable in a user's crontab.",
  args: { name: variableName, value: variableValue, user },
  observe,
  plan: (args, found) => planEdit(args, found, (crontab) => withVariable(crontab, args.name, args.value)),
});

export const env_absent = defineState({
  doc: "Keep a variable out of a user's crontab.",
  args: { name: variableName, user },
  observe: observeIfAny,
  plan: (args, found) => planEdit(args, found, (crontab) => withoutVariable(crontab, args.name)),
});

export const file = defineState({
  doc: "Keep a user's whole crontab the same as a file.",
  args: {
    name: arg.string("The file: a salt://, http:// or https:// address, or a local path."),
    source_hash: textOrOff("The hash of a web source, or the address of a checksum file."),
    source_hash_name: textOrOff("The name of the line to use in a checksum file."),
    user,
    template: textOrOff("The engine that renders the file, such as `jinja`."),
    ...templateArgs,
    replace: arg.boolean("Replace a crontab that is not empty.").default(true),
    backup: arg.unsupported("The diff in the state's changes holds the old lines.", ""),
    variables: arg.extra("Any other argument is a variable for the template too."),
  },
  observe(args, context) {
    const { name, user, template, source_hash, source_hash_name } = args;
    const old = readCrontabText(user);
    if (old.trim() !== "" && !args.replace) return undefined;
    const hashNames = source_hash_name ? [source_hash_name] : [];
    const source = findSource(context, [{ url: name }], { saltenv: context.saltenv, hash: source_hash, hashNames });
    if (!source) throw new (name.startsWith("salt://") ? Failure : Missing)(`${publicUrl(name)} does not exist.`);
    const variables = new Map([...args.variables, ...dict({ source: name, user }), ...templateVariables(args)]);
    const text = template ? renderSource(context, source, { engine: template, variables }) : readText(source.fetch());
    return { old, wanted: installable(text), installer: installCommand(user) };
  },
  plan({ user }, found) {
    if (!found) return unchanged(`${user} has a crontab already, and replace is False`);
    const { old, wanted, installer } = found;
    if (old === wanted) return unchanged(`The crontab of ${user} is correct`);
    const changes = dict({ diff: describeDifference(old, wanted) });
    return install(installer, wanted, changes, (verb) => `The crontab of ${user} ${verb} replaced`);
  },
});
