// Asks the operator for one line: at the terminal, or else on stdin.
import { readSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { isatty } from "node:tty";
import { Failure } from "../value/failure.ts";
import { writeNotice } from "./stdio.ts";

const STDIN = 0;
const LINE_BYTES_MAX = 4096;

export async function ask(what: string, isSecret: boolean): Promise<string> {
  const prompt = `${what}: `;
  const isTerminal = isatty(STDIN);
  if (isTerminal && !isSecret) writeNotice(prompt);
  const answer = isTerminal && isSecret ? await readUnseen(prompt) : readLine();
  if (!answer) throw new Failure(`No ${what} was given.`);
  return answer;
}

/** A byte at a time, so that the next line stays for the next question. */
function readLine(): string {
  const line = Buffer.alloc(LINE_BYTES_MAX);
  let length = 0;
  while (length < line.length && readSync(STDIN, line, length, 1, null) === 1 && line[length] !== 0x0a) length++;
  return line.toString("utf8", 0, length).replace(/^\ufeff|\r$/g, "");
}

/** Ctrl-C and Ctrl-D give no answer. */
function readUnseen(prompt: string): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const editor = createInterface({ input: process.stdin, output, terminal: true });
  // Only now is the echo off.
  writeNotice(prompt);
  return new Promise<string>((resolve) => editor.once("line", resolve).once("close", () => resolve(""))).finally(() => {
    editor.close();
    writeNotice("\n");
  });
}
