// What may stand for the last word of a command line, by the declarations that `--help` is made from.
import { chooseCommand, listedCommands } from "../dispatch.ts";
import { type Flag, infoFlags } from "../flags.ts";
import { type CommandLine, splitCommandLine } from "../parse.ts";
import { keyIds, targetsFor } from "./targets.ts";

type Found = readonly string[] | "files";

const PATH_WORD = /\b(?:FILE|DIR|PATH|SOURCE)\b/;

const registry = () => (require("../../modules/registry.ts") as typeof import("../../modules/registry.ts")).registry;
const runnerNames = () =>
  (require("../../runners/registry.ts") as typeof import("../../runners/registry.ts")).runnerNames();

/** `words` start with the program, and end with the one being typed. A line that makes no sense has no candidates. */
export async function candidatesFor(words: readonly string[]): Promise<Found> {
  const [program = "", ...before] = words.slice(0, -1);
  const last = words.at(-1) ?? "";
  const found = await allFor(program, before, last).catch(() => []);
  return found === "files" ? found : found.filter((word) => word.startsWith(last) && !/\p{Cc}/u.test(word));
}

async function allFor(program: string, before: readonly string[], last: string): Promise<Found> {
  const { entry, args } = chooseCommand(program, before);
  if (!entry) {
    const names = listedCommands().map(([word]) => word);
    if (args.length > 0) return args.join() === "help" ? names : [];
    return last.startsWith("-") ? flagNames(Object.values(infoFlags)) : [...names, "help"];
  }
  const { flags: own, usage = "" } = entry.load().default;
  const flags = [...Object.values(own), ...Object.values(infoFlags)];
  const takesFlags = !args.includes("--");
  const assigned = takesFlags ? /^--[^=]+=/.exec(last)?.[0] : undefined;
  // The command's own parser says what a word in this place would be. No real word can hold a NUL.
  const line = splitCommandLine(flags, [...args, `${assigned ?? ""}\0`]);
  const [flag] = [...line.typed].find(([, { values }]) => values.at(-1) === "\0") ?? [];
  if (flag) {
    const found = await flagValues(flag, line);
    return found === "files" ? found : found.map((value) => (assigned ?? "") + value);
  }
  if (takesFlags && (last.startsWith("-") || usage === "")) return flagNames(flags);
  const found = await wordsFor(usage, line, last);
  // A minion chooses its id, and must not get to choose a flag.
  return found === "files" || !takesFlags ? found : found.filter((word) => !word.startsWith("-"));
}

const flagNames = (flags: readonly Flag<unknown>[]): string[] =>
  flags.flatMap(({ parts }) => (parts.isRefused ? [] : parts.names));

async function flagValues({ parts }: Flag<unknown>, line: CommandLine): Promise<Found> {
  const { placeholder = "", choices, names, setting } = parts;
  if (choices) return choices;
  if (PATH_WORD.test(placeholder)) return "files";
  if (setting?.key === "output")
    return (require("../output/index.ts") as typeof import("../output/index.ts")).outputterNames();
  return keyIds(names, line);
}

async function wordsFor(usage: string, line: CommandLine, last: string): Promise<Found> {
  const given = line.words.slice(0, -1);
  const places = usage.replace(/[[\]]/g, "").split(" ");
  const isRepeated = (place: string, index: number) => index < given.length && place.endsWith("...");
  const place = places.find(isRepeated) ?? places[given.length] ?? "";
  if (place === "TARGET") {
    const targets = await targetsFor(line, last);
    // `saltbox run` takes a runner in the target's place.
    const mayBeRunner = places.includes("FUNCTION") && last !== "" && !targets.some((id) => id.startsWith(last));
    return mayBeRunner ? runnerNames() : targets;
  }
  if (place === "RUNNER") return runnerNames();
  if (place === "FUNCTION") return registry().functionNames();
  if (place === "ARGUMENT...") return firstArguments(given.at(-1) ?? "");
  if (PATH_WORD.test(place)) return "files";
  return given.length === 0 ? (usage.match(/\b[a-z][a-z-]*/g) ?? []) : [];
}

function firstArguments(fun: string): string[] {
  if (/^(?:state\.single|sys\.state_(?:doc|argspec))$/.test(fun)) return registry().stateNames();
  return /^(?:sys\.(?:doc|argspec)|salt\.cmd)$/.test(fun) ? registry().functionNames() : [];
}
