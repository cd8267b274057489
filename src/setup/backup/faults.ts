// Why a backup or a restore stopped, in words for an operator.
import { isDiskFull } from "../../store/sqlite/disk.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";

/** An error that is neither ours nor the system's is a bug, and is passed on as it is. */
export function failureOf(error: unknown, attempt: string, outcome: string): unknown {
  if (!(error instanceof Failure) && !errorCode(error)) return error;
  return new Failure(`${attempt}. ${causeOf(error)} ${outcome}`, { cause: error });
}

function causeOf(error: unknown): string {
  const code = errorCode(error) ?? "";
  if (isDiskFull(error) || code === "ENOSPC" || code === "EDQUOT") return "The disk is full.";
  if (/^SQLITE_(?:CORRUPT|NOTADB)/.test(code)) return `The store is damaged: ${messageOf(error)}.`;
  return messageOf(error).replace(/\.?$/, ".");
}
