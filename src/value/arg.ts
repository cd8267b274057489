// Typed fields. One declaration gives a function argument or a setting its type, check, default and documentation.
import { ArgumentFailure } from "./failure.ts";
import { repr, str } from "./repr.ts";
import { type Dict, Float, isDict, isInt, isTruthy, itemsOf, numberOf, typeName, type Value } from "./value.ts";

/** `rest` takes the remaining positional arguments, and `extra` the undeclared keyword ones. */
export type ArgRole = "named" | "rest" | "extra" | "unsupported";

interface ArgParts<T> {
  readonly doc: string;
  /** What fits, as it reads after "must be". */
  readonly expects: string;
  /** Undefined means that the value does not fit. */
  readonly convert: (value: Value) => T | undefined;
  readonly role?: ArgRole;
  readonly fallback?: { readonly value: T; readonly shown: Value | undefined };
}

export class Arg<T> {
  constructor(readonly parts: ArgParts<T>) {}

  get role(): ArgRole {
    return this.parts.role ?? "named";
  }

  /** The default is written as a user would write it. It is converted once and shared, so never change it in place. */
  default(shown: Value): Arg<T> {
    return new Arg({ ...this.parts, fallback: { value: this.read("the default", shown), shown } });
  }

  optional(): Arg<T | undefined> {
    return new Arg<T | undefined>({ ...this.parts, fallback: { value: undefined, shown: undefined } });
  }

  /** None stands for "not given", as in Salt, unless the field takes any value. */
  read(name: string, given: Value | undefined): T {
    const { convert, expects, fallback } = this.parts;
    const value = given === undefined ? undefined : convert(given);
    if (value !== undefined) return value;
    if (fallback && (given === undefined || given === null)) return fallback.value;
    if (given === undefined) throw new ArgumentFailure(`'${name}' is required.`);
    if (this.role === "unsupported") throw new ArgumentFailure(`'${name}' is not supported. ${this.parts.doc}`);
    throw new ArgumentFailure(`'${name}' must be ${expects}, not ${describe(given)}.`);
  }
}

export type ArgTable = Readonly<Record<string, Arg<unknown>>>;
export type ArgValues<Table extends ArgTable> = {
  readonly [K in keyof Table]: Table[K] extends Arg<infer T> ? T : never;
};

/** Long text and containers may hold secrets, so only their type is shown. */
function describe(value: Value): string {
  const shown = typeof value !== "object" || value === null || value instanceof Float ? repr(value) : "";
  return shown !== "" && shown.length <= 40 ? shown : `a ${typeName(value)}`;
}

/** YAML and the command line type `8080` or `true` before we see them; where text is meant, they become text again. */
const toText = (value: Value): string | undefined =>
  typeof value === "string" || numberOf(value) !== undefined ? str(value) : undefined;

function toNumber(value: Value): number | undefined {
  if (typeof value === "string") return /^\s*[-+]?(\d+\.?\d*|\.\d+)\s*$/.test(value) ? Number(value) : undefined;
  return value instanceof Float ? value.value : isInt(value) || typeof value === "number" ? Number(value) : undefined;
}

function toBoolean(value: Value): boolean | undefined {
  if (typeof value !== "string") return numberOf(value) === undefined ? undefined : isTruthy(value);
  if (/^(true|yes|on|1)$/i.test(value)) return true;
  return /^(false|no|off|0|none|)$/i.test(value) ? false : undefined;
}

function toList<T>(value: Value, convert: (item: Value) => T | undefined): T[] | undefined {
  const items = (itemsOf(value) ?? [value]).map(convert);
  return items.every((item) => item !== undefined) ? items : undefined;
}

const custom = <T>(doc: string, expects: string, convert: (value: Value) => T | undefined) =>
  new Arg({ doc, expects, convert });

export const arg = {
  custom,
  /** Any value, None included. */
  value: (doc: string) => custom<Value>(doc, "any value", (value) => value),
  string: (doc: string) => custom(doc, "text", toText),
  boolean: (doc: string) => custom(doc, "True or False", toBoolean),
  number: (doc: string, min = 0) =>
    custom(doc, `a number from ${min} up`, (value) => {
      const number = toNumber(value);
      return number !== undefined && number >= min ? number : undefined;
    }),
  integer: (doc: string, min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) => {
    const from = min === Number.MIN_SAFE_INTEGER ? "" : ` from ${min}`;
    const to = max === Number.MAX_SAFE_INTEGER ? from && " up" : ` to ${max}`;
    return custom(doc, `a whole number${from}${to}`, (value) => {
      const number = toNumber(value);
      return number !== undefined && Number.isInteger(number) && number >= min && number <= max ? number : undefined;
    });
  },
  absolutePath: (doc: string) =>
    custom(doc, "an absolute path", (value) =>
      typeof value === "string" && value.startsWith("/") && !value.includes("\0") ? value : undefined,
    ),
  oneOf: <const Choice extends string>(doc: string, choices: readonly Choice[]) =>
    custom(doc, `one of ${choices.join(", ")}`, (value) => choices.find((choice) => choice === value)),
  dict: (doc: string) => custom<Dict>(doc, "a mapping", (value) => (isDict(value) ? value : undefined)),
  /** A lone value counts as a list of one. */
  list: (doc: string) => custom(doc, "a list", (value) => (value === null ? undefined : toList(value, (item) => item))),
  strings: (doc: string) => custom(doc, "text or a list of texts", (value) => toList(value, toText)),
  rest: (doc: string) =>
    new Arg<readonly Value[]>({ doc, role: "rest", expects: "a list", convert: (value) => itemsOf(value) }),
  extra: (doc: string) =>
    new Arg<Dict>({
      doc,
      role: "extra",
      expects: "a mapping",
      convert: (value) => (isDict(value) ? value : undefined),
    }),
  /** An argument that Salt honours and we do not. It keeps its position, and any value but an idle one is refused. */
  unsupported: (why: string, idle: Value = false) =>
    new Arg<null>({
      doc: why,
      role: "unsupported",
      expects: "left out",
      convert: (value) => (value === idle ? null : undefined),
      fallback: { value: null, shown: undefined },
    }),
};
