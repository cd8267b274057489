// The arguments that the cmd functions and states share, and the command that they describe.
import type { Command, CommandResult } from "../../host/command.ts";
import type { Environment } from "../../host/environment.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { octal, textOrOff } from "../file/arguments.ts";

/** `true` and `false` are programs too, though YAML takes them for booleans. */
const toWord = (value: Value): string => (typeof value === "boolean" ? String(value) : str(value));

export const commandLine = (doc: string) =>
  arg.custom<Command["line"]>(doc, "text or a list of words", (value) =>
    value === null || isDict(value) ? undefined : (itemsOf(value)?.map(toWord) ?? toWord(value)),
  );

function toEnvironment(value: Value): Environment | undefined {
  const mappings = value === "" || value === false ? [] : (itemsOf(value) ?? [value]);
  if (!mappings.every(isDict)) return undefined;
  return Object.fromEntries(
    mappings.flatMap((mapping) => Array.from(mapping, ([name, text]) => [str(name), text === null ? "" : str(text)])),
  );
}

const commaList = (value: Value): string[] =>
  itemsOf(value)?.map(str) ??
  (value === null
    ? []
    : str(value)
        .split(",")
        .map((part) => part.trim()));

const phrases = (doc: string) =>
  arg.custom(doc, "a list of texts", (value) => commaList(value).filter(Boolean)).default([]);

export const commandArgs = {
  cwd: textOrOff("The folder to run in; by default, the user's home."),
  stdin: arg
    .custom("What the command reads.", "text", (value) =>
      value === null ? undefined : value instanceof Uint8Array ? value : str(value),
    )
    .optional(),
  stdin_raw_newlines: arg.boolean("Leave a written \\n in `stdin` as it is, instead of ending a line.").default(false),
  runas: textOrOff("The user to run as, with that user's login environment."),
  group: textOrOff("The group to run as."),
  shell: textOrOff("The shell; by default, the `shell` grain."),
  env: arg.custom("Environment variables to set.", "a mapping or a list of mappings", toEnvironment).optional(),
  clean_env: arg.boolean("Inherit no environment variables.").default(false),
  prepend_path: textOrOff("Folders to put at the front of PATH."),
  reset_system_locale: arg.boolean("Set LANGUAGE and the LC_ variables to C.").default(true),
  umask: octal("The umask, in octal.").optional(),
  timeout: arg.number("Seconds after which the command, and all that it started, is ended.").optional(),
  bg: arg.boolean("Start the command and return, discarding its output.").default(false),
  output_encoding: arg.string("The encoding of the output; by default, UTF-8.").optional(),
  output_loglevel: arg.string("With `quiet`, --follow does not show the output. It is never logged.").default("debug"),
  hide_output: arg.boolean("Leave the output out of the result.").default(false),
  rstrip: arg.boolean("Drop white space from the end of the output.").default(true),
  redirect_stderr: arg.boolean("Send stderr to stdout.").default(false),
  ignore_retcode: arg.boolean("Do not fail the job when the command fails.").default(false),
  success_retcodes: arg
    .custom("Further exit statuses that count as 0.", "a list of whole numbers", (value) => {
      const codes = commaList(value).map(Number);
      return codes.every(Number.isInteger) ? codes : undefined;
    })
    .default([]),
  success_stdout: phrases("Texts that, found in stdout, make the status 0."),
  success_stderr: phrases("Texts that, found in stderr, make the status 0."),
  template: textOrOff("The engine that renders the command or script first, such as `jinja`."),
  saltenv: arg.string("The file environment for templates and scripts.").optional(),
  use_vt: arg.unsupported("Commands get no terminal; --follow shows their output as it comes."),
  log_callback: arg.unsupported("It takes a Python function."),
  password: arg.unsupported("It is for Windows."),
  encoded_cmd: arg.unsupported("It is for PowerShell."),
};

export type CommandArgs = ArgValues<typeof commandArgs>;

/** `shell` is undefined to run without one. */
export const commandOf = (line: Command["line"], shell: string | undefined, args: CommandArgs): Command => ({
  line,
  shell,
  cwd: args.cwd,
  runas: args.runas || undefined,
  group: args.group || undefined,
  umask: args.umask,
  env: args.env,
  isEnvClean: args.clean_env,
  prependPath: args.prepend_path,
  keepsLocale: !args.reset_system_locale,
  stdin: typeof args.stdin === "string" && !args.stdin_raw_newlines ? args.stdin.replaceAll("\\n", "\n") : args.stdin,
  mergeStderr: args.redirect_stderr,
  timeoutMs: args.timeout ? args.timeout * 1000 : undefined,
  encoding: args.output_encoding,
  isDetached: args.bg,
  isQuiet: args.hide_output || args.output_loglevel === "quiet",
});

/** Applies the arguments that say what counts as success, and what is shown. */
export function judge(result: CommandResult, args: CommandArgs): CommandResult {
  const shown = (text: string) => (args.hide_output ? "" : args.rstrip ? text.trimEnd() : text);
  const [stdout, stderr] = [shown(result.stdout), shown(result.stderr)];
  if (result.timedOut) {
    // Scripts look for these words, and this status, as Salt gives them.
    const notice = `Timed out after ${args.timeout} seconds`;
    return { ...result, retcode: 1, stdout: stdout ? `${stdout}\n${notice}` : notice, stderr };
  }
  const isExcused =
    args.success_retcodes.some((code) => code === result.retcode) ||
    args.success_stdout.some((phrase) => result.stdout.includes(phrase)) ||
    args.success_stderr.some((phrase) => result.stderr.includes(phrase));
  return { ...result, retcode: isExcused ? 0 : result.retcode, stdout, stderr };
}

export const resultDict = ({ pid, retcode, stdout, stderr }: CommandResult): Dict =>
  dict({ pid, retcode, stdout, stderr });

/** What Salt gives in place of a result when there is no such script. */
export const missingScriptDict = (): Dict => dict({ pid: 0, retcode: 1, stdout: "", stderr: "", cache_error: true });
