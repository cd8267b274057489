// What a Salt minion's return says of its job. The return itself stays encoded.
import { limits } from "../../config/limits.ts";
import { addon } from "../../host/native/load.ts";
import { encode } from "../../value/codec.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import { BODY_DEPTH_MAX } from "../../wire/checked.ts";
import type { Outcome } from "../../wire/messages.ts";
import { field, textField } from "./fields.ts";

/** A job of several functions has a list or a mapping of each. */
const eachOf = (value: Value | undefined): readonly (Value | undefined)[] =>
  isDict(value) ? [...value.values()] : (itemsOf(value) ?? [value]);

/** A return that no consumer could decode is replaced by one that says so, since the work has been done all the same. */
export function reportIn(load: Uint8Array, body: Uint8Array): { outcome: Outcome; body: Uint8Array } {
  const failure = eachOf(field(load, "retcode")).find((code) => code !== 0 && code !== undefined && code !== null);
  const retcode = failure === undefined ? 0 : Number.isSafeInteger(failure) ? Number(failure) : 1;
  const ended = { status: "returned", cause: "" } as const;
  // A level and some values are left for the request that records it.
  const fault = addon().checkMsgpack(body, BODY_DEPTH_MAX - 1, limits.bodyValuesMax - limits.chunkBytes);
  if (fault !== undefined) {
    const text = `ERROR: The function ran, with return code ${retcode}, but its return cannot be kept: ${fault}.`;
    return { outcome: { ...ended, retcode: 1, success: false }, body: encode(text) };
  }
  const success = eachOf(field(load, "success")).every((each) => each ?? retcode === 0);
  const outputter = textField(load, "out")?.slice(0, 64);
  return { outcome: { ...ended, retcode, success, outputter }, body };
}
