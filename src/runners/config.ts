// One of the master's settings.
import { callFunction } from "../declare/function.ts";
import { arg } from "../value/arg.ts";
import { lookupPath } from "../value/path.ts";
import { defineDirectRunner } from "./declare.ts";
import { hostContext } from "./host-context.ts";

export const get = defineDirectRunner({
  doc: "Look up a path in the master's settings. An sdb:// address that is found is followed.",
  example: "file_roots:base",
  args: {
    key: arg.string("The path to the value."),
    default: arg.value("What to return when there is no such key.").default(""),
    delimiter: arg.string("What separates the steps of the path.").default(":"),
  },
  async run(args, context) {
    const found = lookupPath(context.config.options, args.key, args.delimiter);
    if (found === undefined) return args.default;
    const isAddress = typeof found === "string" && found.startsWith("sdb://");
    return isAddress ? callFunction(hostContext(context), "sdb.get", [found]) : found;
  },
});
