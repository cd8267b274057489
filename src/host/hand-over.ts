// Lets a daemon become another program, under the same process id, once it has stopped.
import { setOwnVariable } from "./environment.ts";

/** Carries a note, as JSON, to the next program. Every version reads it, so fields may only be added. */
const NOTE_VARIABLE = "SALTBOX_HAND_OVER";

/** What a minion is told by the program that came before it. */
export interface Arrival {
  /** Names the request that it is the outcome of. */
  readonly id: string;
  readonly cause: "upgrade" | "restart";
  /** It is a child of the old version, which has yet to decide. It must write nothing that the old one cannot read. */
  readonly isOnProbation?: boolean;
  /** Why the new program was not kept. */
  readonly trouble?: string | undefined;
}

export interface Successor {
  readonly path: string;
  readonly argv: readonly string[];
  readonly note: object;
}

const noteText = process.env[NOTE_VARIABLE];
setOwnVariable(NOTE_VARIABLE, undefined);

/** Undefined in a process that began as this program. */
export const receivedNote = <Note = Arrival>(): Note | undefined => (noteText ? JSON.parse(noteText) : undefined);

export const environmentWith = (note: object) => ({ ...process.env, [NOTE_VARIABLE]: JSON.stringify(note) });

/** Children and the working folder stay. Every descriptor above 2 is closed, and its lock released. Throws if it fails. */
export function become({ path, argv, note }: Successor): void {
  ignoreHangUps();
  process.execve?.(path, [...argv], environmentWith(note));
}

/** A handler does not survive an exec, and the next program needs a moment to set its own. It reads the files anyway. */
function ignoreHangUps(): void {
  const { dlopen }: typeof import("bun:ffi") = require("bun:ffi");
  const [SIGHUP, SIG_IGN] = [1, 1];
  dlopen("libc.so.6", { signal: { args: ["i32", "usize"], returns: "usize" } }).symbols.signal(SIGHUP, SIG_IGN);
}

const asked = Promise.withResolvers<void>();
let successor: (Successor & { readonly backWithinMs: number }) | undefined;

/** Resolves when the daemon is to stop and be replaced. */
export const handOverAsked: Promise<void> = asked.promise;

export function askHandOver(to: Successor, backWithinMs: number): void {
  successor = { ...to, backWithinMs };
  // An order to stop that comes meanwhile would otherwise be lost.
  for (const signal of ["SIGTERM", "SIGINT"] as const) process.on(signal, () => (successor = undefined));
  asked.resolve();
}

/** How long the daemon may be away for. Undefined if it is stopping for good. */
export const plannedAbsenceMs = (): number | undefined => successor?.backWithinMs;

/** Called after every clean stop. It returns only if no hand-over was asked for. */
export function handOver(): void {
  if (successor) become(successor);
}
