// Macros, and the bodies of call blocks.
import { Failure } from "../../../value/failure.ts";
import { repr, str } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import { type Dict, Tuple, type Value } from "../../../value/value.ts";
import type { CallContext } from "../environment.ts";
import { JinjaObject, Markup } from "../objects.ts";
import type { MacroDefinition } from "../syntax/tree.ts";
import { compileExpression, type Evaluate } from "./expressions.ts";
import type { Frame, Run } from "./frame.ts";
import type { Scope } from "./scope.ts";
import { compileBody } from "./statements.ts";

interface CompiledMacro {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Evaluate | undefined }[];
  readonly body: Run;
  /** A macro accepts each of these only if its body reads it. */
  readonly accepts: Readonly<Record<"caller" | "varargs" | "kwargs", boolean>>;
}

class Macro extends JinjaObject {
  readonly typeName = "macro";

  constructor(
    private readonly macro: CompiledMacro,
    private readonly home: Scope,
  ) {
    super();
  }

  override call(positional: readonly Value[], keywords: Dict, { autoescape }: CallContext): Value {
    const { name, parameters, body } = this.macro;
    const { render } = this.home;
    const local = this.home.child();
    const omitted = this.bind(local, positional, new Map(keywords));
    const { text } = render.descend(`in the macro '${name}', called`, () => {
      for (const parameter of parameters) {
        if (parameter.fallback && omitted.has(parameter.name))
          local.variables.set(parameter.name, parameter.fallback(local));
      }
      return render.capture(() => body(local));
    });
    return autoescape ? new Markup(text) : text;
  }

  /** Returns the names of the parameters that were left out, which are undefined until their defaults are set. */
  private bind({ variables, render }: Scope, positional: readonly Value[], unused: Dict): Set<string> {
    const { name: macro, parameters, accepts } = this.macro;
    const omitted = new Set<string>();
    const take = (name: string, given?: Value) => {
      const value = given === undefined ? unused.get(name) : given;
      if (given === undefined) unused.delete(name);
      if (value === undefined) omitted.add(name);
      const reason = () => `'${name}' is undefined: the macro '${macro}' was called without it.`;
      variables.set(name, value === undefined ? render.missing(reason) : value);
    };
    for (const [index, { name }] of parameters.entries()) take(name, positional[index]);
    if (accepts.caller) take("caller");
    if (accepts.kwargs) variables.set("kwargs", unused);
    else for (const key of unused.keys()) throw new Failure(`The macro '${macro}' ${this.refusal(str(key))}`);
    if (accepts.varargs) variables.set("varargs", new Tuple(positional.slice(parameters.length)));
    else if (positional.length > parameters.length) {
      throw new Failure(`The macro '${macro}' takes ${parameters.length} argument(s), but got ${positional.length}.`);
    }
    return omitted;
  }

  private refusal(keyword: string): string {
    const names = this.macro.parameters.map(({ name }) => name);
    if (names.includes(keyword)) return `is given '${keyword}' twice.`;
    if (keyword === "caller") return "never uses caller(), so it cannot be used with 'call'.";
    return `has no argument '${keyword}'.${suggestion(keyword, names)}`;
  }

  override attribute(attribute: string): Value | undefined {
    const { name, parameters, accepts } = this.macro;
    return new Map<string, Value>([
      ["name", name],
      ["arguments", new Tuple(parameters.map((parameter) => parameter.name))],
      ["caller", accepts.caller],
      ["catch_varargs", accepts.varargs],
      ["catch_kwargs", accepts.kwargs],
    ]).get(attribute);
  }
  override repr(): string {
    return `<Macro ${repr(this.macro.name)}>`;
  }
}

export function compileMacro(definition: MacroDefinition, frame: Frame): Evaluate {
  const inner = frame.child("function");
  for (const { name } of definition.parameters) inner.note(name, "write");
  const parameters = definition.parameters.map(({ name, fallback }) => ({
    name,
    fallback: fallback && compileExpression(fallback, inner),
  }));
  const body = compileBody(definition.body, inner);
  const accepts = {
    caller: inner.demands("caller"),
    varargs: inner.demands("varargs"),
    kwargs: inner.demands("kwargs"),
  };
  const macro = { name: definition.name, parameters, body, accepts };
  return (scope) => new Macro(macro, scope);
}
