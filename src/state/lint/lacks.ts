// What a tree needs and saltbox does not have, found by reading its files, so that branches not taken count too.
import type { Context } from "../../declare/context.ts";
import type { Place } from "../../value/failure.ts";
import type { Problem, Problems } from "../problems.ts";

export const LACK_KINDS = ["states", "arguments", "functions", "filters", "renderers", "python_modules"] as const;

export type Lacks = Record<(typeof LACK_KINDS)[number], Set<string>>;

export const noLacks = (): Lacks => Object.fromEntries(LACK_KINDS.map((kind) => [kind, new Set()])) as Lacks;

const FUNCTION_USE = /\bsalt(?:\[\s*["'](\w+\.\w+)["']\s*\]|\.(\w+\.\w+)(?=\s*\())/g;
const PYTHON_SHEBANG = /^\ufeff?#!(?!\/).*?\b(py|pydsl|pyobjects|mako|wempy|genshi|cheetah|stateconf)\b/;
const PYTHON_MODULE = /^_\w+\/.*\.py$/;

/** Larger files are payloads, not templates. */
export const TEMPLATE_BYTES_MAX = 1024 * 1024;

/** Returns where each function is first named. */
export function scanFiles(
  { files, registry }: Context,
  saltenv: string,
  lacks: Lacks,
  problems: Problems,
): Map<string, Place> {
  const uses = new Map<string, Place>();
  for (const entry of files.find(saltenv, files.list(saltenv, "").files)) {
    if (!entry || entry.size > TEMPLATE_BYTES_MAX || entry.path.startsWith(".git/")) continue;
    const { path: file } = entry;
    if (PYTHON_MODULE.test(file)) {
      lacks.python_modules.add(file);
      problems.warning("function", "saltbox does not run Python. Port it to TypeScript.", () => ({ file }));
      continue;
    }
    const text = Buffer.from(files.read(saltenv, entry).bytes).toString();
    const renderer = file.endsWith(".sls") ? PYTHON_SHEBANG.exec(text)?.[1] : undefined;
    if (renderer) lacks.renderers.add(renderer);
    for (const [name, line] of functionsNamedIn(text)) uses.getOrInsert(name, { file, line });
  }
  for (const [name, place] of uses) {
    if (registry.findFunction(name)) continue;
    lacks.functions.add(name);
    const hint = problems.suggest(name, () => registry.functionNames());
    problems.warning("function", `There is no function '${name}'.${hint}`, () => place);
  }
  return uses;
}

/** Only a render can tell a filter from other text, so a missing one is known by its error. */
export function noteMissingFilters(problems: readonly Problem[], lacks: Lacks): void {
  for (const { message } of problems) {
    const name = /^There is no filter named '([^']+)'/.exec(message)?.[1];
    if (name) lacks.filters.add(name);
  }
}

export function* functionsNamedIn(text: string): Generator<[name: string, line: number]> {
  if (!/\{[{%]/.test(text)) return;
  const withoutComments = text.replace(/\{#.*?(#\}|$)/gs, (comment) => comment.replace(/[^\n]/g, ""));
  for (const [index, line] of withoutComments.split("\n").entries()) {
    for (const [, quoted, dotted] of line.matchAll(FUNCTION_USE)) yield [quoted ?? dotted ?? "", index + 1];
  }
}
