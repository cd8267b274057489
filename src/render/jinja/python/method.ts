// Declares the methods of a built-in type.
import type { Dict, Value } from "../../../value/value.ts";
import type { CallContext } from "../environment.ts";
import { JinjaFunction } from "../objects.ts";
import { bindArguments, type ParametersOf } from "../signature.ts";

export type Method<Self> = (self: Self, positional: readonly Value[], keywords: Dict, context: CallContext) => Value;
export type Methods<Self> = Readonly<Record<string, Method<Self>>>;

/** Like `define`, with the receiver ahead of the declared parameters. */
export const methodOf =
  <Self>() =>
  <const Signature extends string>(
    signature: Signature,
    run: (self: Self, ...args: [...ParametersOf<Signature>, CallContext]) => Value,
  ): Method<Self> => {
    const untyped = run as (...args: unknown[]) => Value;
    return (self, positional, keywords, context) =>
      untyped(self, ...bindArguments(signature, positional, keywords), context);
  };

export function boundMethod<Self>(methods: Methods<Self>, self: Self, name: string): JinjaFunction | undefined {
  const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
  return (
    method && new JinjaFunction(name, (positional, keywords, context) => method(self, positional, keywords, context))
  );
}
