// Logging to stderr, as text or JSON lines. Log names and ids, never arguments or returns: they hold secrets.
import { writeSync } from "node:fs";
import { escapeControls, escapeControlsInJson, escapeOf } from "./terminal.ts";

export const LOG_LEVELS = ["trace", "debug", "info", "warning", "error", "critical", "quiet"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;
export type LogSink = (line: string, level: LogLevel, message: string) => void;

export class Logger {
  private threshold: number;

  constructor(
    level: LogLevel,
    private readonly format: "text" | "json" = "text",
    private readonly sink: LogSink = (line) => writeSync(2, line),
  ) {
    this.threshold = LOG_LEVELS.indexOf(level);
  }

  setLevel(level: LogLevel): void {
    this.threshold = LOG_LEVELS.indexOf(level);
  }

  debug(message: string, fields?: LogFields): void {
    this.log("debug", message, fields);
  }
  info(message: string, fields?: LogFields): void {
    this.log("info", message, fields);
  }
  warning(message: string, fields?: LogFields): void {
    this.log("warning", message, fields);
  }
  error(message: string, fields?: LogFields): void {
    this.log("error", message, fields);
  }

  log(level: LogLevel, message: string, fields: LogFields = {}): void {
    if (LOG_LEVELS.indexOf(level) < this.threshold) return;
    const time = new Date().toISOString();
    const text = oneLine(message + fieldsText(fields));
    const line =
      this.format === "json"
        ? escapeControlsInJson(JSON.stringify({ time, level, message, ...fields }))
        : `${time} ${level.toUpperCase()} ${text}`;
    this.sink(`${line}\n`, level, text);
  }
}

const fieldsText = (fields: LogFields): string =>
  Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}=${/^[\w.:/@-]+$/.test(String(value)) ? value : JSON.stringify(value)}`)
    .join("");

/** A peer's text must not forge a log line or reach the terminal as a control sequence. */
const oneLine = (text: string): string => escapeControls(text.replaceAll("\n", "\\n").replaceAll("\t", escapeOf));
