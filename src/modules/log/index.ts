// Lets a template write to the log.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import type { LogLevel } from "../../host/log.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";

const atLevel = (level: LogLevel) =>
  defineFunction({
    doc: `Log a message at the level '${level}', and return True.`,
    example: "'Reached the end of map.jinja'",
    args: { message: arg.value("What to log.") },
    run({ message }, { log }) {
      log.log(level, str(message));
      return true;
    },
  });

export default {
  functions: {
    debug: atLevel("debug"),
    info: atLevel("info"),
    warning: atLevel("warning"),
    error: atLevel("error"),
    exception: atLevel("error"),
    critical: atLevel("critical"),
  },
} satisfies Module;
