// Text encodings by Python's names.
import { Failure } from "../value/failure.ts";

export const ENCODING_ERRORS = ["strict", "ignore", "replace", "xmlcharrefreplace", "backslashreplace"] as const;
export type EncodingErrors = (typeof ENCODING_ERRORS)[number];

const plainName = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");

/** The web's decoders take these names for Windows-1252, whereas each byte is its own code point. */
const LATIN_1 = new Set(["latin1", "latin", "l1", "iso88591"]);

/** Bytes that do not fit the encoding become U+FFFD. */
export function decodeLossily(bytes: Uint8Array, name?: string): string {
  const buffer = bytes instanceof Buffer ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (name === undefined) return buffer.toString();
  const plain = plainName(name);
  if (plain === "utf8") return buffer.toString();
  if (LATIN_1.has(plain)) return buffer.toString("latin1");
  if (plain === "ascii") return buffer.toString("latin1").replace(/[\x80-\xff]/g, "\ufffd");
  return webDecoder(name).decode(bytes);
}

function webDecoder(name: string): TextDecoder {
  const dashed = name.replaceAll("_", "-").replace(/^utf-?(8|16)-?(sig|le|be)?$/i, "utf-$1$2");
  try {
    return new TextDecoder(dashed.replace(/sig$/i, "") as Bun.Encoding);
  } catch {
    throw new Failure(`The encoding '${name}' is not known. Try utf-8, utf-16, latin-1 or cp1252.`);
  }
}

/** Writes UTF-8, UTF-16 and the encodings that have one byte for each character. */
export function encodeText(text: string, name = "utf-8", errors: EncodingErrors = "strict"): Uint8Array {
  switch (plainName(name)) {
    case "utf8":
      return Buffer.from(text);
    case "utf8sig":
      return Buffer.from(`\ufeff${text}`);
    case "utf16":
      return Buffer.from(`\ufeff${text}`, "utf16le");
    case "utf16le":
      return Buffer.from(text, "utf16le");
    case "utf16be":
      return Buffer.from(text, "utf16le").swap16();
  }
  const bytes = new Map(Array.from({ length: 256 }, (_, byte) => [decodeLossily(Uint8Array.of(byte), name), byte]));
  bytes.delete("\ufffd");
  const encodable = text.replace(/./gsu, (character) =>
    bytes.has(character) ? character : standIn(character, name, errors),
  );
  return Uint8Array.from(encodable, (character) => bytes.get(character) ?? 0);
}

function standIn(character: string, name: string, errors: EncodingErrors): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = (digits: number) => code.toString(16).padStart(digits, "0");
  switch (errors) {
    case "strict":
      throw new Failure(`U+${hex(4).toUpperCase()} cannot be written as ${name}. Use utf-8, or set encoding_errors.`);
    case "ignore":
      return "";
    case "replace":
      return "?";
    case "xmlcharrefreplace":
      return `&#${code};`;
    case "backslashreplace":
      return code < 0x100 ? `\\x${hex(2)}` : code < 0x10000 ? `\\u${hex(4)}` : `\\U${hex(8)}`;
  }
}
