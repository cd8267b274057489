// The global arguments that shape how one state is performed, with their types.
import { bind } from "../../declare/bind.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, type Value } from "../../value/value.ts";

const retryArgs = {
  attempts: arg.integer("How many times to try in all.", 0).default(2),
  until: arg.boolean("The result that ends the attempts.").default(true),
  interval: arg.number("Seconds between attempts.").default(30),
  splay: arg.number("Up to this many seconds are added at random.").default(0),
};

export type Retry = ArgValues<typeof retryArgs>;

/** Where Salt falls back on a default, so does this, with a warning. */
export function readRetry(given: Value | undefined, warn: (message: string) => void): Retry | undefined {
  if (given === undefined || given === false) return undefined;
  if (given !== true && !isDict(given)) warn("'retry' must be True or a mapping. Its defaults are used.");
  const sound: Dict = new Map();
  for (const [key, value] of isDict(given) ? given : []) {
    try {
      bind(retryArgs, [], new Map([[key, value]]));
      sound.set(key, value);
    } catch (error) {
      if (!(error instanceof ArgumentFailure)) throw error;
      warn(`A setting of 'retry' is left out. ${error.message}`);
    }
  }
  return bind(retryArgs, [], sound);
}

const toUmask = (value: Value) => (/^0?[0-7]{1,3}$/.test(str(value)) ? Number.parseInt(str(value), 8) : undefined);

const optionArgs = {
  runas: arg.string("The user that commands run as.").optional(),
  umask: arg.custom("The umask while the state runs.", "up to three octal digits", toUmask).optional(),
  saltenv: arg.string("The environment of salt:// sources.").optional(),
  check_cmd: arg.strings("Commands whose exit statuses decide the result.").default([]),
  others: arg.extra("The rest are read where they are acted on."),
};

export type Options = ArgValues<typeof optionArgs>;

export const readOptions = (globalArguments: Dict): Options => bind(optionArgs, [], globalArguments);
