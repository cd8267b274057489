// Turns one declaration of a reaction file into a job, from either of Salt's argument styles.
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { bind } from "../../declare/bind.ts";
import { dropStrays } from "../../declare/strays.ts";
import { type Arguments, parseArguments } from "../../formats/arguments.ts";
import { fromArgList, toArgList } from "../../formats/call.ts";
import type { StandIns } from "../../render/stand-ins.ts";
import { compileTarget, TARGET_TYPES, type TargetType } from "../../target/index.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { bodyFault } from "../../wire/checked.ts";
import type { Params } from "../../wire/operations.ts";
import { batchSizes } from "../jobs/batch.ts";
import type { Declaration } from "./declarations.ts";

export interface Reaction {
  readonly fun: string;
  /** As for `jobs.submit`. */
  readonly body: Uint8Array;
  /** Undefined for a job on the master. */
  readonly delivery?: Omit<Params<"jobs.submit">, "fun" | "requestId" | "user">;
  readonly place: string;
}

interface Scope {
  readonly standIns: StandIns;
  readonly config: MasterConfig;
  /** The event's `id`. */
  readonly sender: Value | undefined;
  warn(message: string): void;
}

const localOptions = {
  tgt: arg.custom<string | string[]>("The target.", "text or a list of texts", (value) =>
    itemsOf(value)
      ? itemsOf(value)?.map(str)
      : value === null || value === "" || isDict(value)
        ? undefined
        : str(value),
  ),
  tgt_type: arg.oneOf("How to read it.", TARGET_TYPES).optional(),
  expr_form: arg.oneOf("The old name of tgt_type.", TARGET_TYPES).optional(),
  delimiter: arg.string("What separates nested keys in it.").optional(),
  subset: arg.integer("Run on this many of its hosts.", 1).optional(),
  batch: arg.string("Run on this many hosts at a time.").optional(),
  batch_wait: arg.number("Seconds before a place in the batch is used again.").default(0),
  failhard: arg.boolean("Stop the batch at the first failure.").default(false),
  timeout: arg.number("Seconds that an unreachable host keeps its place in the batch.").optional(),
  ret: arg.strings("Returners.").optional(),
  ret_config: arg.string("The name of their configuration.").optional(),
  ret_kwargs: arg.dict("Settings for them.").optional(),
  metadata: arg.value("Data for the job's record.").optional(),
};

export function reactionOf({ kind, fun, options: given, place }: Declaration, scope: Scope): Reaction {
  const { standIns } = scope;
  const options = new Map(given);
  if (options.has("args") && (options.has("arg") || options.has("kwarg")))
    scope.warn(`${place}: This reaction has 'args', so its 'arg' and 'kwarg' are ignored.`);
  const call = takeArguments(kind, fun, options, standIns);
  if (kind === "local") {
    // As in Salt, any declaration may have a name, which means nothing here.
    options.delete("name");
    for (const warning of dropStrays(localOptions, options))
      scope.warn(`${place}: ${warning} The function's arguments go under 'args'.`);
    const settings = bind(localOptions, [], asDict(standIns.fill(options)));
    const { ret, ret_config, ret_kwargs, metadata } = settings;
    const body = bodyOf(filled(call, standIns), { ret: ret?.join(","), ret_config, ret_kwargs, metadata });
    return { fun, place, body, delivery: deliveryOf(settings, options.get("tgt") ?? null, scope) };
  }
  // In the old style, the further options are the function's keywords.
  for (const [name, value] of options) if (!call.keywords.has(name)) call.keywords.set(name, value);
  if (holdsPatternFromSender([call.positional, call.keywords], GLOB_MARKS, scope)) throw new Failure(PATTERN_REFUSAL);
  const { positional, keywords } = filled(call, standIns);
  if (kind !== "caller") return { fun: `${kind}.${fun}`, place, body: bodyOf({ positional, keywords }) };
  return { fun: "runner.salt.cmd", place, body: bodyOf({ positional: [fun, ...positional], keywords }) };
}

/** Takes `args`, or `arg` and `kwarg`, out of the options. */
function takeArguments(kind: Declaration["kind"], fun: string, options: Dict, standIns: StandIns): Arguments {
  const [args = null, list = null, kwarg = null] = ["args", "arg", "kwarg"].map((name) => {
    const value = options.get(name);
    options.delete(name);
    return value;
  });
  if (args !== null) {
    const items = itemsOf(args) ?? [args];
    // A caller's list may also be positional, so a printed mapping in it is one argument and not further keywords.
    const isPrinted = (item: Dict) => standIns.printedIn([...item.keys()]).length > 0;
    if (items.every(isDict) && !(kind === "caller" && !isDict(args) && items.some(isPrinted)))
      return { positional: [], keywords: new Map(items.flatMap((item) => [...item])) };
    if (kind === "caller") return { positional: [...items], keywords: new Map() };
    throw new Failure("'args' must be a list of '- name: value'. Give positional arguments under 'arg'.");
  }
  // Only a `__kwarg__` that the file spells out is seen here: a printed key is still a stand-in.
  const call = fromArgList(list === null ? [] : [...(itemsOf(list) ?? [list])]);
  if (kind === "local") {
    call.positional = call.positional.filter((item, index) => {
      const keyword = keywordIn(item, standIns);
      // As on the command line, `x=1; echo $x` is the command.
      if (!keyword || (index === 0 && fun.startsWith("cmd.") && keyword[0] !== "cmd")) return true;
      call.keywords.set(...keyword);
      return false;
    });
  }
  if (kwarg !== null && !isDict(kwarg)) throw new Failure("'kwarg' must be a mapping, with no '- ' before its keys.");
  for (const [name, value] of asDict(kwarg)) call.keywords.set(name, value);
  return call;
}

/** As in Salt, `test=True` under `arg` is a keyword; but only where the file itself has the name and the sign. */
function keywordIn(item: Value, standIns: StandIns): [Value, Value] | undefined {
  if (typeof item !== "string") return undefined;
  const [keyword] = parseArguments([item]).keywords;
  if (!keyword || standIns.printedIn(keyword[0]).length > 0) return undefined;
  const [name, value] = keyword;
  const text = item.slice(item.indexOf("=") + 1);
  const printed = standIns.printedIn(text);
  const isWhole = printed.length === 1 && printed[0] === standIns.fillText(text);
  return [name, printed.length > 0 && (isWhole || typeof value !== "string") ? standIns.reread(text) : value];
}

const filled = ({ positional, keywords }: Arguments, standIns: StandIns): Arguments => ({
  positional: positional.map((value) => standIns.fill(value)),
  keywords: asDict(standIns.fill(keywords)),
});

function bodyOf(call: Arguments, further: Record<string, Value | undefined> = {}): Uint8Array {
  // Printed under this name, a false value would turn the keywords into a positional argument.
  call.keywords.delete("__kwarg__");
  const list = toArgList(call);
  // A printed mapping that comes last and carries the mark would be taken for the keywords, so empty ones follow it.
  const isAmbiguous = call.keywords.size === 0 && fromArgList(list).positional.length < list.length;
  const body = encode(dict({ arg: isAmbiguous ? [...list, dict({ __kwarg__: true })] : list, ...further }));
  const fault = bodyFault(body);
  if (fault !== undefined) throw new Failure(`The arguments cannot be sent: ${fault}.`);
  return body;
}

function deliveryOf(settings: ArgValues<typeof localOptions>, written: Value, scope: Scope): Reaction["delivery"] {
  const { tgt, tgt_type, expr_form, delimiter, subset, batch, batch_wait, failhard, timeout } = settings;
  const { config, sender } = scope;
  let target = tgt;
  let targetType: TargetType = tgt_type ?? expr_form ?? (typeof tgt === "string" ? "glob" : "list");
  const marks = /pcre|compound/.test(targetType) ? EXPRESSION_MARKS : GLOB_MARKS;
  if (holdsPatternFromSender(written, marks, scope)) {
    const isById = ["glob", "list", "compound", "pcre"].includes(targetType);
    if (tgt === sender && isById) [target, targetType] = [[str(sender)], "list"];
    else if (targetType !== "list" || typeof tgt === "string") throw new Failure(PATTERN_REFUSAL);
  }
  // What would fail every time fails here, since the master tries a failed submission again.
  compileTarget(target, targetType, { nodegroups: config.nodegroups, delimiter });
  if (batch !== undefined) batchSizes(batch, 1);
  const milliseconds = (seconds: number) => Math.min(seconds * 1000, limits.openJobMsMax);
  const policy = { waitMs: milliseconds(batch_wait), failuresMax: failhard ? 1 : undefined };
  return {
    target,
    targetType,
    delimiter,
    subset,
    timeoutMs: milliseconds(timeout ?? config.timeout),
    batch: batch === undefined ? undefined : { sizes: batch, ...policy },
  };
}

const GLOB_MARKS = /[*?[,]/;
const EXPRESSION_MARKS = /[*?[,(){}|^$+]|^[A-Z].?@|^\.+$/;
const PATTERN_REFUSAL = "The event's id would be read as a pattern here, and could select other minions.";

/** A minion chooses its own id. One such as `*` must not widen a target, nor the `match` of a key function. */
function holdsPatternFromSender(value: Value, marks: RegExp, { standIns, sender }: Scope): boolean {
  if (typeof sender !== "string" || !marks.test(sender)) return false;
  const id = sender.toLowerCase();
  return standIns
    .printedIn(value)
    .map((text) => text.toLowerCase())
    .some((text) => text.includes(id) || (marks.test(text) && id.includes(text)));
}
