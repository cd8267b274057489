// Opening and closing pipes is a good part of what a short command costs, so it is done while another command runs.
import { closeSync } from "node:fs";
import { addon } from "./native/load.ts";

/** For stdout and stderr. */
const PIPES_AHEAD = 2;
/** What one command leaves: those two pipes and its pidfd. */
const SPENT_MAX = 3;

const unused: [number, number][] = [];
const spent: number[] = [];
let hasRunOne = false;

export const takePipe = (): [readEnd: number, writeEnd: number] => unused.pop() ?? addon().pipe();

/** For a descriptor whose closing nobody can notice. */
export function closeLater(fd: number): void {
  if (spent.length < SPENT_MAX) spent.push(fd);
  else closeSync(fd);
}

/** Call it just after a command has started. Most jobs run only one, and have no use for more pipes. */
export function prepareForNextCommand(): void {
  for (const fd of spent.splice(0)) closeSync(fd);
  try {
    while (hasRunOne && unused.length < PIPES_AHEAD) unused.push(addon().pipe());
  } catch {
    // The command that needs the pipe will report why there is none.
  }
  hasRunOne = true;
}
