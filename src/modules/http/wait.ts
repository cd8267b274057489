// Repeats an HTTP request until it succeeds.
import { defineFunction } from "../../declare/function.ts";
import { poll } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { type Dict, isDict, type Value } from "../../value/value.ts";
import { requestArgs } from "./request.ts";

export const waitArgs = {
  wait_for: arg.number("Seconds after which no further attempt is made.").default(300),
  request_interval: arg.number("Seconds between attempts.").default(0.5),
};

export const pollStep = (args: ArgValues<typeof waitArgs>, keywords: Dict, until: (answer: Value) => boolean) =>
  ({
    op: "poll",
    name: "http.query",
    keywords,
    until,
    timeoutMs: args.wait_for * 1000,
    intervalMs: args.request_interval * 1000,
  }) as const;

export const hasNoError = (answer: Value): boolean => isDict(answer) && !answer.has("error");

export const wait_for_successful_query = defineFunction({
  doc: "Repeat an HTTP request until it succeeds or the time is up, and return what http.query last did.",
  example: "http://localhost:8080/health wait_for=60",
  args: { url: requestArgs.url, ...waitArgs, kwargs: arg.extra("The arguments of http.query.") },
  run: (args, context) => poll(pollStep(args, new Map([...args.kwargs, ["url", args.url]]), hasNoError), context),
});
