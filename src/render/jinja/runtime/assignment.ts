// Compiles the left side of an assignment.
import { Failure } from "../../../value/failure.ts";
import type { Value } from "../../../value/value.ts";
import { Namespace } from "../builtins/globals.ts";
import { described, listOf, tryIterate } from "../python/protocols.ts";
import type { Target } from "../syntax/tree.ts";
import { compileName } from "./expressions.ts";
import type { Frame } from "./frame.ts";
import type { Scope } from "./scope.ts";

export type Assign = (scope: Scope, value: Value) => void;

/** What a file assigns at its top level is exported, unless it is private or was itself imported. */
export function compileVariable(name: string, frame: Frame, exportable = true): Assign {
  frame.note(name, "write");
  if (frame.role !== "top") return (scope, value) => scope.variables.set(name, value);
  const exported = exportable && !name.startsWith("_");
  return (scope, value) => {
    scope.variables.set(name, value);
    if (exported) scope.file.exported.add(name);
    else scope.file.exported.delete(name);
  };
}

export function compileTarget(target: Target, frame: Frame): Assign {
  if (target.kind === "name") return compileVariable(target.name, frame);
  if (target.kind === "attribute") {
    const owner = compileName(target.namespace, frame);
    return (scope, value) => {
      const namespace = owner(scope);
      if (!(namespace instanceof Namespace)) {
        throw new Failure(
          `Only a namespace() has attributes to set, and '${target.namespace}' is ${described(namespace)}.`,
        );
      }
      namespace.attributes.set(target.name, value);
    };
  }
  const parts = target.items.map((item) => compileTarget(item, frame));
  return (scope, value) => {
    const items = tryIterate(value) === undefined ? undefined : listOf(value);
    if (items?.length !== parts.length) {
      const given = items ? `${described(value)} of ${items.length} item(s)` : described(value);
      throw new Failure(`Cannot unpack ${given} into ${parts.length} names.`);
    }
    for (let index = 0; index < parts.length; index++) parts[index]?.(scope, items[index] ?? null);
  };
}
