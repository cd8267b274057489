// A text file opened for editing. Edits see plain text; its encoding, mark and line ends come back when it is saved.
import { isUtf8 } from "node:buffer";
import { decodeLossily, encodeText } from "../../../host/encoding.ts";
import { type Entry, entryAt, followLinks, missingParents } from "../../../host/entry.ts";
import { Failure, Missing } from "../../../value/failure.ts";
import { describeDifference } from "../diff.ts";
import { readBytes } from "../text.ts";

export interface Editable {
  /** As the user gave it. */
  readonly name: string;
  /** Where its links lead. */
  readonly path: string;
  /** Undefined if there is no file yet. Its text is then empty. */
  readonly entry: Entry | undefined;
  readonly missingFolders: readonly string[];
  /** Without the byte order mark, and with LF for line ends if all of them are CRLF. */
  readonly text: string;
  readonly mark: string;
  readonly lineEnd: "\n" | "\r\n";
  /** Undefined for UTF-8, with any other bytes carried along. */
  readonly encoding: string | undefined;
}

export interface Reading {
  readonly encoding?: string | undefined;
  /** Leave CRLF in the text, for an edit that is about line ends. */
  readonly showsReturns?: boolean;
}

const MARK = "\ufeff";
/** How much of its start tells whether a file is text. */
const SAMPLE_LENGTH = 512;

/** Only a regular file, or a free place, can be written. */
export function locate(name: string): Pick<Editable, "path" | "entry"> {
  const path = followLinks(name);
  const entry = entryAt(path);
  if (entry && entry.kind !== "file") throw new Failure(`${name} is a ${entry.kind}, not a file.`);
  return { path, entry };
}

export function openOrStart(name: string, { encoding: stated, showsReturns }: Reading = {}): Editable {
  const { path, entry } = locate(name);
  const bytes = entry ? readBytes(path) : Buffer.alloc(0);
  const marked = markedEncoding(bytes);
  const encoding = marked ?? (stated === undefined || /^utf[-_]?8$/i.test(stated) ? undefined : stated);
  const whole = (marked ? MARK : "") + decode(bytes, encoding);
  if (whole.slice(0, SAMPLE_LENGTH).includes("\0")) throw new Failure(`${name} is a binary file, so it is not edited.`);
  const mark = whole.startsWith(MARK) ? MARK : "";
  const body = whole.slice(mark.length);
  const isCrlf = !showsReturns && body.includes("\r\n") && !/(?<!\r)\n|\r\r\n/.test(body);
  const text = isCrlf ? body.replaceAll("\r\n", "\n") : body;
  const missingFolders = entry ? [] : missingParents(path);
  return { name, path, entry, missingFolders, text, mark, lineEnd: isCrlf ? "\r\n" : "\n", encoding };
}

export const missingFile = (name: string): Missing => new Missing(`File not found: ${name}.`);

export function open(name: string, reading: Reading = {}): Editable {
  const file = openOrStart(name, reading);
  if (!file.entry) throw missingFile(name);
  return file;
}

function markedEncoding([first, second]: Buffer): string | undefined {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : undefined;
}

/** A byte that is no part of a UTF-8 character travels as a lone surrogate, which no real text holds. */
const STRAY_BASE = 0xdc00;
const STRAY = /([\udc80-\udcff])/u;
const CHARACTER_OR_STRAY = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

function decode(bytes: Buffer, encoding: string | undefined): string {
  if (encoding) return decodeLossily(bytes, encoding);
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(CHARACTER_OR_STRAY, (sequence) => {
    const own = Buffer.from(sequence, "latin1");
    return isUtf8(own) ? own.toString() : String.fromCharCode(...Array.from(own, (byte) => STRAY_BASE + byte));
  });
}

const toUtf8 = (text: string): Buffer =>
  Buffer.concat(
    text
      .split(STRAY)
      .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - STRAY_BASE) : Buffer.from(part))),
  );

const withLineEnds = ({ lineEnd }: Editable, text: string): string =>
  lineEnd === "\n" ? text : text.replace(/\r?\n/g, lineEnd);

/** What the file holds once `text` is saved in it. */
export function bytesOf(file: Editable, text: string): Uint8Array {
  const whole = file.mark + withLineEnds(file, text);
  return file.encoding ? encodeText(whole, file.encoding) : toUtf8(whole);
}

export const textDiff = (before: string, after: string): string => describeDifference(toUtf8(before), toUtf8(after));

export const diffOf = (file: Editable, text: string): string =>
  textDiff(withLineEnds(file, file.text), withLineEnds(file, text));
