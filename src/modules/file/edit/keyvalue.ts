// Keeps the values of keys in a file of `key=value` lines.

import { defineState, unchanged } from "../../../declare/state.ts";
import { joinLines } from "../../../formats/lines.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { dict, typeName, type Value } from "../../../value/value.ts";
import { splitLines } from "../text.ts";
import { ignore_if_missing, name, notFoundArgs, show_changes } from "./arguments.ts";
import { missingFile, openOrStart } from "./editable.ts";
import { endOf, stripStart, terminated } from "./lines.ts";
import { planEdit } from "./save.ts";

const keyvalueArgs = {
  name,
  key: arg.string("The key: all that precedes the separator.").optional(),
  value: arg.value("Its value.").default(null),
  key_values: arg.dict("Several keys and their values, in place of those two.").optional(),
  separator: arg.string("What stands between a key and its value, with any spaces.").default("="),
  ...notFoundArgs("a key"),
  show_changes,
  ignore_if_missing,
  count: arg.integer("How many lines a key may have; any more are removed. -1 allows all, and 0 none.", -1).default(1),
  uncomment: arg.string("Characters, such as '# ', to remove from the start of a key's line.").optional(),
  key_ignore_case: arg.boolean("Find keys without regard to case.").default(false),
  value_ignore_case: arg.boolean("Accept a value that differs only in case.").default(false),
};

type KeyvalueArgs = ArgValues<typeof keyvalueArgs>;

interface Setting {
  readonly key: string;
  readonly value: Value;
  /** How many of its lines have been passed. */
  seen: number;
}

/** A new text, and Salt's account of it, which is no unified diff. */
interface Revision {
  readonly text: string;
  readonly diff: string;
}

const folded = (text: string, ignoresCase: boolean): string => (ignoresCase ? text.toLowerCase() : text);

function settingsOf({ key, value, key_values, key_ignore_case }: KeyvalueArgs): Map<string, Setting> {
  const isSingle = key !== undefined && value !== null;
  if (isSingle === Boolean(key_values?.size)) throw new Failure("Give either key and value, or key_values.");
  const pairs: [Value, Value][] = isSingle ? [[key, value]] : [...(key_values ?? [])];
  return new Map(pairs.map(([key, value]) => [folded(str(key), key_ignore_case), { key: str(key), value, seen: 0 }]));
}

function revisedLine(line: string, settings: Map<string, Setting>, args: KeyvalueArgs): Revision {
  const { separator, count, value_ignore_case } = args;
  const kept = { text: line, diff: "" };
  // As in Salt, indentation passes for the comment mark when none is given.
  const bare = stripStart(line, args.uncomment ?? " \t");
  const [key = "", ...rest] = bare.split(separator);
  const setting = rest.length > 0 ? settings.get(folded(key, args.key_ignore_case)) : undefined;
  if (!setting) return kept;
  const isCommented = bare !== line;
  // A comment is revived only to make up the count.
  if (isCommented && setting.seen >= count) return kept;
  const removal = `- ${terminated(line)}`;
  if (setting.seen === count) return { text: "", diff: removal };
  setting.seen++;
  const [present, wanted] = [rest.join(separator), str(setting.value)];
  const isRight = folded(present.trim(), value_ignore_case) === folded(wanted.trim(), value_ignore_case);
  if (isRight && !isCommented) return kept;
  const fresh = key + separator + wanted;
  const remark = typeof setting.value === "string" ? "" : ` (from ${typeName(setting.value)} type)`;
  return { text: fresh + endOf(line), diff: `${removal}+ ${fresh}${remark}\n` };
}

function revised(original: string, args: KeyvalueArgs): Revision {
  const settings = settingsOf(args);
  const lines = splitLines(original).map((line) => revisedLine(line, settings, args));
  const [text, diff] = [lines.map((line) => line.text).join(""), lines.map((line) => line.diff).join("")];
  const lacking = [...settings.values()]
    .filter(({ seen }) => seen < Math.abs(args.count))
    .map(({ key, value }) => key + args.separator + str(value));
  if (lacking.length === 0) return { text, diff };
  const added = (order: string[]) => joinLines(order.map((line) => `+ ${line}`));
  if (args.append_if_not_found) {
    return { text: terminated(text) + joinLines(lacking), diff: `${diff}- <EOF>\n${added(lacking)}+ <EOF>\n` };
  }
  if (!args.prepend_if_not_found) return { text, diff };
  // Each key in turn goes to the very start.
  const reversed = lacking.toReversed();
  return { text: joinLines(reversed) + text, diff: `  <SOF>\n${added(reversed)}${diff}` };
}

export const keyvalue = defineState({
  doc: "Keep the values of keys in a file of `key=value` lines.",
  args: keyvalueArgs,
  onlyEdits: true,
  observe(args) {
    const file = openOrStart(args.name);
    if (!file.entry && !args.ignore_if_missing) throw missingFile(args.name);
    return file;
  },
  plan(args, file) {
    const { text, diff } = revised(file.text, args);
    if (!file.entry) return unchanged(`File ${args.name} is not present, and ignore_if_missing is True`);
    return planEdit(file, text, { changes: () => dict({ diff: args.show_changes ? diff : undefined }) });
  },
});
