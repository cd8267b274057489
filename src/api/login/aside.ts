// Runs the slow checks of passwords in child processes: a few at a time, each under a deadline.
import { limits } from "../../config/limits.ts";
import { runAside, type TaskName, type TaskRequest, type TaskResult } from "../../host/blocking.ts";
import { Budget } from "../../wire/budget.ts";
import { HttpFailure } from "../route.ts";

const places = new Budget(limits.loginChecksMax);

export async function checkAside<Name extends TaskName>(
  name: Name,
  request: TaskRequest<Name>,
  given: AbortSignal,
): Promise<TaskResult<Name>> {
  if (places.waiting >= limits.loginsWaitingMax)
    throw new HttpFailure(429, "Too many logins are being checked. Try again shortly.", { "Retry-After": "1" });
  const overdue = new AbortController();
  const late = new HttpFailure(503, `The check of the password took over ${limits.loginCheckMsMax / 1000} s.`);
  const timer = setTimeout(() => overdue.abort(late), limits.loginCheckMsMax);
  const signal = AbortSignal.any([given, overdue.signal]);
  try {
    using _place = await places.take(1, signal);
    // A client that could end its check by hanging up would skip PAM's pause after a wrong password, and its count.
    return await runAside(name, request, overdue.signal);
  } finally {
    clearTimeout(timer);
  }
}
