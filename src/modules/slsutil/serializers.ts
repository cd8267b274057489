// The formats that values can be written in and read from by name, each with its own options.
import { bind } from "../../declare/bind.ts";
import { dumpJson, parseJson } from "../../formats/json.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { dumpYaml } from "../../formats/yaml/dump.ts";
import { loadYaml } from "../../formats/yaml/load.ts";
import { prettyText } from "../../render/jinja/python/pretty.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { dumpIni, parseIni } from "./ini.ts";

interface Serializer {
  readonly write: (value: Value, options: Dict) => string;
  readonly read?: (text: string, options: Dict) => Value;
}

const taking =
  <Table extends ArgTable, In, Out>(table: Table, convert: (input: In, options: ArgValues<Table>) => Out) =>
  (input: In, options: Dict): Out =>
    convert(input, bind(table, [], options));

const yamlOptions = {
  default_flow_style: arg.boolean("True for brackets throughout, False for blocks.").optional(),
  default_style: arg.oneOf("The style of every scalar.", ["", "'", '"', "|", ">"]).optional(),
  allow_unicode: arg.boolean("Leave characters beyond ASCII unescaped.").default(false),
  sort_keys: arg.boolean("Sort the keys of mappings.").default(true),
  indent: arg.integer("Spaces for each level.").optional(),
  width: arg.integer("The column at which lines are folded.").optional(),
  explicit_start: arg.boolean("Start with ---.").default(false),
  explicit_end: arg.boolean("End with three dots.").default(false),
};

const yaml: Serializer = {
  write: taking(yamlOptions, (value: Value, options) =>
    dumpYaml(value, {
      flowStyle: options.default_flow_style,
      defaultStyle: options.default_style,
      allowUnicode: options.allow_unicode,
      sortKeys: options.sort_keys,
      indent: options.indent,
      width: options.width,
      explicitStart: options.explicit_start,
      explicitEnd: options.explicit_end,
    }).replace(/\n(?:\.\.\.\n)?$/, ""),
  ),
  read: taking({}, (text: string) => loadYaml(text, "YAML")),
};

const jsonOptions = {
  indent: arg
    .custom("Spaces, or the text, for each level.", "a number or text", (value) =>
      typeof value === "string" || typeof value === "number" ? value : undefined,
    )
    .optional(),
  sort_keys: arg.boolean("Sort the keys of mappings.").default(false),
  ensure_ascii: arg.boolean("Escape characters beyond ASCII.").default(false),
  separators: arg
    .custom("What follows an item, and what follows a key.", "a list of two texts", (value) => {
      const [comma, colon] = itemsOf(value) ?? [];
      return typeof comma === "string" && typeof colon === "string" ? ([comma, colon] as const) : undefined;
    })
    .optional(),
};

const json: Serializer = {
  write: taking(jsonOptions, (value: Value, { indent, sort_keys, ensure_ascii, separators }) =>
    dumpJson(value, { indent, sortKeys: sort_keys, ensureAscii: ensure_ascii, separators }),
  ),
  read: taking({}, (text: string) => parseJson(text)),
};

const keyValueOptions = {
  separator: arg.string("What stands between a key and its value.").default("="),
  quoting: arg
    .boolean("True quotes values for a shell when writing; False drops their quotes when reading.")
    .optional(),
  line_ending: arg.string("What stands between lines.").default("\n"),
};

const keyvalue: Serializer = {
  write: taking(keyValueOptions, (value: Value, { separator, quoting, line_ending }) => {
    const pairs = isDict(value) ? [...value] : itemsOf(value)?.map(itemsOf);
    if (!pairs?.every((pair) => pair?.length === 2)) throw new Failure("keyvalue writes a mapping or a list of pairs.");
    return pairs
      .map(([key = null, item = null] = []) => str(key) + separator + (quoting ? quoteShellWord(str(item)) : str(item)))
      .join(line_ending);
  }),
  read: taking(keyValueOptions, (text: string, { separator, quoting }) => {
    const pairs: Dict = new Map();
    for (const [index, line] of text.split(/\r?\n/).entries()) {
      if (line.trim() === "") continue;
      const at = line.indexOf(separator);
      if (at < 0) throw new Failure(`Line ${index + 1} has no '${separator}'.`);
      const item = line.slice(at + separator.length);
      pairs.set(line.slice(0, at), quoting === false ? item.replace(/^(["'])(.*)\1$/, "$2") : item);
    }
    return pairs;
  }),
};

const SERIALIZERS = new Map<string, Serializer>([
  ["configparser", { write: taking({}, dumpIni), read: taking({}, parseIni) }],
  ["json", json],
  ["keyvalue", keyvalue],
  ["python", { write: taking({}, (value: Value) => prettyText(parseJson(dumpJson(value)))) }],
  ["yaml", yaml],
]);

export function serializerNamed(name: string): Serializer {
  const serializer = SERIALIZERS.get(name);
  if (!serializer)
    throw new Failure(`saltbox has no serializer '${name}'; it has ${[...SERIALIZERS.keys()].join(", ")}.`);
  return serializer;
}
