// `x.name`, `x[key]` and `x[a:b]`. Only what is listed here can be reached, so nothing of JavaScript can.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import { isDict, itemsOf, numberOf, Tuple, typeName, type Value } from "../../../value/value.ts";
import type { CallContext } from "../environment.ts";
import { JinjaObject, Markup, Undefined, unmarked } from "../objects.ts";
import { DICT_METHODS, textKeys } from "./dict.ts";
import { LIST_METHODS, NamedTuple, SEQUENCE_METHODS } from "./list.ts";
import { boundMethod } from "./method.ts";
import { integerOf } from "./numbers.ts";
import { charactersOf, described, isHashable, keyFor, tryLength } from "./protocols.ts";
import { Range, slicePositions } from "./range.ts";
import { STRING_METHODS } from "./string.ts";

export function attributeOf(owner: Value, name: string, context: CallContext): Value | undefined {
  if (isDict(owner)) return boundMethod(DICT_METHODS, owner, name);
  if (typeof owner === "string") return boundMethod(STRING_METHODS, owner, name);
  if (Array.isArray(owner)) return boundMethod(LIST_METHODS, owner, name);
  if (owner instanceof NamedTuple && owner.fields.includes(name)) return owner.items[owner.fields.indexOf(name)];
  if (owner instanceof Tuple) return boundMethod(SEQUENCE_METHODS, owner.items, name);
  if (owner instanceof Markup) {
    const { markupMethod }: typeof import("./markup.ts") = require("./markup.ts");
    return markupMethod(owner, name);
  }
  if (owner instanceof Uint8Array) {
    const { bytesMethod }: typeof import("./bytes.ts") = require("./bytes.ts");
    return bytesMethod(owner, name);
  }
  if (owner instanceof JinjaObject) return owner.attribute?.(name, context);
  if (numberOf(owner) === undefined) return undefined;
  const { numberAttribute }: typeof import("./number-methods.ts") = require("./number-methods.ts");
  return numberAttribute(owner, name);
}

function itemOf(owner: Value, key: Value): Value | undefined {
  if (isDict(owner)) return isHashable(key) ? owner.get(keyFor(owner, key)) : undefined;
  if (owner instanceof JinjaObject && owner.item) return owner.item(unmarked(key));
  const integer = integerOf(key);
  if (integer === undefined) return undefined;
  const index = Number(integer);
  if (typeof owner === "string") return charactersOf(owner).at(index);
  if (owner instanceof Markup) {
    const character = charactersOf(owner.text).at(index);
    return character && new Markup(character);
  }
  if (owner instanceof Range) return owner.nth(index);
  return (owner instanceof Uint8Array ? owner : itemsOf(owner))?.at(index);
}

/** `x.name`: a method comes before a key of the same name. */
export function attributeOrItem(owner: Value, name: string, context: CallContext): Value | undefined {
  const attribute = attributeOf(owner, name, context);
  return attribute === undefined ? itemOf(owner, name) : attribute;
}

/** `x[key]`: a key comes before a method. */
export function itemOrAttribute(owner: Value, key: Value, context: CallContext): Value | undefined {
  const item = itemOf(owner, key);
  const name = unmarked(key);
  return item === undefined && typeof name === "string" ? attributeOf(owner, name, context) : item;
}

function namesOf(owner: Value): Iterable<string> {
  if (isDict(owner)) return [...textKeys(owner), ...Object.keys(DICT_METHODS)];
  if (typeof unmarked(owner) === "string") return Object.keys(STRING_METHODS);
  if (Array.isArray(owner)) return Object.keys(LIST_METHODS);
  return (owner instanceof JinjaObject ? owner.names?.() : undefined) ?? [];
}

/** Old state trees still call these. */
const PYTHON_2_METHODS = new Map([
  ["iteritems", "items()"],
  ["iterkeys", "keys()"],
  ["itervalues", "values()"],
  ["has_key", "the operator 'in'"],
]);

function advice(owner: Value, name: string): string {
  const successor = isDict(owner) ? PYTHON_2_METHODS.get(name) : undefined;
  return successor ? ` That method ended with Python 2. Use ${successor}.` : suggestion(name, namesOf(owner));
}

/** Why a lookup found nothing. `path` is how the template wrote the owner. */
export function absence(owner: Value, key: Value, path?: string): string {
  if (key instanceof Undefined) return key.reason();
  const kind = described(owner);
  const subject = path === undefined ? kind : path === typeName(owner) ? path : `${path} (${kind})`;
  const length = typeof key === "number" && !isDict(owner) ? tryLength(owner) : undefined;
  const lack =
    length === undefined ? `no ${isDict(owner) ? "such key" : "such attribute or item"}` : `${length} item(s)`;
  const hint = typeof key === "string" ? advice(owner, key) : "";
  return `${typeof key === "string" ? repr(key) : `Item ${repr(key)}`} is undefined: ${subject} has ${lack}.${hint}`;
}

function select<T>(items: ArrayLike<T>, bounds: readonly Value[]): T[] {
  return slicePositions(items.length, bounds)
    .iterate()
    .map((index) => items[index] as T);
}

function sliceText(text: string, bounds: readonly Value[]): string {
  const characters = charactersOf(text);
  const { start, stop, step } = slicePositions(characters.length, bounds);
  return step === 1 && characters === text ? text.slice(start, stop) : select(characters, bounds).join("");
}

/** `bounds` are the start, stop and step. */
export function sliceOf(owner: Value, bounds: readonly Value[]): Value {
  if (typeof owner === "string") return sliceText(owner, bounds);
  if (owner instanceof Markup) return new Markup(sliceText(owner.text, bounds));
  if (Array.isArray(owner)) return select(owner, bounds);
  if (owner instanceof Tuple) return new Tuple(select(owner.items, bounds));
  if (owner instanceof Uint8Array) return Uint8Array.from(select(owner, bounds));
  if (owner instanceof Undefined) owner.fail();
  if (!(owner instanceof Range)) throw new Failure(`Cannot take a slice of ${described(owner)}.`);
  const { start, stop, step } = slicePositions(owner.length(), bounds);
  return new Range(owner.at(start), owner.at(stop), owner.step * step);
}
