// The state that removes old or large files from a directory.
import type { Stats } from "node:fs";
import { basename } from "node:path";
import { change, defineState, unchanged } from "../../declare/state.ts";
import { compileRegex } from "../../formats/regex/index.ts";
import { entryBehind, statOf } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { dict, type Value } from "../../value/value.ts";
import { anyCaseOf, managedPath } from "./arguments.ts";
import { removalStep } from "./clean.ts";
import { descendants, Tree } from "./tree.ts";

const DAY_MS = 86_400_000;

/** `10k` and `10KiB` count in 1024s, and `10kB` in 1000s. */
function toBytes(value: Value): number | undefined {
  const [, amount, prefix = "", suffix] =
    /^(\d+\.?\d*)\s*(?:b|([kmgtp])(b|ib)?)?$/.exec(str(value).toLowerCase()) ?? [];
  const power = prefix === "" ? 0 : "kmgtp".indexOf(prefix) + 1;
  return amount === undefined ? undefined : Math.floor(Number(amount) * (suffix === "b" ? 1000 : 1024) ** power);
}

const tidiedArgs = {
  name: managedPath("The directory."),
  age: arg.number("Remove what is at least this many calendar days old.").default(0),
  size: arg.custom("Remove what is at least this large.", "a size such as 4096 or 10M", toBytes).default(0),
  age_size_logical_operator: anyCaseOf(
    "Whether one of the two is enough. As in Salt, with `or` a limit that is left at 0 is met by everything.",
    ["or", "and"],
  ).default("or"),
  age_size_only: anyCaseOf("Go by this one alone.", ["age", "size"]).optional(),
  time_comparison: anyCaseOf("The time that gives the age.", ["atime", "mtime", "ctime"]).default("atime"),
  matches: arg.strings("Regular expressions, one of which the start of a name must fit.").default([""]),
  exclude: arg.strings("Regular expressions, none of which it may fit.").default([]),
  full_path_match: arg.boolean("Match whole paths instead of names.").default(false),
  rmdirs: arg.boolean("Remove folders that qualify too, with all that is in them.").default(false),
  rmlinks: arg.boolean("Remove links that qualify too.").default(true),
  followlinks: arg.unsupported("Nothing is removed through a link. Tidy the folder that it leads to."),
};

const calendarDay = (date: Date): number => Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / DAY_MS;

function isDue(args: ArgValues<typeof tidiedArgs>, stat: Stats): boolean {
  if (stat.isDirectory() ? !args.rmdirs : stat.isSymbolicLink() && !args.rmlinks) return false;
  const met = {
    age: Math.abs(calendarDay(new Date()) - calendarDay(stat[args.time_comparison])) >= args.age,
    size: (stat.isFile() ? stat.size : 0) >= args.size,
  };
  if (args.age_size_only) return met[args.age_size_only];
  return args.age_size_logical_operator === "and" ? met.age && met.size : met.age || met.size;
}

export const tidied = defineState({
  doc: "Remove what is old or large from a directory and those below it.",
  args: tidiedArgs,
  observe(args) {
    if (entryBehind(args.name)?.kind !== "directory") throw new Missing(`There is no directory ${args.name}.`);
    const tree = new Tree(args.name);
    const fitsOne = (patterns: readonly string[]) => {
      const regexes = patterns.map((pattern) => compileRegex(pattern));
      return (text: string) => regexes.some((regex) => regex.match(text));
    };
    const [isMatched, isExcluded] = [fitsOne(args.matches), fitsOne(args.exclude)];
    const due: string[] = [];
    for (const { path } of descendants(tree.real, Infinity)) {
      const [relative = "", stat] = [tree.relativeOf(path), statOf(path, false)];
      const text = args.full_path_match ? tree.nameOf(relative) : basename(path);
      if (stat && isDue(args, stat) && isMatched(text) && !isExcluded(text)) due.push(relative);
    }
    // The deepest go first, so each is still there when its turn comes.
    return { tree, due: due.sort((a, b) => b.split("/").length - a.split("/").length) };
  },
  plan({ name }, { tree, due }) {
    if (due.length === 0) return unchanged(`Nothing to remove from directory ${name}`);
    return change(
      due.map((relative) => removalStep(tree, relative)),
      dict({ removed: due.map((relative) => tree.nameOf(relative)) }),
      { pending: `${name} is set to be tidied`, done: `Removed ${due.length} path(s) from ${name}` },
    );
  },
});
