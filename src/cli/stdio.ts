// Standard output and error. Writes are complete when they return, so the process may exit at any time.
import { writeSync } from "node:fs";
import { escapeControls } from "../host/terminal.ts";
import { errorCode, Failure } from "../value/failure.ts";

export const STDOUT = 1;
export const STDERR = 2;

/** How long to wait before trying a full, nonblocking pipe again. It doubles while the reader takes nothing. */
const PAUSE_MS = { first: 0.05, longest: 50 };

/**
 * False means that the reader has gone, as `head` does. That is no failure, so a job still ends with its own status.
 * There is no deadline: the reader may be a pager.
 */
export function writeAll(fd: number, text: string): boolean {
  const bytes = Buffer.from(text);
  let pauseMs = PAUSE_MS.first;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
      pauseMs = PAUSE_MS.first;
    } catch (error) {
      const code = errorCode(error);
      if (code === "EPIPE" || code === "ECONNRESET") return false;
      if (code !== "EAGAIN") throw new Failure(`Cannot write the output (${code}).`, { cause: error });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
      pauseMs = Math.min(pauseMs * 2, PAUSE_MS.longest);
    }
  }
  return true;
}

/** Text that is not a result, and may quote a host. */
export const printLine = (text: string): boolean => writeAll(STDOUT, `${escapeControls(text)}\n`);

/** Text for the operator, which may quote a host. A stderr that cannot be written never stops a command. */
export function writeNotice(text: string): void {
  try {
    writeAll(STDERR, escapeControls(text));
  } catch {
    // There is nowhere left to report it.
  }
}

export const printNotice = (text: string): void => writeNotice(`${text}\n`);
