// Reading a peer's bytes. The addon checks them first, so nothing is allocated on a peer's word.
import * as v from "valibot";
import { limits } from "../config/limits.ts";
import { addon } from "../host/native/load.ts";
import { DEPTH_MAX, decode, Encoded } from "../value/codec.ts";
import type { Value } from "../value/value.ts";
import { type Frame, unpack } from "./frame.ts";

const ENVELOPE_DEPTH_MAX = 8;
/** Events and reports put a body a few levels down, and one host's must not make them too deep to read. */
export const BODY_DEPTH_MAX = DEPTH_MAX - 8;

/** Undefined unless the bytes are a frame whose envelope fits the schema. */
export function unpackChecked<Schema extends v.GenericSchema>(
  bytes: Uint8Array,
  schema: Schema,
): Frame<v.InferOutput<Schema>> | undefined {
  if (addon().checkMsgpack(bytes, ENVELOPE_DEPTH_MAX) !== undefined) return undefined;
  try {
    const { message, body } = unpack(bytes);
    const parsed = v.safeParse(schema, message, { abortEarly: true });
    return parsed.success ? { message: parsed.output, body } : undefined;
  } catch {
    return undefined;
  }
}

/** What is wrong with a body, or undefined if any consumer can decode it. No value is built. */
export const bodyFault = (body: Uint8Array): string | undefined =>
  addon().checkMsgpack(body, BODY_DEPTH_MAX, limits.bodyValuesMax);

/** One field of an encoded mapping, still encoded and not copied. */
export function encodedField(body: Uint8Array, key: string): Encoded | undefined {
  const range = addon().findMsgpackField(body, key);
  return range && new Encoded(body.subarray(range[0], range[1]));
}

/** Decodes one field of an encoded mapping, and none of the others. */
export function decodedField(body: Uint8Array, key: string): Value | undefined {
  const field = encodedField(body, key);
  return field && decode(field.bytes);
}

/** Like `decodedField`, for a field whose size is a peer's choice: a larger one counts as absent. */
export function smallField(body: Uint8Array, key: string, bytesMax: number): Value | undefined {
  const field = encodedField(body, key);
  return field && field.bytes.length <= bytesMax ? decode(field.bytes) : undefined;
}
