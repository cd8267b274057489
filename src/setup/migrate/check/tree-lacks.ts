// What the whole of a tree needs and saltbox lacks, whichever minions use it.
import { reactorRules } from "../../../config/reactor.ts";
import { readSource } from "../../../files/read.ts";
import { parseSaltUrl } from "../../../files/url.ts";
import { loadYaml } from "../../../formats/yaml/load.ts";
import { readText } from "../../../host/text-file.ts";
import { pythonText } from "../../../modules/extensions/folder.ts";
import { RENDERERS } from "../../../render/pipeline.ts";
import { functionsNamedIn, type Lacks, noLacks, scanFiles } from "../../../state/lint/lacks.ts";
import { Linter } from "../../../state/lint/lint.ts";
import { type Problem, Problems } from "../../../state/problems.ts";
import { Failure } from "../../../value/failure.ts";
import type { Dict, Value } from "../../../value/value.ts";
import { type Finding, type Findings, firstLine, lack, note, unknown } from "./findings.ts";
import type { Tree } from "./tree.ts";

const LACK_MESSAGES: readonly (readonly [Finding["kind"], RegExp])[] = [
  ["state", /^There is no state '([^']+)'/],
  ["function", /^There is no function '([^']+)'/],
  ["filter", /^There is no (?:filter|test) named '([^']+)'/],
  ["renderer", /^(?:The|saltbox has no|There is no) (?:renderer|template engine) '([^']+)'/],
];

/** Undefined for a problem that names nothing which saltbox lacks, such as a mistake in the tree. */
export function lackIn({ message }: Problem, lacks: Lacks, place: string | undefined): Finding | undefined {
  for (const [kind, pattern] of LACK_MESSAGES) {
    const name = pattern.exec(message)?.[1];
    if (name) return lack(kind, name, firstLine(message).replace(/ Did you mean .*/, ""), place);
  }
  const [, state, argument] = /^Wrong arguments for (\S+): '([^']+)'/.exec(message) ?? [];
  const name = `${state}: ${argument}`;
  if (lacks.arguments.has(name)) return lack("argument", name, firstLine(message), place);
  const [, taker, stray] = /^(\S+) has no argument '([^']+)'/.exec(message) ?? [];
  return stray === undefined ? undefined : note("argument", `${taker}: ${stray}`, message, place);
}

/** A reaction file in the tree reads as states of these modules. */
const REACTION = /^(?:local|cmd|runner|wheel|caller)\.\w+\.\w+$|^(?:local|runner|wheel|caller)\./;

/** Every SLS is rendered once, as one minion would see it. */
export function lintTree(tree: Tree, sample: { id: string; grains: Dict; pillar: Dict }, findings: Findings): void {
  for (const saltenv of tree.environments) {
    findings.attempt(tree.config.file_roots.get(saltenv)?.join(", ") ?? saltenv, () => {
      const context = tree.contextFor(sample.id, sample.grains, sample.pillar);
      const { problems, lacks } = new Linter(saltenv).lint(context, undefined, []);
      for (const problem of problems) {
        const place = tree.placeOf(problem.place, saltenv);
        const found = lackIn(problem, lacks, place);
        if (found && !(found.kind === "state" && REACTION.test(found.name))) findings.add(found);
        else if (problem.message.includes("Save it as UTF-8"))
          findings.add(unknown("file", place ?? problem.sls ?? "", firstLine(problem.message), place));
      }
    });
  }
}

/** Reads files and renders none: for the pillar tree, and for the part of a tree that a minion has cached. */
export function scanTree(tree: Tree, which: "files" | "pillarFiles", findings: Findings): Finding[] {
  const roots = which === "files" ? tree.config.file_roots : tree.config.pillar_roots;
  const context = tree.contextFor("", new Map(), new Map(), tree.registry, tree[which]);
  return [...roots].flatMap(([saltenv, folders]) => {
    const [lacks, problems] = [noLacks(), new Problems()];
    findings.attempt(folders.join(", "), () => scanFiles(context, saltenv, lacks, problems));
    const named = problems.all.flatMap((one) => lackIn(one, lacks, tree.placeOf(one.place, saltenv, roots)) ?? []);
    const needsPython = (name: string) => `The renderer '${name}' needs Python, which saltbox does not run.`;
    return [
      ...named,
      ...Array.from(lacks.renderers, (name) => lack("renderer", name, needsPython(name), folders.join(", "))),
    ];
  });
}

const PORTABLE = ["grains", "modules", "states", "runners"];

/** A tree that both programs serve keeps each module in both languages. */
export function pythonExtensions(tree: Tree): Finding[] {
  return tree.environments.flatMap((saltenv) =>
    tree.files.list(saltenv, "_").files.flatMap((file) => {
      const [, kind, module] = /^_(\w+)\/([^/]+)(?:\/__init__)?\.py$/.exec(file) ?? [];
      if (kind === undefined || module === "__init__" || tree.serves(`_${kind}/${module}.ts`)) return [];
      const why = PORTABLE.includes(kind) ? pythonText(file) : `saltbox has no extensions of the kind _${kind}.`;
      return lack("extension", `_${kind}/${module}`, why, tree.placeOf({ file }, saltenv));
    }),
  );
}

export function checkReactor(setting: Value, place: string, tree: Tree, findings: Findings): void {
  const rules = findings.attempt(typeof setting === "string" ? setting : place, () =>
    reactorRules.read("reactor", typeof setting === "string" ? loadYaml(readText(setting), setting) : setting),
  );
  const locations = new Set(rules?.flatMap(({ files }) => files));
  for (const location of locations) {
    for (const { path, text } of findings.attempt(location, () => reactionFiles(location, tree)) ?? [])
      findings.add(...reactionLacks(path, text, tree));
  }
}

function reactionFiles(location: string, { files }: Tree): { path: string; text: string }[] {
  const served = parseSaltUrl(location, "base");
  if (served) {
    const source = readSource(files, served.saltenv, served.path);
    if (!source) throw new Failure("The reactor names it, but it is not in file_roots.");
    return [{ path: source.localPath, text: source.text }];
  }
  const paths = /[*?[]/.test(location) ? [...new Bun.Glob(location).scanSync("/")] : [location];
  return paths.map((path) => ({ path, text: readText(path) }));
}

/** A reaction file renders only with an event, so it is read as text. */
function reactionLacks(path: string, text: string, { registry, hasRunner }: Tree): Finding[] {
  const missing = (kind: "function" | "runner", name: string, line: number) =>
    (kind === "runner" ? hasRunner(name) : registry.findFunction(name))
      ? []
      : [lack(kind, name, `There is no ${kind} '${name}'.`, `${path}:${line}`)];
  const renderer = /^#!(?!\/)(.*)/
    .exec(text)?.[1]
    ?.split("|")
    .map((part) => part.trim().split(" ")[0] ?? "");
  const foreign = renderer?.find((name) => !RENDERERS.some((known) => known === name));
  if (foreign) return [lack("renderer", foreign, `saltbox has no renderer '${foreign}'.`, `${path}:1`)];
  const reactions = text.split("\n").flatMap((line, at) => {
    const [, client, name] =
      /^(?!\s*#).*?(?<![\w.])(local|cmd|caller|runner|wheel)\.(\w+\.\w+)["']?\s*(?::|$)/.exec(line) ?? [];
    if (name === undefined) return [];
    if (client === "wheel") return missing("runner", `wheel.${name}`, at + 1);
    return missing(client === "runner" ? "runner" : "function", name, at + 1);
  });
  return [...reactions, ...[...functionsNamedIn(text)].flatMap(([name, line]) => missing("function", name, line))];
}
