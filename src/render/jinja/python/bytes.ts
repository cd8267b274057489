// The methods of Python's bytes. Most are those of str, run on a stand-in text.
import { isInt, itemsOf, Tuple, type Value } from "../../../value/value.ts";
import { JinjaFunction } from "../objects.ts";
import { mismatch } from "../signature.ts";
import { decode } from "./codecs.ts";
import { boundMethod, type Methods, methodOf } from "./method.ts";
import { listOf } from "./protocols.ts";
import { STRING_METHODS } from "./string.ts";

/** Bytes that str would take for letters or whitespace, and bytes does not, stand in this private-use block. */
const INERT = 0xe000;

const standIn = (bytes: Iterable<number>): string =>
  Array.from(bytes, (byte) =>
    String.fromCharCode(byte > 0x7f || (byte >= 0x1c && byte < 0x20) ? INERT + byte : byte),
  ).join("");

function toText(value: Value): Value {
  if (typeof value === "string") mismatch("the argument", "bytes", value);
  if (value instanceof Tuple) return new Tuple(value.items.map(toText));
  return value instanceof Uint8Array ? standIn(value) : value;
}

function toBytes(value: Value): Value {
  if (typeof value === "string") return Uint8Array.from(value, (character) => character.charCodeAt(0) & 0xff);
  const items = itemsOf(value)?.map(toBytes);
  return items && value instanceof Tuple ? new Tuple(items) : (items ?? value);
}

const method = methodOf<Uint8Array>();

const OWN_METHODS: Methods<Uint8Array> = {
  decode: method("encoding: str = 'utf-8', errors: str = 'strict'", decode),
  hex: method("sep: str = ''", (self, separator) => self.toHex().replace(/..(?!$)/g, (pair) => pair + separator)),
  join: method("items", (self, items, context) =>
    toBytes(STRING_METHODS.join?.(standIn(self), [listOf(items).map(toText)], new Map(), context) ?? null),
  ),
};

const TEXT_ONLY = /^(casefold|encode|format|format_map|is(decimal|identifier|numeric|printable)|maketrans|translate)$/;
const SEARCHES = /^(count|r?find|r?index)$/;

export function bytesMethod(self: Uint8Array, name: string): Value | undefined {
  const own = boundMethod(OWN_METHODS, self, name);
  const borrowed = own || TEXT_ONLY.test(name) ? undefined : boundMethod(STRING_METHODS, standIn(self), name);
  if (!borrowed) return own;
  return new JinjaFunction(name, (positional, keywords, context) => {
    const given = positional.map((value, index) =>
      index === 0 && SEARCHES.test(name) && isInt(value) ? standIn([Number(value)]) : toText(value),
    );
    return toBytes(
      borrowed.call(given, new Map(Array.from(keywords, ([key, value]) => [key, toText(value)])), context),
    );
  });
}
