// How an execution function is declared and called. One declaration gives its types, its checks and `sys.doc`.
import type { ArgTable, ArgValues } from "../value/arg.ts";
import { ArgumentFailure, Failure } from "../value/failure.ts";
import { suggestion } from "../value/suggest.ts";
import type { Dict, Value } from "../value/value.ts";
import { bind } from "./bind.ts";
import type { Context, Registry } from "./context.ts";

export interface Description<Table extends ArgTable = ArgTable> {
  readonly doc: string;
  /** The arguments of one typical call, as typed after the function's name. */
  readonly example?: string;
  /** In Salt's order, since callers pass them by position. */
  readonly args: Table;
  /** The outputter to use when the user names none. */
  readonly outputter?: string;
  /** Read-only and never waits, so the minion answers it itself, with no process and no journal entry. */
  readonly instant?: boolean;
}

export interface FunctionDefinition<C = Context> extends Description {
  call(positional: readonly Value[], keywords: Dict, context: C): Value;
}

export function defineFunction<const Table extends ArgTable, C = Context>(
  declaration: Description<Table> & { run(args: ArgValues<Table>, context: C): Value },
): FunctionDefinition<C> {
  const { args, run } = declaration;
  return { ...declaration, call: (positional, keywords, context) => run(bind(args, positional, keywords), context) };
}

export class UnknownFunction extends Failure {
  constructor(name: string, known: Iterable<string>) {
    super(`'${name}' is not available.${suggestion(name, known)}`);
  }
}

export function functionNamed(registry: Registry, name: string): FunctionDefinition {
  const definition = registry.findFunction(name);
  if (!definition) throw new UnknownFunction(name, registry.functionNames());
  return definition;
}

/** Calls a definition, adding its name to a complaint about the arguments. */
export function invoke<C>(
  name: string,
  definition: FunctionDefinition<C>,
  positional: readonly Value[],
  keywords: Dict,
  context: C,
): Value {
  try {
    return definition.call(positional, keywords, context);
  } catch (error) {
    if (!(error instanceof ArgumentFailure)) throw error;
    throw new Failure(`Wrong arguments for ${name}: ${error.message}`, { cause: error });
  }
}

export const callFunction = (
  context: Context,
  name: string,
  positional: readonly Value[] = [],
  keywords: Dict = new Map(),
): Value => invoke(name, functionNamed(context.registry, name), positional, keywords, context);
