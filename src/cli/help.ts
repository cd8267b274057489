// The text of `--help`, `--version` and `--versions-report`.
import { release, type } from "node:os";
import { SALT_VERSION, VERSION } from "../config/version.ts";
import { machine } from "../host/grains/machine.ts";
import { str } from "../value/repr.ts";
import { type Command, type Flag, infoFlags } from "./flags.ts";

const WIDTH = 100;
/** Where descriptions start. A longer term gets a line of its own. */
const COLUMN_MAX = 32;

export const PROGRAM_SUMMARY =
  "Remote execution and configuration management, for Salt's state trees and command lines.";

export type Row = readonly [term: string, description: string];

function wrap(text: string, indent: number): string {
  const lines = text.match(new RegExp(`\\S(.{0,${WIDTH - indent - 1}}(?=\\s|$)|\\S*)`, "g")) ?? [];
  return lines.join(`\n${" ".repeat(indent)}`);
}

function section(heading: string, rows: readonly Row[]): string {
  const column = Math.min(COLUMN_MAX, Math.max(...rows.map(([term]) => term.length + 4)));
  const lines = rows.map(([term, description]) => {
    const start = term.length + 4 > column ? `  ${term}\n${" ".repeat(column)}` : `  ${term}`.padEnd(column);
    return start + wrap(description, column);
  });
  return [`${heading}:`, ...lines].join("\n");
}

const flagRow = ({ parts }: Flag<unknown>): Row => [
  parts.names.join(", ") + (parts.placeholder ? ` ${parts.placeholder}` : ""),
  parts.fallback ? `${parts.doc} [default: ${str(parts.fallback)}]` : parts.doc,
];

export function flagGroups(flags: readonly Flag<unknown>[]): [heading: string, rows: Row[]][] {
  const offered = flags.filter(({ parts }) => !parts.isRefused);
  const groups = Map.groupBy(offered, ({ parts }) => parts.group ?? "Flags");
  return [...groups].map(([heading, members]) => [heading, members.map(flagRow)]);
}

const flagSections = (flags: readonly Flag<unknown>[]): string[] =>
  flagGroups(flags).map(([heading, rows]) => section(heading, rows));

export const paragraphsOf = ({ summary, details }: Command): string[] => [summary, ...(details?.split("\n\n") ?? [])];

export function commandHelp(name: string, command: Command): string {
  const { usage = "", flags, examples } = command;
  const shown = examples.map(([words, effect]) => `  ${`${name} ${words}`.trim()}\n      ${wrap(effect, 6)}`);
  return [
    `Usage: ${name} [FLAG...] ${usage}`.trim(),
    ...paragraphsOf(command).map((paragraph) => wrap(paragraph, 0)),
    ...(shown.length > 0 ? [["Examples:", ...shown].join("\n")] : []),
    ...flagSections([...Object.values(flags), ...Object.values(infoFlags)]),
  ].join("\n\n");
}

export const FIRST_STEPS: readonly Row[] = [
  ["saltbox master", "On one host."],
  ["saltbox minion --master HOST", "On each host that it is to manage."],
  ["saltbox key --accept-all", "On the master, to let them in."],
  ["saltbox run '*' test.ping", "On the master, to hear from them."],
];

export function programHelp(commands: readonly { word: string; saltName?: string; summary: string }[]): string {
  const rows = commands.map(({ word, saltName, summary }): Row => [saltName ? `${word} (${saltName})` : word, summary]);
  return [
    "Usage: saltbox COMMAND [FLAG...] [ARGUMENT...]",
    PROGRAM_SUMMARY,
    section("Commands", rows),
    ...flagSections(Object.values(infoFlags)),
    section("A first fleet", FIRST_STEPS),
    "'saltbox COMMAND --help' gives a command's flags and examples.\n" +
      "Started through a link with the name in brackets, saltbox is that command.",
  ].join("\n\n");
}

/** Under one of Salt's names, tools such as kitchen-salt take the second word for Salt's version. */
export const versionLine = (name: string): string =>
  name.startsWith("saltbox") ? `saltbox ${VERSION}` : `${name} ${SALT_VERSION} (saltbox ${VERSION})`;

/** In Salt's layout, so that a script that looks for the `Salt:` line finds it. */
export function versionsReport(): string {
  const sections = {
    "Salt Version": { Salt: SALT_VERSION, saltbox: VERSION },
    "Dependency Versions": { Bun: Bun.version },
    "System Versions": { machine: machine(), release: release(), system: type() },
  };
  return Object.entries(sections)
    .map(([heading, versions]) => {
      const lines = Object.entries(versions).map(([name, version]) => `${name.padStart(14)}: ${version}`);
      return [`${heading}:`, ...lines].join("\n");
    })
    .join("\n\n");
}
