// Compiles a target of any type, once, into a test that is cheap to run on each minion.
import { compileFnmatch, hasWildcard } from "../formats/fnmatch.ts";
import { Failure } from "../value/failure.ts";
import { lookupPath } from "../value/path.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import { type Dict, isDict, itemsOf } from "../value/value.ts";
import { compileCompound, OPERATORS, splitWords } from "./compound.ts";
import { compileDataMatch, type PatternStyle } from "./data.ts";
import type { DataKind, Matcher } from "./subject.ts";

export { type DataKind, type Matcher, type Subject, subjectOf } from "./subject.ts";

export const TARGET_TYPES = [
  "glob",
  "pcre",
  "list",
  "grain",
  "grain_pcre",
  "pillar",
  "pillar_pcre",
  "pillar_exact",
  "label",
  "ipcidr",
  "nodegroup",
  "compound",
] as const;

export type TargetType = (typeof TARGET_TYPES)[number];

/** A list holds the ids of a `list` target, or the words of a compound one. */
export type Expression = string | readonly string[];

export interface TargetOptions {
  readonly nodegroups: Dict;
  /** Between the keys of a grain, pillar or label target. A compound target gives its own, as in `G|@a|b`. */
  readonly delimiter?: string | undefined;
  /** Patterns would let a minion find another's pillar letter by letter. Nodegroups are the operator's, and keep theirs. */
  readonly isPillarExact?: boolean | undefined;
  /** Told of each top-level key that the target may read, `*` among them. */
  onRead?(kind: DataKind, key: string): void;
}

export class UnknownNodegroup extends Failure {}

interface Scope extends TargetOptions {
  /** The nodegroups that are being expanded, outermost first. */
  readonly within: readonly string[];
}

/** Throws a Failure if the expression is malformed. The test that it returns throws only for a runaway regex. */
export const compileTarget = (expression: Expression, type: TargetType, options: TargetOptions): Matcher =>
  COMPILERS[type](expression, { ...options, within: [] });

/** The ids that a target names outright: those of a list, or a glob with no wildcard. */
export function literalIds(expression: Expression, type: TargetType): string[] | undefined {
  if (type === "list") return idsOf(expression);
  return type === "glob" && typeof expression === "string" && !hasWildcard(expression) ? [expression] : undefined;
}

function idsOf(expression: Expression): string[] {
  const ids = typeof expression === "string" ? expression.split(",").map((id) => id.trim()) : expression;
  return [...new Set(ids)].filter((id) => id !== "");
}

type Compiler = (expression: Expression, scope: Scope) => Matcher;

const fromText =
  (compile: (text: string, scope: Scope) => Matcher): Compiler =>
  (expression, scope) => {
    if (typeof expression === "string") return compile(expression, scope);
    throw new Failure("Only a list or compound target can be given as a list.");
  };

const fromData = (kind: DataKind, style: PatternStyle): Compiler =>
  fromText((text, { delimiter = ":", isPillarExact, onRead }) => {
    const isExact = kind === "pillar" && isPillarExact;
    if (isExact && style === "regex") throw new Failure("The mine and peers match pillar only by its exact value.");
    onRead?.(kind, text.split(delimiter, 1)[0] ?? "");
    return compileDataMatch(text, kind, isExact ? "exact" : style, delimiter);
  });

const COMPILERS: Readonly<Record<TargetType, Compiler>> = {
  glob: fromText(compileGlob),
  pcre: fromText(compilePcre),
  list: compileList,
  grain: fromData("grain", "glob"),
  grain_pcre: fromData("grain", "regex"),
  pillar: fromData("pillar", "glob"),
  pillar_pcre: fromData("pillar", "regex"),
  pillar_exact: fromData("pillar", "exact"),
  label: fromData("label", "glob"),
  ipcidr: fromText((text, { onRead }) => {
    for (const key of ["ipv4", "ipv6"]) onRead?.("grain", key);
    const { compileSubnet }: typeof import("./subnet.ts") = require("./subnet.ts");
    return compileSubnet(text);
  }),
  nodegroup: fromText(compileNodegroup),
  compound: (expression, scope) =>
    compileCompound(typeof expression === "string" ? splitWords(expression) : expression, (word) =>
      compileWord(word, scope),
    ),
};

function compileGlob(pattern: string): Matcher {
  const matches = compileFnmatch(pattern);
  return ({ id }) => matches(id);
}

function compilePcre(pattern: string): Matcher {
  const { compileRegex }: typeof import("../formats/regex/index.ts") = require("../formats/regex/index.ts");
  const regex = compileRegex(pattern);
  return ({ id }) => Boolean(regex.match(id));
}

function compileList(expression: Expression): Matcher {
  const ids = new Set(idsOf(expression));
  return ({ id }) => ids.has(id);
}

const PREFIXES = new Map<string, TargetType>([
  ["E", "pcre"],
  ["G", "grain"],
  ["I", "pillar"],
  ["J", "pillar_pcre"],
  ["L", "list"],
  ["N", "nodegroup"],
  ["P", "grain_pcre"],
  ["S", "ipcidr"],
  ["T", "label"],
]);

const PREFIXED_WORD = /^(?<prefix>[A-Z])(?<delimiter>(?<=[GIJPT]).)?@(?<pattern>.*)$/s;

function compileWord(word: string, scope: Scope): Matcher {
  const { prefix = "", delimiter, pattern = "" } = PREFIXED_WORD.exec(word)?.groups ?? {};
  if (prefix === "R") throw new Failure(`The target '${word}' needs a range server, which saltbox does not support.`);
  const type = PREFIXES.get(prefix);
  if (type && pattern === "") throw new Failure(`The target '${word}' has nothing after its prefix.`);
  if (type) return COMPILERS[type](pattern, { ...scope, delimiter });
  // Salt takes such a word for a glob, so that `not (a or b)` selects every minion.
  if (/^\(|\)$/.test(word)) throw new Failure(`In the target '${word}', a bracket needs a space on each side.`);
  return compileGlob(word);
}

function compileNodegroup(name: string, { nodegroups, within, onRead = () => {} }: Scope): Matcher {
  const definition = lookupPath(nodegroups, [name]);
  if (definition === undefined) {
    const known = [...nodegroups.keys()].map(str);
    throw new UnknownNodegroup(
      `There is no nodegroup '${name}' in the setting 'nodegroups'.${suggestion(name, known)}`,
    );
  }
  const scope = { nodegroups, onRead, within: [...within, name] };
  if (within.includes(name))
    throw new Failure(`The nodegroup '${name}' contains itself: ${scope.within.join(" -> ")}.`);
  if (isDict(definition)) throw new Failure(`The nodegroup '${name}' must be a compound target or a list of ids.`);
  const words = itemsOf(definition)?.map(str) ?? splitWords(str(definition ?? ""));
  if (words.some((word) => OPERATORS.has(word) || word.includes("*") || PREFIXED_WORD.test(word))) {
    return COMPILERS.compound(words, scope);
  }
  // As in Salt, bare words are ids, unless they look like regular expressions.
  const members = words.map((word) => (/[()[\]{}\\?]/.test(word) ? compilePcre(word) : undefined));
  const tests = [compileList(words.join(",")), ...members.filter((member) => member !== undefined)];
  return (subject) => tests.some((matches) => matches(subject));
}
