// Functions whose arguments name other functions, or carry code. A caller needs the right to those as well.
import { fromArgList, functionsOf } from "../../formats/call.ts";
import { str } from "../../value/repr.ts";
import { itemsOf, type Value } from "../../value/value.ts";

export interface ImpliedCall {
  readonly fun: string;
  readonly argList: Value;
  /** It is a runner or a wheel function, and `fun` starts with its kind. */
  readonly isOnMaster?: boolean;
}

/** Code can do anything, so it needs what a shell would. */
const ANYTHING: ImpliedCall = { fun: "cmd.run", argList: [] };

const CARRIES_CODE =
  /^(?:state\.(?:single|high|low|template|template_str)|schedule\.(?:add|modify)|runner\.salt\.cmd)$/;

export function impliedCalls(fun: string, argList: Value): ImpliedCall[] {
  const names = functionsOf(fun);
  return names.flatMap((name, at) => {
    const { keywords } = fromArgList(names.length > 1 ? itemsOf(argList)?.[at] : argList);
    return CARRIES_CODE.test(name) || str(keywords.get("template") ?? "") !== "" ? [ANYTHING] : [];
  });
}
