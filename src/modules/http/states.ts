// States that check the answer to an HTTP request.
import { declares } from "../../declare/bind.ts";
import { defineState, type Outcome, type Plan, refuse } from "../../declare/state.ts";
import type { StepResult } from "../../declare/steps.ts";
import { compileRegex } from "../../formats/regex/index.ts";
import { publicUrl } from "../../host/http.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { dict, isDict, type Value } from "../../value/value.ts";
import { query as queryFunction } from "./query.ts";
import { hasNoError, pollStep, waitArgs } from "./wait.ts";

const checkArgs = {
  name: arg.string("The http:// or https:// address."),
  match: arg.string("What the body must contain.").optional(),
  match_type: arg.oneOf("With `pcre`, `match` is a regular expression.", ["string", "pcre"]).default("string"),
  status: arg.strings("The status that is wanted, or a list of them.").optional(),
  status_type: arg
    .oneOf("With `pcre`, `status` is a regular expression.", ["string", "list", "pcre"])
    .default("string"),
  ...waitArgs,
  request: arg.extra("The arguments of the function http.query, such as `method`, `data` and `test_url`."),
};

type CheckArgs = ArgValues<typeof checkArgs>;

const expectsExtra = (name: Value): boolean => declares(queryFunction.args, name);

const isFound = (pattern: string, text: string): boolean => Boolean(compileRegex(pattern).search(text));

/** What is wrong with an answer. */
function faultsOf({ match, match_type, status, status_type }: CheckArgs, answer: Value): string[] {
  const field = (name: string) => str((isDict(answer) ? answer.get(name) : undefined) ?? "");
  const [text, code, error] = [field("text"), field("status"), field("error")];
  const faults: string[] = [];
  if (match !== undefined && !(match_type === "pcre" ? isFound(match, text) : text.includes(match))) {
    faults.push(`The body does not hold '${match}'.`);
  }
  if (status && !status.some((wanted) => (status_type === "pcre" ? isFound(wanted, code) : wanted === code))) {
    faults.push(`The status is ${code}, not ${status.join(" or ")}.`);
  }
  return faults.length > 0 && error ? [...faults, error] : faults;
}

function planCheck(args: CheckArgs, until: (answer: Value) => boolean): Plan {
  if (args.match === undefined && !args.status)
    return refuse("Give `match` or `status`, to say what a good answer is.");
  const url = publicUrl(args.name);
  const given = [...args.request].filter(([name]) => expectsExtra(name));
  const keywords = new Map([...given, ...dict({ url: args.name, text: true, status: true })]);
  const applied = ([step]: readonly StepResult[]): Outcome => {
    const data = step?.returned ?? null;
    const faults = faultsOf(args, data);
    return {
      result: faults.length === 0,
      comment: faults.join(" ") || `${url} answers as wanted`,
      changes: dict(),
      data,
    };
  };
  return {
    kind: "change",
    steps: [pollStep(args, keywords, until)],
    predicted: { result: null, comment: `${url} would be asked`, changes: dict(), data: dict() },
    applied,
    rehearsal: keywords.has("test_url")
      ? {
          steps: [{ op: "call", name: "http.query", keywords: new Map([...keywords, ["test", true]]) }],
          applied: (results) => ({ ...applied(results), result: null }),
        }
      : undefined,
  };
}

export const query = defineState({
  doc: "Make an HTTP request, and fail unless its body or status is as wanted. A dry run asks only `test_url`.",
  args: { ...checkArgs, wait_for: arg.number("Seconds for which a request that fails is repeated.").default(0) },
  expectsExtra,
  observe: () => null,
  plan: (args) => planCheck(args, hasNoError),
});

export const wait_for_successful_query = defineState({
  doc: "Repeat an HTTP request until its body or status is as wanted, and fail if the time runs out.",
  args: checkArgs,
  expectsExtra,
  observe: () => null,
  plan: (args) => planCheck(args, (answer) => faultsOf(args, answer).length === 0),
});
