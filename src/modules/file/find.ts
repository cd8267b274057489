// Finds paths by name, type, owner, size, age and content.
import { basename, join } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { applySteps, type Step } from "../../declare/steps.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { compileRegex, REGEX_FLAGS } from "../../formats/regex/index.ts";
import { gidOf, groupName, uidOf, userName } from "../../host/accounts.ts";
import { canonicalFolder, canonicalPath, type Entry, type EntryKind, entryAt, entryBehind } from "../../host/entry.ts";
import { systemFolder, unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { compare } from "../../value/order.ts";
import { str } from "../../value/repr.ts";
import { itemsOf, type Value } from "../../value/value.ts";
import { anyPath } from "./arguments.ts";
import { hashFile } from "./digest.ts";
import { linesIn } from "./text.ts";
import { descendants, expandGlob } from "./tree.ts";

type Test = (entry: Entry) => boolean;

const TYPE_LETTERS: Readonly<Record<EntryKind, string>> = {
  "block device": "b",
  "character device": "c",
  directory: "d",
  file: "f",
  link: "l",
  pipe: "p",
  socket: "s",
};

const FIELDS = new Map<string, (entry: Entry) => Value>([
  ["group", ({ gid }) => groupName(gid)],
  ["md5", ({ kind, path }) => (kind === "file" ? hashFile(path, "md5") : "")],
  ["mode", ({ mode }) => mode & 0o777],
  ["mtime", ({ modifiedMs }) => Math.floor(modifiedMs / 1000)],
  ["name", ({ path }) => basename(path)],
  ["path", ({ path }) => path],
  ["size", ({ size }) => size],
  ["type", ({ kind }) => TYPE_LETTERS[kind]],
  ["user", ({ uid }) => userName(uid)],
]);

const wordsOf = (value: Value): string[] =>
  itemsOf(value)?.map(str) ??
  str(value)
    .split(/[\s,]+/)
    .filter(Boolean);

const criterion = (doc: string, expects: string, compile: (text: string) => Test | undefined) =>
  arg
    .custom(doc, expects, (value) =>
      value === null ? undefined : compile(itemsOf(value)?.map(str).join() ?? str(value)),
    )
    .optional();

function byGlob(glob: string, fold: (text: string) => string): Test {
  const [, before = "", choices, after = ""] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(glob) ?? [];
  if (choices !== undefined) {
    const tests = choices.split(",").map((choice) => byGlob(before + choice + after, fold));
    return (entry) => tests.some((test) => test(entry));
  }
  const fits = compileFnmatch(fold(glob).replaceAll("[^", "[!"));
  return ({ path }) => fits(fold(basename(path)));
}

function byRegex(pattern: string, flags: number): Test {
  const regex = compileRegex(pattern, flags);
  return ({ path }) => regex.match(basename(path)) !== null;
}

const byType = (letters: string): Test | undefined =>
  /^[abcdflps,\s]+$/.test(letters)
    ? ({ kind }) => letters.includes("a") || letters.includes(TYPE_LETTERS[kind])
    : undefined;

function byOwner(names: string, idOf: (name: string) => number | undefined, field: "uid" | "gid"): Test | undefined {
  const ids = wordsOf(names).map(idOf);
  return ids.includes(undefined) ? undefined : (entry) => ids.includes(entry[field]);
}

function bySize(text: string): Test | undefined {
  const [, sign, amount, unitLetter = ""] = /^([-+]?)([\d.]+)\s*([bkmgt]?)$/i.exec(text.trim()) ?? [];
  if (amount === undefined) return undefined;
  const unit = 1024 ** "bkmgt".indexOf(unitLetter.toLowerCase());
  const bytes = Number(amount) * unit;
  return ({ size }) => (sign === "-" ? size <= bytes : size >= bytes && (sign === "+" || size < bytes + unit));
}

const SECONDS = new Map(Object.entries({ w: 604800, d: 86400, "": 86400, h: 3600, m: 60, s: 1 }));

function byAge(text: string): Test | undefined {
  if (!/^[-+]?(\s*[\d.]+\s*[wdhms]|\s*[\d.]+$)+$/i.test(text)) return undefined;
  let sinceMs = Date.now();
  for (const [, amount, unit = ""] of text.toLowerCase().matchAll(/([\d.]+)\s*([wdhms]?)/g)) {
    sinceMs -= Number(amount) * (SECONDS.get(unit) ?? 0) * 1000;
  }
  return ({ modifiedMs }) => (text.startsWith("-") ? modifiedMs >= sinceMs : modifiedMs <= sinceMs);
}

function byContent(pattern: string): Test {
  const regex = compileRegex(pattern);
  return ({ kind, path }) =>
    kind === "file" && (unlessRefused(() => linesIn(path)) ?? []).some((line) => regex.search(line));
}

export const find = defineFunction({
  doc: "Return, in order, the paths at and below a place that meet all the given criteria.",
  example: "/var/log name='*.gz' mtime=+30d print=path,size",
  args: {
    path: anyPath("Where to start. It may be a glob."),
    actions: arg.rest("`print`, which is the default, or `delete`."),
    maxdepth: arg.integer("How many levels to go down.", 0).optional(),
    mindepth: arg.integer("How many levels to go down before anything counts.", 0).default(0),
    print: arg
      .custom("What to return of each path.", `some of ${[...FIELDS.keys()].join(", ")}`, (value) => {
        const fields = wordsOf(value).map((name) => FIELDS.get(name));
        return fields.length > 0 && fields.every((field) => field !== undefined) ? fields : undefined;
      })
      .default("path"),
    name: criterion("A glob for the name.", "a glob", (glob) => byGlob(glob, (text) => text)),
    iname: criterion("The same, in any case.", "a glob", (glob) => byGlob(glob, (text) => text.toLowerCase())),
    regex: criterion("A regular expression for the start of the name.", "text", (pattern) => byRegex(pattern, 0)),
    iregex: criterion("The same, in any case.", "text", (pattern) => byRegex(pattern, REGEX_FLAGS.IGNORECASE)),
    type: criterion("Letters for types, as in find(1).", "some of the letters a, b, c, d, f, l, p and s", byType),
    owner: criterion("Owners.", "a list of users that exist", (names) => byOwner(names, uidOf, "uid")),
    user: criterion("Another name for `owner`.", "a list of users that exist", (names) => byOwner(names, uidOf, "uid")),
    group: criterion("Groups.", "a list of groups that exist", (names) => byOwner(names, gidOf, "gid")),
    size: criterion("A size: with + at least that, with - at most.", "a size such as +10m", bySize),
    mtime: criterion("An age: at least that, or with - at most.", "an age such as 1w3d or -12h", byAge),
    grep: criterion("A regular expression to find in the content.", "text", byContent),
    delete: criterion("Remove what is found, if it has one of these types; `a` is any.", "letters for types", byType),
    test: arg.boolean("With `delete`, only say what would be removed.").default(false),
    exec: arg.unsupported("Give the result to cmd.run."),
  },
  run(
    { path, actions, maxdepth = Infinity, mindepth, print, delete: deletes, test, exec: _exec, ...criteria },
    context,
  ) {
    if (actions.some((action) => action !== "print" && action !== "delete")) {
      throw new ArgumentFailure("The actions are 'print' and 'delete'.");
    }
    const isDoomed = deletes ?? (actions.includes("delete") ? byType("a") : undefined);
    const tests = [...Object.values(criteria), isDoomed].filter((each) => each !== undefined);
    const found: Value[] = [];
    const removals: Step[] = [];
    const consider = (listed: Entry, depth: number, real: string) => {
      // A link counts as what it leads to, as in Salt, and also as a link.
      const candidates = listed.kind === "link" ? [unlessRefused(() => entryBehind(listed.path)), listed] : [listed];
      const entry = candidates.find((each) => each && depth >= mindepth && tests.every((fits) => fits(each)));
      if (!entry) return;
      const fields = print.map((field) => field(entry));
      found.push(fields.length > 1 ? fields : (fields[0] ?? null));
      if (isDoomed && !test) removals.push({ op: "remove", path: real, isPinned: true });
    };
    for (const start of expandGlob(path)) {
      const [top, real] = [entryAt(start), canonicalPath(start)];
      if (top) consider(top, 0, canonicalFolder(start));
      for (const entry of descendants(start, maxdepth, systemFolder)) {
        consider(entry, entry.depth, join(real, entry.path.slice(start.length)));
      }
    }
    // What is in a folder goes before the folder does.
    applySteps(removals.reverse(), context);
    return found.sort(compare);
  },
});
