// A command's configuration and log, from its flags and the configuration folder.
import { mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { type Configured, configure } from "../config/configure.ts";
import { type LoadedOptions, loadOptions } from "../config/load.ts";
import type { sharedKeys } from "../config/shared.ts";
import { LOG_LEVELS, Logger, type LogLevel } from "../host/log.ts";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import { errorCode, Failure } from "../value/failure.ts";
import type { Dict } from "../value/value.ts";
import { writeAll, writeNotice } from "./stdio.ts";

export interface Rereadable {
  /** The same files as they are now, under the same flags. */
  readAgain(): LoadedOptions & { readonly keys: ArgTable };
}

/** `warnings` name the keys that saltbox does not act on, and logins that cannot work; only a daemon logs them. */
export function loadConfig<Keys extends ArgTable>(
  role: "master" | "minion",
  keys: Keys,
  { flags, settings }: { readonly flags: { readonly configDir: string | undefined }; readonly settings: Dict },
): { config: ArgValues<Keys> & Configured & Rereadable; warnings: readonly string[] } {
  const folder = flags.configDir ?? (process.env.SALT_CONFIG_DIR || undefined);
  const readAgain = () => ({ keys, ...withLoginWarnings(readOptions(role, keys, folder, settings)) });
  const { options, warnings } = readOptions(role, keys, folder, settings);
  return {
    config: { ...configure(keys, options), readAgain },
    get warnings() {
      return withLoginWarnings({ options, warnings }).warnings;
    },
  };
}

function withLoginWarnings({ options, warnings }: LoadedOptions): LoadedOptions {
  if (options.get("__role") !== "master" || !options.get("external_auth")) return { options, warnings };
  const { loginWarnings }: typeof import("../config/logins.ts") = require("../config/logins.ts");
  const { masterConfig }: typeof import("../config/master.ts") = require("../config/master.ts");
  return { options, warnings: [...warnings, ...loginWarnings(masterConfig(options))] };
}

function readOptions(
  role: "master" | "minion",
  keys: ArgTable,
  folder: string | undefined,
  flags: Dict,
): LoadedOptions {
  const { options, warnings } = loadOptions(role, keys, folder, flags);
  if (role === "minion" && (options.get("id") ?? "") === "") {
    const { minionConfig }: typeof import("../config/minion.ts") = require("../config/minion.ts");
    const { defaultId }: typeof import("../config/minion-id.ts") = require("../config/minion-id.ts");
    options.set("id", defaultId(minionConfig(options)));
  }
  return { options, warnings };
}

/** Logs to stderr, and to `log_file` if there is one. */
export function openLog(config: ArgValues<ReturnType<typeof sharedKeys>>, defaultLevel: LogLevel): Logger {
  const stderrLevel = config.log_level ?? defaultLevel;
  if (config.log_file === undefined) return new Logger(stderrLevel, config.log_format, writeNotice);
  const fd = openLogFile(config.log_file);
  const fileLevel = config.log_level_logfile ?? stderrLevel;
  const reaches = (level: LogLevel, threshold: LogLevel) => LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(threshold);
  return new Logger(reaches(fileLevel, stderrLevel) ? stderrLevel : fileLevel, config.log_format, (line, level) => {
    if (reaches(level, stderrLevel)) writeNotice(line);
    try {
      if (reaches(level, fileLevel)) writeAll(fd, line);
    } catch {
      // A full disk costs the file its entry, but must not stop the work that is being logged.
    }
  });
}

export function openLogFile(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
    return openSync(path, "a", 0o640);
  } catch (error) {
    throw new Failure(`Cannot open the log file ${path} (${errorCode(error)}). Name another with --log-file.`);
  }
}
