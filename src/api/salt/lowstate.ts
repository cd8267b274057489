// Reads the commands in a request's body, which Salt calls its lowstate.

import { limits } from "../../config/limits.ts";
import { CLIENTS, type Client } from "../../config/rest.ts";
import { type Arguments, parseArguments } from "../../formats/arguments.ts";
import { fromArgList, parseCall } from "../../formats/call.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { HttpFailure } from "../route.ts";

const CREDENTIALS = ["token", "eauth", "username", "password", "token_expire"];

export function commandsIn(data: Value): Dict[] {
  const commands = isDict(data) && data.size > 0 ? [data] : itemsOf(data);
  if (!commands?.every(isDict)) throw new Failure("The request's body must be a mapping or a list of mappings.");
  if (commands.length > limits.apiCommandsMax)
    throw new HttpFailure(413, `A request may hold ${limits.apiCommandsMax} commands.`);
  return [...commands];
}

export const clientOf = (command: Dict): Client => arg.oneOf("", CLIENTS).read("client", command.get("client"));

/** What is left for the client to read. No credential may reach a job, whose arguments are stored. */
export const fieldsOf = (command: Dict): Dict =>
  new Map([...command].filter(([key]) => key !== "client" && !CREDENTIALS.includes(String(key))));

const isKeyword = (value: Value): value is string =>
  typeof value === "string" && /^[^\s=]+=/.test(value) && parseArguments([value]).keywords.size > 0;

/** As in Salt, text of the form `name=value` is a keyword. This is settled before the master checks the arguments. */
export function argumentsOf(fun: string, list: readonly Value[], kwarg: Dict | undefined): Arguments {
  const { positional, keywords } = fromArgList([...list]);
  const words = positional.filter(isKeyword);
  const rest = positional.filter((value) => !isKeyword(value));
  const written = rest.length > 0 ? parseArguments(words) : parseCall(fun, words, []);
  return { positional: rest, keywords: new Map([...written.keywords, ...keywords, ...(kwarg ?? [])]) };
}
