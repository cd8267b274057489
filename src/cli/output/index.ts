// Prints results with one of Salt's outputters, to stdout or to a file.
import { openSync } from "node:fs";
import { isatty } from "node:tty";
import type { OutputSettings } from "../../config/output.ts";
import { stripEnd } from "../../render/jinja/python/whitespace.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import { suggestion } from "../../value/suggest.ts";
import type { Value } from "../../value/value.ts";
import { UsageFailure } from "../flags.ts";
import { STDOUT, writeAll } from "../stdio.ts";
import { type Outputter, Style } from "./style.ts";

const loadNested = (): typeof import("./nested.ts").nested => require("./nested.ts").nested;

const outputters = new Map<string, () => Outputter>([
  ["highstate", () => require("./highstate.ts").highstate],
  ["json", () => require("./json.ts").json],
  ["key", () => require("./listings.ts").key],
  ["nested", loadNested],
  ["newline_values_only", () => require("./plain.ts").valuesOnly],
  ["no_return", () => require("./listings.ts").noReturn],
  ["pprint", () => require("./pprint.ts").pprint],
  ["quiet", () => () => ""],
  ["raw", () => require("./plain.ts").raw],
  ["text", () => require("./plain.ts").txt],
  ["txt", () => require("./plain.ts").txt],
  ["yaml", () => require("./yaml.ts").yaml],
]);

/** Whoever chooses one of these for a pipe or a file wants the text as it is. */
const VERBATIM = ["newline_values_only", "raw", "text", "txt", "yaml"];

export const outputterNames = (): string[] => [...outputters.keys()];

/** What is known about the job that returned the data. */
export interface PrintHints {
  /** The function's own outputter, which counts unless the user chose another. */
  readonly outputter?: string | undefined;
  /** Non-zero turns `nested` red. */
  readonly retcode?: number | undefined;
}

export interface Printer {
  /** For text that is printed beside the returns, such as a summary. */
  readonly style: Style;
  /** `data` is usually `{ id: return }`. False means that the reader has gone: an endless command should end. */
  print(data: Value, hints?: PrintHints): boolean;
  /** Prints text, which may quote a host, and a line end, where the returns go. */
  printText(text: string): boolean;
  /** The same for text that `style` has made safe, and coloured. */
  printStyled(text: string): boolean;
}

/** Call it before starting a job: it refuses an unknown outputter, and a file that cannot be written. */
export function createPrinter(settings: OutputSettings): Printer {
  checkOutputter(settings);
  const { output_file } = settings;
  const fd = output_file ? openOutputFile(output_file, settings.output_file_append) : STDOUT;
  const isTerminal = isatty(fd);
  // A pipe often ends at a terminal too, as through `tee` or `grep`.
  const isShown = isTerminal || (settings.strip_colors && !VERBATIM.includes(settings.output ?? ""));
  const style = new Style(
    settings,
    settings.force_color || (settings.color && isTerminal && !process.env.NO_COLOR),
    isShown,
  );
  const printStyled = (text: string) => text === "" || writeAll(fd, `${text}\n`);
  return {
    style,
    printStyled,
    printText: (text) => printStyled(style.safe(text)),
    print: (data, hints) => printStyled(formatOutput(data, style, hints)),
  };
}

export function formatOutput(data: Value, style: Style, { outputter, retcode }: PrintHints = {}): string {
  const { output } = style.settings;
  // As in Salt, `--out=highstate` gives way to a function that is known to return something else.
  const name = output === "highstate" ? (outputter ?? output) : output || outputter;
  const hasFailed = Boolean(retcode);
  const text = outputters.get(name ?? "nested")?.()(data, style, hasFailed) ?? loadNested()(data, style, hasFailed);
  return stripEnd(text);
}

function checkOutputter({ output, output_indent }: OutputSettings): void {
  if (output && !outputters.has(output)) {
    const names = [...outputters.keys()];
    const remedy = suggestion(output, names) || ` Choose from ${names.join(", ")}.`;
    throw new UsageFailure(`There is no outputter '${output}'.${remedy}`);
  }
  if (output === "pprint" && Math.abs(output_indent ?? 1) !== 1) {
    throw new UsageFailure("The pprint outputter always indents by 1. Give --out-indent=1, or use --out=json.");
  }
}

function openOutputFile(path: string, appends: boolean): number {
  try {
    return openSync(path, appends ? "a" : "w");
  } catch (error) {
    throw new Failure(`Cannot write to ${path} (${errorCode(error)}). Name another file with --out-file.`);
  }
}
