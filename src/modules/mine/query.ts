// A question to the mine and the shape of its answer, for the function and the runner.
import { TARGET_TYPES } from "../../target/index.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { asDict, type Dict, dict, itemsOf, type Value } from "../../value/value.ts";

const toTextOrList = (value: Value) => (itemsOf(value) ? arg.strings("") : arg.string("")).parts.convert(value);

const textOrList = (doc: string) => arg.custom(doc, "text or a list of texts", toTextOrList);

export const targetArgs = {
  tgt: textOrList("The target."),
  tgt_type: arg.oneOf("How to read the target.", TARGET_TYPES).default("glob"),
};

export const queryArgs = {
  tgt: targetArgs.tgt,
  fun: textOrList("A function's name. Several, in a list or with commas between, give a mapping by name."),
  tgt_type: targetArgs.tgt_type,
};

export type Query = ArgValues<typeof queryArgs>;

export const namesIn = ({ fun }: Query): string[] => [...new Set(typeof fun === "string" ? fun.split(",") : fun)];

export const requestFor = (query: Query): Dict =>
  dict({ target: query.tgt, targetType: query.tgt_type, funs: namesIn(query) });

/** `found` is by function and id. A lone name that is not in a list gets only its own part. */
export function answerTo(query: Query, found: Dict): Dict {
  const [name = "", ...others] = namesIn(query);
  return typeof query.fun === "string" && others.length === 0 ? asDict(found.get(name)) : found;
}
