// Jinja 3.1 as Salt configures it: how to render, and how to add filters, tests and globals.
export { checkItemCount, checkTextLength, checkTime } from "./budget.ts";
export type {
  Callable,
  CallContext,
  JinjaEnvironment,
  JinjaSource,
  PrintedString,
  PrintGuard,
  Rendered,
  SyntaxOptions,
  Table,
} from "./environment.ts";
export { JinjaFailure } from "./failure.ts";
export { type ArithmeticOperator, JinjaFunction, JinjaObject, Markup, Stream, Undefined, unmarked } from "./objects.ts";
export { dictFrom } from "./python/dict.ts";
export {
  checkPrintable,
  contains,
  isHashable,
  iterate,
  keyFor,
  lengthOf,
  listOf,
  order,
  textOf,
  toPlain,
  tryIterate,
} from "./python/protocols.ts";
export { ValueSet } from "./python/set.ts";
export { renderJinja } from "./runtime/render.ts";
export { define } from "./signature.ts";
