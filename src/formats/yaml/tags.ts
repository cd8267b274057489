// The tags that YAML may carry. All give plain data; any other tag is refused.
import type { DocumentDirective } from "js-yaml";
import { isDict, Tuple, type Value } from "../../value/value.ts";
import { readBool, readFloat, readInt } from "./plain.ts";

/** Takes a scalar's text or a built container, and gives undefined when that does not fit the tag. */
type TagReader = (content: Value) => Value | undefined;

const STANDARD = "tag:yaml.org,2002:";

const scalar =
  (read: (text: string) => Value | undefined): TagReader =>
  (content) =>
    typeof content === "string" ? read(content) : undefined;

const asText = scalar((text) => text);
const asMapping: TagReader = (content) => (isDict(content) ? content : undefined);

const READERS: Readonly<Record<string, TagReader>> = {
  str: asText,
  timestamp: asText,
  "python/unicode": asText,
  null: scalar(() => null),
  bool: scalar(readBool),
  int: scalar(readInt),
  float: scalar(readFloat),
  binary: scalar(readBinary),
  seq: (content) => (Array.isArray(content) ? content : undefined),
  pairs: readPairs,
  map: asMapping,
  // Salt reads !!omap as an ordinary mapping, not as YAML's list of pairs.
  omap: asMapping,
  set: (content) => (isDict(content) ? [...content.keys()] : undefined),
};

export const TAG_READERS = new Map(Object.entries(READERS).map(([name, read]) => [STANDARD + name, read]));

export function expandTag(written: string, directives: readonly DocumentDirective[]): string {
  if (written.startsWith("!<")) return written.slice(2, -1);
  const handle = written.slice(0, written.lastIndexOf("!") + 1);
  const declared = directives.find((directive) => directive.kind === "tag" && directive.handle === handle);
  const prefix = declared?.kind === "tag" ? declared.prefix : handle === "!!" ? STANDARD : handle;
  return prefix + written.slice(handle.length);
}

/** Characters outside the alphabet are dropped, so the `b'...'` that Jinja prints leaves its `b` in the data. */
function readBinary(text: string): Uint8Array | undefined {
  const digits = text.replace(/[^A-Za-z\d+/=]/g, "");
  const size = digits.replaceAll("=", "").length;
  const padded = size % 4 === 0 || digits.endsWith(size % 4 === 2 ? "==" : "=");
  if (size % 4 === 1 || !padded || /[^\0-\x7f]/.test(text)) return undefined;
  return new Uint8Array(Buffer.from(digits, "base64"));
}

function readPairs(content: Value): Value | undefined {
  if (!Array.isArray(content)) return undefined;
  const pairs = content.flatMap((item) => (isDict(item) && item.size === 1 ? [...item] : []));
  return pairs.length === content.length ? pairs.map((pair) => new Tuple(pair)) : undefined;
}
