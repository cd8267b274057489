// Talks to supervisord through supervisorctl.
import { join } from "node:path";
import { limits } from "../../config/limits.ts";
import { entryBehind } from "../../host/entry.ts";
import { operand, query } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";

export const controlArgs = {
  user: arg.string("The user to run supervisorctl as.").optional(),
  conf_file: arg.string("supervisord's configuration file.").optional(),
  bin_env: arg.string("The supervisorctl program, or the virtual environment that has it.").optional(),
};

export type Control = ArgValues<typeof controlArgs>;

function programFor({ bin_env }: Control): string {
  if (!bin_env) return "supervisorctl";
  return entryBehind(bin_env)?.kind === "directory" ? join(bin_env, "bin", "supervisorctl") : bin_env;
}

/** As in Salt, a failure is a text that has ERROR in it. */
export function supervisorctl(
  control: Control,
  words: readonly string[],
  timeoutMs = limits.systemChangeMsMax,
): string {
  const { user, conf_file } = control;
  const argv = [programFor(control), ...(conf_file ? ["-c", conf_file] : []), "--", ...words];
  const { retcode, stdout, stderr } = query(argv, { runas: user, timeoutMs });
  const text = stdout || stderr;
  // `status` also exits with a code of its own when it lists a program that is stopped.
  return retcode === 0 || text.includes("ERROR") || processesIn(text).size > 0 ? text : `ERROR: ${text}`;
}

/** supervisorctl joins its arguments and splits them again, so a space would name a second program. */
export function programName(name: string): string {
  if (/\s/.test(name)) throw new Failure(`${JSON.stringify(name)} cannot be a program's name: it holds white space.`);
  return operand("a program's name", name).replace(/:\*$/, ":");
}

export const groupOf = (name: string): string => programName(name).replace(/:.*/, "");

export interface Process {
  readonly state: string;
  readonly reason: string;
}

const STATUS_LINE = /^(\S+) +(STOPPED|STARTING|RUNNING|BACKOFF|STOPPING|EXITED|FATAL|UNKNOWN)\b *(.*)$/gm;

const processesIn = (text: string): Map<string, Process> =>
  new Map(
    Array.from(text.matchAll(STATUS_LINE), ([, name = "", state = "", reason = ""]) => [name, { state, reason }]),
  );

export const statusText = (control: Control, name?: string): string =>
  supervisorctl(control, ["status", ...(name ? [programName(name)] : [])], limits.systemQueryMsMax);

export function processesOf(control: Control, name?: string): Map<string, Process> {
  const text = statusText(control, name);
  const processes = processesIn(text);
  if (processes.size > 0 || !text.includes("ERROR") || /no such (process|group)/.test(text)) return processes;
  throw new Missing(`supervisord does not answer: ${text.replace(/^ERROR: /, "")}`);
}
