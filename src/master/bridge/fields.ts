// Reading Salt's messages, which pack bytes with msgpack's type for text.
import { limits } from "../../config/limits.ts";
import { Failure } from "../../value/failure.ts";
import { isTruthy, type Value } from "../../value/value.ts";
import { encodedField, smallField } from "../../wire/checked.ts";

/** By tag, the bytes that hold the length of a string or of binary data. */
const LENGTH_BYTES: Readonly<Record<number, number>> = { 196: 1, 197: 2, 198: 4, 217: 1, 218: 2, 219: 4 };
const SMALL_BYTES_MAX = 2 * limits.pathLengthMax;

/** The request is not answered as asked, and the log says why. */
export class Refused extends Failure {}

/** Not copied. Undefined if the field is missing or of another type. */
export function bytesField(message: Uint8Array, key: string): Uint8Array | undefined {
  const bytes = encodedField(message, key)?.bytes;
  const tag = bytes?.[0] ?? 0;
  const lengthBytes = (tag & 0xe0) === 0xa0 ? 0 : LENGTH_BYTES[tag];
  return lengthBytes === undefined ? undefined : bytes?.subarray(1 + lengthBytes);
}

const NIL = Uint8Array.of(0xc0);

/** Finding a field takes a walk over the whole message. So a return is taken out, and a nil left in its place. */
export function setReturnAside(message: Uint8Array): { load: Uint8Array; returned: Uint8Array } {
  const bytes = encodedField(message, "return")?.bytes;
  if (!bytes) return { load: message, returned: NIL };
  const start = bytes.byteOffset - message.byteOffset;
  const load = Buffer.concat([message.subarray(0, start), NIL, message.subarray(start + bytes.length)]);
  // Not a Buffer, which `Uint8Array.from` copies a hundred times more slowly.
  return { load, returned: new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length) };
}

export const field = (message: Uint8Array, key: string): Value | undefined => smallField(message, key, SMALL_BYTES_MAX);

/** Whether the field is there and neither empty nor false. A large one is not decoded to find out. */
export function isFilled(message: Uint8Array, key: string): boolean {
  const value = field(message, key);
  return value === undefined ? encodedField(message, key) !== undefined : isTruthy(value);
}

export function textField(message: Uint8Array, key: string): string | undefined {
  const value = field(message, key);
  return typeof value === "string" ? value : undefined;
}

export function neededText(message: Uint8Array, key: string): string {
  const text = textField(message, key);
  if (text === undefined) throw new Refused(`its field '${key}' is missing or malformed`);
  return text;
}

/** The first of the choices is the default. */
export function choiceField<Name extends string>(
  message: Uint8Array,
  key: string,
  choices: Record<Name, unknown>,
): Name {
  const names = Object.keys(choices) as Name[];
  const chosen = names.find((name) => name === (field(message, key) ?? names[0]));
  if (chosen === undefined) throw new Refused(`its ${key} is not one of ${names.join(" and ")}`);
  return chosen;
}

/** The target of a request about other minions, still encoded, for the gate to check. */
export const targetIn = (message: Uint8Array) => ({
  target: encodedField(message, "tgt"),
  targetType: textField(message, "tgt_type")?.toLowerCase() ?? "glob",
});
