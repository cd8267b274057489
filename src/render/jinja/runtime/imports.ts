// The tags that bring in another file: include, import, from, and Salt's import_yaml and its kin.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import { itemsOf, type Value } from "../../../value/value.ts";
import { JinjaFailure } from "../failure.ts";
import { Undefined } from "../objects.ts";
import type { StatementOf } from "../syntax/tree.ts";
import { compileVariable } from "./assignment.ts";
import { compileApplication, compileExpression } from "./expressions.ts";
import type { Module } from "./files.ts";
import { type Frame, type Run, simple } from "./frame.ts";
import type { Output } from "./output.ts";
import type { Scope } from "./scope.ts";

export function compileInclude(node: StatementOf<"include">, frame: Frame): Run {
  const file = compileExpression(node.file, frame);
  return simple((scope) => {
    const wanted = file(scope);
    const render = scope.at(node.site);
    const { files } = render;
    const candidates = itemsOf(wanted)?.filter((candidate) => !(candidate instanceof Undefined)) ?? [wanted];
    const name = candidates.find((candidate) => files.find(candidate));
    if (name === undefined) {
      if (node.ignoreMissing) return;
      throw new Failure(`The template ${repr(wanted)} was not found.`);
    }
    const source = files.require(name);
    if (node.withContext) {
      render.descend("included", () => files.run(source, scope.snapshot()));
    } else {
      const { output } = files.module(source, undefined, "included");
      render.output.write(output.text, "value", node.site, output, output.guarded);
    }
  });
}

function compileModule(node: StatementOf<"import" | "from">, frame: Frame): (scope: Scope) => Module {
  const file = compileExpression(node.file, frame);
  return (scope) => {
    const name = file(scope);
    const { files } = scope.at(node.site);
    return files.module(files.require(name), node.withContext ? scope.snapshot() : undefined, "imported");
  };
}

/** Runs a parser over rendered text. When it names a line of that text, the failure names the line as written. */
export function parsedFrom(output: Output, parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Failure && "problem" in error && "line" in error && typeof error.line === "number"))
      throw error;
    const sites = output.lineSites();
    const site = sites[error.line - 1] ?? sites.at(-1);
    throw site ? new JinjaFailure(String(error.problem), site, [], { cause: error }) : error;
  }
}

export function compileImport(node: StatementOf<"import">, frame: Frame): Run {
  const load = compileModule(node, frame);
  const parse = node.loader && compileApplication("filter", node.loader, frame);
  const assign = compileVariable(node.name, frame, parse !== undefined);
  return simple((scope) => {
    const module = load(scope);
    assign(scope, parse ? parsedFrom(module.output, () => parse(scope, module.str())) : module);
  });
}

export function compileFrom(node: StatementOf<"from">, frame: Frame): Run {
  const load = compileModule(node, frame);
  const imports = node.names.map(([name, alias]) => ({ name, assign: compileVariable(alias, frame, false) }));
  return simple((scope) => {
    const module = load(scope);
    for (const { name, assign } of imports) {
      const value = module.attribute(name);
      const reason = () =>
        `'${name}' is undefined: ${module.path} does not export it.${suggestion(name, module.names())}`;
      assign(scope, value === undefined ? scope.render.missing(reason) : value);
    }
  });
}
