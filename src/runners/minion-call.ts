// The arguments with which `salt.execute` and `saltutil.cmd` start a job on minions.

import { parseArguments } from "../formats/arguments.ts";
import { toArgList } from "../formats/call.ts";
import { TARGET_TYPES } from "../target/index.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { encode } from "../value/codec.ts";
import { type Dict, dict } from "../value/value.ts";
import type { JobRequest } from "../wire/follow-job.ts";

export const targetArg = (doc: string) =>
  arg.custom(doc, "text or a list of texts", (value) =>
    Array.isArray(value) ? arg.strings("").parts.convert(value) : arg.string("").parts.convert(value),
  );

export const callArgs = {
  tgt: targetArg("Which minions to run it on."),
  fun: arg.string("The function."),
  arg: arg.list("Its arguments. Text such as `name=value` is a keyword.").default([]),
  timeout: arg.number("Seconds to wait for a host that has not confirmed the job or is unreachable.").optional(),
  tgt_type: arg.oneOf("How the target is read.", TARGET_TYPES).default("glob"),
  ret: arg.string("Returners, with commas between.").default(""),
};

export const furtherCallArgs = {
  batch: arg.string("Run on so many hosts at a time: a number, or a percentage.").optional(),
  subset: arg.integer("Run on only so many of the hosts, at random.", 1).optional(),
};

export const kwarg = arg.dict("Its keyword arguments.").default(new Map());

/** As on a Salt minion, `name=value` becomes a keyword, and other text stays as it is. */
export function argumentsOf(given: ArgValues<typeof callArgs>["arg"], named: Dict) {
  const keywords: Dict = new Map();
  const positional = given.filter((value) => {
    const parsed = typeof value === "string" ? [...parseArguments([value]).keywords] : [];
    for (const [name, item] of parsed) keywords.set(name, item);
    return parsed.length === 0;
  });
  return { positional, keywords: new Map([...keywords, ...named]) };
}

type Call = ArgValues<typeof callArgs & typeof furtherCallArgs> & { readonly kwarg: Dict };

export const requestFor = (call: Call, defaultTimeout: number): JobRequest => ({
  target: call.tgt,
  targetType: call.tgt_type,
  fun: call.fun,
  timeoutMs: (call.timeout ?? defaultTimeout) * 1000,
  subset: call.subset,
  batch: call.batch === undefined ? undefined : { sizes: call.batch, waitMs: 0 },
  body: encode(dict({ arg: toArgList(argumentsOf(call.arg, call.kwarg)), ret: call.ret || undefined })),
});
