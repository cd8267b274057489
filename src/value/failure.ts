// Expected failures. Anything else that is thrown is a bug, and keeps its stack.

/** A place in a file, as its author wrote it. Lines count from 1. */
export interface Place {
  readonly file: string;
  readonly line?: number;
}

/** A failure whose message is fit for a user: it names the object, the cause and, where known, the remedy. */
export class Failure extends Error {
  override name = "Failure";
}

/** A call that does not fit its function's declaration. */
export class ArgumentFailure extends Failure {
  override name = "ArgumentFailure";
}

/** Something that an earlier state could have provided is not there: a file, an account, a program, a server. */
export class Missing extends Failure {
  override name = "Missing";
}

export const placeText = ({ file, line }: Place): string => (line === undefined ? file : `${file}:${line}`);

/** The `ENOENT`-style code of a failed system call. */
export const errorCode = (error: unknown): string | undefined =>
  error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A failure or system error reads as its message; a bug reads as its stack. */
export function explain(error: unknown): string {
  if (error instanceof Failure || errorCode(error)?.match(/^E[A-Z0-9]+$/)) return messageOf(error);
  return `Internal error, please report it: ${error instanceof Error ? (error.stack ?? error.message) : String(error)}`;
}

/** Why `check` fails, or undefined if it passes. A bug is thrown on. */
export function refusalOf(check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return error.message;
  }
}
