// The encodings that `str.encode` and `bytes.decode` know.
import { Failure } from "../../../value/failure.ts";

interface Codec {
  readonly buffer: BufferEncoding;
  /** The characters that it cannot hold. */
  readonly unfit: RegExp;
  readonly bigEndian?: boolean;
  readonly hasMark?: boolean;
}

const LONE_SURROGATE = /\p{Cs}/gu;
const NOT_ASCII = /\P{ASCII}/gu;
const BYTE_ORDER_MARK = "\ufeff";

const CODECS: readonly (readonly [RegExp, Codec])[] = [
  [/^(utf8|u8)$/, { buffer: "utf8", unfit: LONE_SURROGATE }],
  [/^utf8sig$/, { buffer: "utf8", unfit: LONE_SURROGATE, hasMark: true }],
  [/^(us)?ascii$/, { buffer: "latin1", unfit: NOT_ASCII }],
  [/^(latin1?|iso88591|l1)$/, { buffer: "latin1", unfit: /[\u0100-\u{10ffff}]/gu }],
  [/^utf16$/, { buffer: "utf16le", unfit: LONE_SURROGATE, hasMark: true }],
  [/^utf16le$/, { buffer: "utf16le", unfit: LONE_SURROGATE }],
  [/^utf16be$/, { buffer: "utf16le", unfit: LONE_SURROGATE, bigEndian: true }],
];

function codecNamed(encoding: string): Codec {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, "");
  const [, codec] = CODECS.find(([pattern]) => pattern.test(name)) ?? [];
  if (!codec) throw new Failure(`The encoding '${encoding}' is not supported. Use utf-8, utf-16, ascii or latin-1.`);
  return codec;
}

/** A character as a Python escape, such as `\xe9`. */
export function backslashed(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [prefix, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${prefix}${code.toString(16).padStart(width, "0")}`;
}

export function encode(text: string, encoding: string, errors: string): Uint8Array {
  const { buffer, unfit, bigEndian, hasMark } = codecNamed(encoding);
  const fit = text.replace(unfit, (character) => {
    if (errors === "ignore" || errors === "replace") return errors === "replace" ? "?" : "";
    if (errors === "backslashreplace") return backslashed(character);
    if (errors === "xmlcharrefreplace") return `&#${character.codePointAt(0)};`;
    throw new Failure(`The text has a character that ${encoding} cannot encode.`);
  });
  const bytes = Buffer.from(hasMark ? BYTE_ORDER_MARK + fit : fit, buffer);
  return bigEndian ? bytes.swap16() : bytes;
}

export function decode(bytes: Uint8Array, encoding: string, errors: string): string {
  const { buffer, unfit, bigEndian, hasMark } = codecNamed(encoding);
  const isWide = buffer === "utf16le";
  const copy = Buffer.from(bytes.subarray(0, isWide ? bytes.length & ~1 : bytes.length));
  if (bigEndian || (isWide && hasMark && bytes[0] === 0xfe && bytes[1] === 0xff)) copy.swap16();
  const read = copy.toString(buffer).replace(unfit, "\ufffd") + (copy.length < bytes.length ? "\ufffd" : "");
  const text = hasMark && read.startsWith(BYTE_ORDER_MARK) ? read.slice(1) : read;
  if (errors === "replace" || Buffer.from(read, buffer).equals(copy)) return text;
  if (errors === "ignore") return text.replaceAll("\ufffd", "");
  throw new Failure(`The bytes are not valid ${encoding}.`);
}
