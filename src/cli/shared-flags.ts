// The groups of flags that several commands have. Each flag overrides a setting, which `loadConfig` applies.
import { resolve } from "node:path";
import { sharedKeys } from "../config/shared.ts";
import { arg } from "../value/arg.ts";
import { dict } from "../value/value.ts";
import { flag, flagGroup } from "./flags.ts";

const keys = sharedKeys("minion");

/** A path that is typed is relative to the current folder. */
export const pathArg = (doc: string) =>
  arg.custom(doc, "a path", (value) => (typeof value === "string" && value ? resolve(value) : undefined)).optional();

/** One folder, as the roots of the base environment. */
export const rootsArg = (doc: string) =>
  arg
    .custom(doc, "a path", (value) => {
      const folder = pathArg(doc).parts.convert(value);
      return folder === undefined ? undefined : dict({ base: [folder] });
    })
    .optional();

export const configFlags = flagGroup("Configuration", {
  configDir: flag.value(
    "-c, --config-dir=DIR",
    pathArg("The configuration folder; by default $SALT_CONFIG_DIR, or else /etc/saltbox."),
  ),
  rootDir: flag
    .value("--root-dir=DIR", pathArg("Put DIR before the paths of keys, store, sockets and the log file."))
    .sets("root_dir"),
  saltfile: flag.unsupported("--saltfile=FILE", "Put the settings in the configuration folder."),
  hardCrash: flag.unsupported("--hard-crash", "An internal error always prints its stack."),
});

export const loggingFlags = flagGroup("Logging", {
  logLevel: flag.value("-l, --log-level=LEVEL", keys.log_level).sets("log_level"),
  logFile: flag.value("--log-file=FILE", pathArg(keys.log_file.parts.doc)).sets("log_file"),
  logFileLevel: flag.value("--log-file-level=LEVEL", keys.log_level_logfile).sets("log_level_logfile"),
  logFormat: flag.value("--log-format=text|json", keys.log_format).sets("log_format"),
});

export const outputFlags = flagGroup("Output", {
  out: flag.value("--out, --output=NAME", keys.output).sets("output"),
  outIndent: flag.value("--out-indent, --output-indent=N", keys.output_indent).sets("output_indent"),
  outFile: flag.value("--out-file, --output-file=FILE", keys.output_file).sets("output_file"),
  outFileAppend: flag
    .switch("--out-file-append, --output-file-append", keys.output_file_append.parts.doc)
    .sets("output_file_append"),
  noColor: flag.switch("--no-color, --no-colour", "Use no colour.").sets("color", false),
  forceColor: flag.switch("--force-color, --force-colour", keys.force_color.parts.doc).sets("force_color"),
  stateOutput: flag.value("--state-output, --state_output=MODE", keys.state_output).sets("state_output"),
  stateVerbose: flag.value("--state-verbose, --state_verbose=BOOL", keys.state_verbose).sets("state_verbose"),
  outputDiff: flag.switch("--output-diff", keys.state_output_diff.parts.doc).sets("state_output_diff"),
});
