// The `diff` in a state's changes: Python's unified diff, or a few words where there can be none.
import { isUtf8 } from "node:buffer";
import { limits } from "../../config/limits.ts";
import { readRange } from "../../files/hash.ts";
import type { Content } from "../../host/atomic-file.ts";
import { reading } from "../../host/entry.ts";
import { splitLines } from "./text.ts";

interface Difflib {
  unifiedDiff(before: string[], after: string[], options: { fromfile: string; tofile: string }): string[];
}

/** How much of its start tells whether a file is text. */
const SAMPLE_BYTES = 512;
const UNPRINTABLE_SHARE_MAX = 0.3;

export function describeDifference(before: Content, after: Content): string {
  const [old, fresh] = [firstBytes(before), firstBytes(after)];
  if (!isText(old)) return isText(fresh) ? "Replace binary file with text file" : "Replace binary file";
  if (!isText(fresh)) return "Replace text file with binary file";
  const [oldLines, freshLines] = [linesOf(old), linesOf(fresh)];
  if (
    Math.max(old.length, fresh.length) > limits.diffBytesMax ||
    oldLines.length + freshLines.length > limits.diffLinesMax
  ) {
    return "Replace text file that is too large to show a diff";
  }
  const { unifiedDiff }: Difflib = require("difflib");
  // The library uses lines as property names, so each gets a mark that keeps `constructor` from being one.
  const mark = (lines: string[]) => lines.map((line) => `\0${line}`);
  return unifiedDiff(mark(oldLines), mark(freshLines), { fromfile: "", tofile: "" })
    .map((line) => (line[1] === "\0" ? line[0] + line.slice(2) : line))
    .join("");
}

/** One byte more than a diff may cover, which shows that there is too much. */
function firstBytes(content: Content): Buffer {
  const count = limits.diffBytesMax + 1;
  if (typeof content === "string" || content instanceof Uint8Array) return Buffer.from(content).subarray(0, count);
  return Buffer.from(reading(content.copyOf, (fd) => readRange(fd, 0, count)));
}

function isText(bytes: Buffer): boolean {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  if (sample.includes(0)) return false;
  // The sample may end in the middle of a character.
  if ([0, 1, 2, 3].some((more) => isUtf8(bytes.subarray(0, SAMPLE_BYTES + more)))) return true;
  return sample.toString("latin1").replace(/[ -~\s]/g, "").length <= UNPRINTABLE_SHARE_MAX * sample.length;
}

const linesOf = (bytes: Buffer): string[] => splitLines(bytes.toString(isUtf8(bytes) ? "utf8" : "latin1"));
