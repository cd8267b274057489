// What every step needs: the master, and the arguments of the job that it starts.
import type { Context } from "../../declare/context.ts";
import { parseArguments } from "../../formats/arguments.ts";
import { fromArgList, toArgList } from "../../formats/call.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict, Value } from "../../value/value.ts";
import type { BlockingMaster } from "../../wire/blocking-master.ts";

export function operatorOf({ site }: Context): BlockingMaster {
  if (site.operator) return site.operator;
  throw new Failure(
    "The salt.* states are steps of an orchestration, and run only on the master: saltbox runner state.orch SLS",
  );
}

/** As in Salt, text of the form `name=value` is a keyword argument, and other text stays as it is. */
export function argListOf(fun: string, given: readonly Value[], kwarg: Dict = new Map()): Value[] {
  const { positional: items, keywords } = fromArgList([...given]);
  const positional: Value[] = [];
  for (const item of items) {
    const [keyword] = typeof item === "string" ? parseArguments([item]).keywords : [];
    // A command may open with a variable, as in `LANG=C make`.
    const lacksCommand = fun.startsWith("cmd.") && positional.length === 0 && !keywords.has("cmd") && !kwarg.has("cmd");
    if (keyword && (!lacksCommand || keyword[0] === "cmd")) keywords.set(...keyword);
    else positional.push(item);
  }
  return toArgList({ positional, keywords: new Map([...keywords, ...kwarg]) });
}
