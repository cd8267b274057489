// Filters that write values as YAML or JSON, and read them back.
import { dumpJson, JsonFailure, parseJson } from "../../../formats/json.ts";
import { dumpYaml } from "../../../formats/yaml/dump.ts";
import { loadYaml, YamlFailure } from "../../../formats/yaml/load.ts";
import { yamlDoubleQuote, yamlEncode, yamlSingleQuote } from "../../../formats/yaml/scalars.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import {
  type Dict,
  emptyLike,
  isDict,
  isTruthy,
  itemsOf,
  numberOf,
  typeName,
  type Value,
} from "../../../value/value.ts";
import { checkPrintable, define, JinjaObject, Markup, textOf, toPlain, Undefined } from "../../jinja/index.ts";
import { prettyText } from "../../jinja/python/pretty.ts";

/** A value fit to be written out. */
function exported(value: Value): Value {
  checkPrintable(value);
  return toPlain(value);
}

/** Containers with nothing undefined in them are kept, so that those that repeat still become aliases. */
function undefinedAsNone(value: Value, open = new Set<Value>()): Value {
  if (value instanceof Undefined) return null;
  const items = isDict(value) ? [...value.values()] : itemsOf(value);
  if (!items || open.has(value)) return value;
  open.add(value);
  const replaced = items.map((item) => undefinedAsNone(item, open));
  open.delete(value);
  if (replaced.every((item, index) => item === items[index])) return value;
  if (!isDict(value)) return replaced;
  return [...value.keys()].reduce<Dict>((copy, key, index) => copy.set(key, replaced[index] ?? null), emptyLike(value));
}

/** As in Salt, and unlike in `json`, an undefined value is a null here. Formulas rely on it. */
function yamlText(value: Value, flowStyle: Value): Markup {
  const text = dumpYaml(undefinedAsNone(exported(value)), {
    flowStyle: flowStyle === null ? null : isTruthy(flowStyle),
  });
  return new Markup(text.trim().replace(/\n\.\.\.$/, ""));
}

export const yaml = define("value, flow_style = True", yamlText);

export const dict_to_sls_yaml_params = define("value: dict, flow_style = False", (value, flowStyle) =>
  yamlText(
    Array.from(value, (entry) => new Map([entry])),
    flowStyle,
  ),
);

export const yaml_encode = define("data", (data) => yamlEncode(data instanceof Undefined ? data.fail() : data));
export const yaml_dquote = define("text: text", yamlDoubleQuote);
export const yaml_squote = define("text: text", yamlSingleQuote);

const indentOf = (indent: Value): string | number | undefined =>
  indent === null ? undefined : typeof indent === "string" ? indent : Number(numberOf(indent) ?? 0);

export const json = define(
  "value, sort_keys: bool = True, indent = None",
  (value, sortKeys, indent) =>
    new Markup(dumpJson(exported(value), { sortKeys, indent: indentOf(indent), ensureAscii: false })),
);

/** Like Jinja's, it is safe inside HTML and inside single quotes. */
export const tojson = define(
  "val, indent = None, sort_keys: bool = False, ensure_ascii: bool = True, separators: list = None",
  (value, indent, sortKeys, ensureAscii, marks) => {
    const [comma, colon] = marks?.map(str) ?? [];
    const separators = comma === undefined || colon === undefined ? undefined : ([comma, colon] as const);
    const text = dumpJson(exported(value), { indent: indentOf(indent), sortKeys, ensureAscii, separators });
    return text.replace(/[<>&']/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
  },
);

export const python = define("value", (value) => new Markup(prettyText(value)));

/** An imported file stands for the text that it renders to. */
function sourceText(value: Value): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value === "string" || value instanceof JinjaObject) return textOf(value);
  throw new Failure(`Only text can be loaded, and this is of type ${typeName(value)}.`);
}

/** Without the parser's excerpt, which would show the values that were put in. The tags trace `line` to its source. */
const loadFailure = (format: string, { line, problem }: YamlFailure | JsonFailure): Failure =>
  new YamlFailure(`The ${format} that is loaded here is wrong on its line ${line}: ${problem}`, problem, line);

export const load_yaml = define("value", (value) => {
  try {
    return loadYaml(sourceText(value), "YAML");
  } catch (error) {
    throw error instanceof YamlFailure ? loadFailure("YAML", error) : error;
  }
});

export const load_json = define("value", (value) => {
  try {
    return parseJson(sourceText(value));
  } catch (error) {
    throw error instanceof JsonFailure ? loadFailure("JSON", error) : error;
  }
});

export const load_text = define("value", (value) => (value instanceof JinjaObject ? textOf(value) : value));
