// Functions that read and change users' crontabs.

import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { runCommand } from "../../host/command.ts";
import { runTool } from "../../host/query.ts";
import { readText } from "../../host/text-file.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { type Dict, dict } from "../../value/value.ts";
import { resultDict } from "../cmd/arguments.ts";
import {
  identifier,
  oneLine,
  remarkArgs,
  special,
  timeArgs,
  timesOf,
  user,
  variableName,
  variableValue,
} from "./arguments.ts";
import { type Crontab, crontabText, isSpecial, type Job, TIME_FIELDS } from "./crontab.ts";
import { type Edit, withJob, withoutJob, withoutVariable, withVariable } from "./edits.ts";
import { installable, installCommand, readCrontab, readCrontabText, readIntactCrontab } from "./tool.ts";

const cmd = oneLine("The command.");
const jobArgs = { ...remarkArgs, identifier: identifier.optional() };

function edit(user: string, decide: (crontab: Crontab) => Edit): string {
  const { verdict, crontab } = decide(readIntactCrontab(user));
  if (crontab) runTool(installCommand(user), { stdin: crontabText(crontab) });
  return verdict;
}

function jobDict(job: Job): Dict {
  const { when, cmd, identifier = null, comment = null, commented } = job;
  if (isSpecial(job)) return dict({ spec: when[0], cmd, identifier, comment, commented });
  const times = Object.fromEntries(TIME_FIELDS.map((field, index) => [field, when[index]]));
  return dict({ ...times, identifier, cmd, comment, commented });
}

export const raw_cron = defineFunction({
  doc: "Return a user's crontab as text.",
  example: "root",
  args: { user },
  run: ({ user }) => readCrontabText(user),
});

export const list_tab = defineFunction({
  doc: "Return a user's crontab: the unmanaged lines as `pre`, then `crons`, `special` and `env`.",
  example: "root",
  args: { user },
  run({ user }) {
    const { pre, jobs, variables } = readCrontab(user);
    return dict({
      pre: [...pre],
      crons: jobs.filter((job) => !isSpecial(job)).map(jobDict),
      special: jobs.filter(isSpecial).map(jobDict),
      env: variables.map((variable) => dict({ ...variable })),
    });
  },
});

export const ls = list_tab;

export const get_entry = defineFunction({
  doc: "Return the job with an identifier, or else with a command, or False.",
  example: "root identifier=backup",
  args: { user, identifier: identifier.optional(), cmd: cmd.optional() },
  run({ user, identifier, cmd }) {
    const job = readCrontab(user).jobs.find((job) => (identifier ? job.identifier === identifier : job.cmd === cmd));
    return job ? jobDict(job) : false;
  },
});

function setJob(when: string[], args: ArgValues<typeof jobArgs> & { user: string; cmd: string }): string {
  return edit(args.user, (crontab) => withJob(crontab, { ...args, when }, Math.random));
}

export const set_job = defineFunction({
  doc: "Add or update a job, and return `new`, `updated` or `present`.",
  example: "root 0 3 '*' '*' '*' /usr/local/bin/backup identifier=backup",
  args: { user, ...timeArgs, cmd, ...jobArgs },
  run: (args) => setJob(timesOf(args), args),
});

export const set_special = defineFunction({
  doc: "Add or update a job with a time such as `@reboot`, and return `new`, `updated` or `present`.",
  example: "root @daily /usr/local/bin/backup",
  args: { user, special, cmd, ...jobArgs },
  run: (args) => setJob([args.special], args),
});

export const rm_job = defineFunction({
  doc: "Remove a job, if it has the times that are given, and return `removed` or `absent`.",
  example: "root /usr/local/bin/backup identifier=backup",
  args: {
    user,
    cmd,
    minute: timeArgs.minute.optional(),
    hour: timeArgs.hour.optional(),
    daymonth: timeArgs.daymonth.optional(),
    month: timeArgs.month.optional(),
    dayweek: timeArgs.dayweek.optional(),
    identifier: identifier.optional(),
  },
  run(args) {
    const hasTimes = ({ when }: Job) =>
      timesOf(args).every((time, at) => !time || time === when[at] || (time === "random" && when[at] !== "*"));
    return edit(args.user, (crontab) => withoutJob(crontab, args, (job) => !isSpecial(job) && hasTimes(job)));
  },
});

export const rm = rm_job;

export const rm_special = defineFunction({
  doc: "Remove a job with a time such as `@reboot`, and return `removed` or `absent`.",
  example: "root /usr/local/bin/backup",
  args: { user, cmd, special: special.optional(), identifier: identifier.optional() },
  run: (args) =>
    edit(args.user, (crontab) =>
      withoutJob(crontab, args, (job) => isSpecial(job) && (!args.special || job.when[0] === args.special)),
    ),
});

export const set_env = defineFunction({
  doc: "Set a variable in a crontab, and return `new`, `updated` or `present`.",
  example: "root MAILTO ops@example.com",
  args: { user, name: variableName, value: variableValue },
  run: ({ user, name, value }) => edit(user, (crontab) => withVariable(crontab, name, value)),
});

export const rm_env = defineFunction({
  doc: "Remove a variable from a crontab, and return `removed` or `absent`.",
  example: "root MAILTO",
  args: { user, name: variableName },
  run: ({ user, name }) => edit(user, (crontab) => withoutVariable(crontab, name)),
});

const fileArgs = { user, path: arg.absolutePath("The file.") };

const install = ({ user, path }: ArgValues<typeof fileArgs>) =>
  runCommand({ line: installCommand(user), stdin: installable(readText(path)), timeoutMs: limits.systemQueryMsMax });

export const write_cron_file = defineFunction({
  doc: "Replace a user's crontab with a file, and return whether cron took it.",
  example: "root /srv/crontab",
  args: fileArgs,
  run: (args) => install(args).retcode === 0,
});

export const write_cron_file_verbose = defineFunction({
  doc: "Replace a user's crontab with a file, and return the pid, retcode, stdout and stderr of `crontab`.",
  example: "root /srv/crontab",
  args: fileArgs,
  run: (args) => resultDict(install(args)),
});
