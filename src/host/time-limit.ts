// A limit on blocking work that reaches every wait inside it, such as a command that a template runs.
import { Failure } from "../value/failure.ts";

let current = { endsAt: Number.POSITIVE_INFINITY, limitMs: 0, what: "" };

/** `what` starts the failure's sentence. Of limits inside one another, the one that ends first counts. */
export function withTimeLimit<T>(what: string, limitMs: number, work: () => T): T {
  const outer = current;
  const endsAt = performance.now() + limitMs;
  if (endsAt < outer.endsAt) current = { endsAt, limitMs, what };
  try {
    return work();
  } finally {
    current = outer;
  }
}

export function checkTimeLimit(): void {
  if (performance.now() < current.endsAt) return;
  throw new Failure(`${current.what} passed the time limit of ${current.limitMs / 1000} s.`);
}

/** Gives `wait` its own time, or what is left of the limit if that is less, and fails if the limit ended the wait. */
export function waitWithinLimit<T>(ownMs: number, wait: (timeoutMs: number) => T): T {
  checkTimeLimit();
  const result = wait(Math.min(ownMs, Math.ceil(current.endsAt - performance.now()) + 1));
  checkTimeLimit();
  return result;
}
