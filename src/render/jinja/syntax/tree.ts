// A parsed template.
import type { Value } from "../../../value/value.ts";
import type { Site } from "../failure.ts";
import type { ArithmeticOperator } from "../objects.ts";

export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export interface Arguments {
  readonly positional: readonly Expression[];
  readonly keywords: readonly (readonly [string, Expression])[];
  /** `*x` and `**x`. */
  readonly rest: Expression | undefined;
  readonly extra: Expression | undefined;
}

/** A filter or test, without its subject. */
export interface Application {
  readonly name: string;
  readonly args: Arguments;
  readonly site: Site;
}

export type Expression = Readonly<
  | { kind: "constant"; value: Value }
  | { kind: "name"; name: string }
  | { kind: "list" | "tuple"; items: readonly Expression[] }
  | { kind: "dict"; entries: readonly (readonly [Expression, Expression])[]; site: Site }
  | { kind: "attribute"; target: Expression; name: string; site: Site }
  | { kind: "item"; target: Expression; key: Expression; site: Site }
  | { kind: "slice"; target: Expression; start: Expression; stop: Expression; step: Expression; site: Site }
  | { kind: "call"; target: Expression; args: Arguments; site: Site }
  | { kind: "filter" | "test"; subject: Expression; application: Application }
  | { kind: "not"; operand: Expression }
  | { kind: "sign"; operator: "+" | "-"; operand: Expression; site: Site }
  | { kind: "arithmetic"; operator: ArithmeticOperator; left: Expression; right: Expression; site: Site }
  | { kind: "and" | "or"; left: Expression; right: Expression }
  | { kind: "concat"; parts: readonly Expression[]; site: Site }
  | { kind: "compare"; first: Expression; rest: readonly (readonly [Comparison, Expression])[]; site: Site }
  | { kind: "conditional"; test: Expression; chosen: Expression; otherwise: Expression | undefined; site: Site }
>;

/** What can be assigned to. */
export type Target = Readonly<
  | { kind: "name"; name: string }
  | { kind: "attribute"; namespace: string; name: string }
  | { kind: "tuple"; items: readonly Target[] }
>;

export interface MacroDefinition {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Expression | undefined }[];
  readonly body: Body;
}

export type Body = readonly Statement[];

export type Statement = Readonly<
  { site: Site } & (
    | { kind: "text"; text: string }
    | { kind: "print" | "do"; value: Expression }
    | { kind: "if"; branches: readonly { test: Expression; body: Body; site: Site }[]; otherwise: Body }
    | {
        kind: "for";
        target: Target;
        items: Expression;
        test: Expression | undefined;
        recursive: boolean;
        body: Body;
        otherwise: Body;
      }
    | { kind: "break" | "continue" }
    | { kind: "set"; target: Target; value: Expression }
    | { kind: "setBlock"; target: Target; filters: readonly Application[]; body: Body }
    | { kind: "filterBlock"; filters: readonly Application[]; body: Body }
    | { kind: "with"; bindings: readonly (readonly [Target, Expression])[]; body: Body }
    | { kind: "autoescape"; enabled: Expression; body: Body }
    | { kind: "profile"; label: Expression; body: Body }
    | { kind: "macro"; macro: MacroDefinition }
    | { kind: "callBlock"; target: Expression; args: Arguments; caller: MacroDefinition }
    | { kind: "include"; file: Expression; withContext: boolean; ignoreMissing: boolean }
    | { kind: "import"; file: Expression; withContext: boolean; name: string; loader: Application | undefined }
    | { kind: "from"; file: Expression; withContext: boolean; names: readonly (readonly [string, string])[] }
    | { kind: "extends"; file: Expression }
    | { kind: "block"; name: string; scoped: boolean; required: boolean; body: Body }
  )
>;

export type ExpressionOf<Kind extends Expression["kind"]> = Expression & { kind: Kind };
export type StatementOf<Kind extends Statement["kind"]> = Statement & { kind: Kind };

export const NO_ARGUMENTS: Arguments = { positional: [], keywords: [], rest: undefined, extra: undefined };
