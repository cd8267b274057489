// Filters that write values as YAML or JSON, and read them back.
import { dumpJson, parseJson } from "../../../formats/json.ts";
import { dumpYaml } from "../../../formats/yaml/dump.ts";
import { loadYaml, YamlFailure } from "../../../formats/yaml/load.ts";
import { yamlDoubleQuote, yamlEncode, yamlSingleQuote } from "../../../formats/yaml/scalars.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { isTruthy, numberOf, typeName, type Value } from "../../../value/value.ts";
import { checkPrintable, define, JinjaObject, Markup, textOf, toPlain, Undefined } from "../../jinja/index.ts";

/** A value fit to be written out. Salt's `yaml` would write an undefined one as NULL, and hide the mistake. */
function exported(value: Value): Value {
  checkPrintable(value);
  return toPlain(value);
}

function yamlText(value: Value, flowStyle: Value): Markup {
  const text = dumpYaml(exported(value), { flowStyle: flowStyle === null ? null : isTruthy(flowStyle) });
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

export const python = define(
  "value",
  (value, context) => new Markup(str(context.filter("pprint")([value], new Map(), context))),
);

/** An imported file stands for the text that it renders to. */
function sourceText(value: Value): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value === "string" || value instanceof JinjaObject) return textOf(value);
  throw new Failure(`Only text can be loaded, and this is of type ${typeName(value)}.`);
}

export const load_yaml = define("value", (value) => {
  try {
    return loadYaml(sourceText(value), "YAML");
  } catch (error) {
    if (!(error instanceof YamlFailure)) throw error;
    // The parser's excerpt would show the values that were put in, which may be secret.
    throw new Failure(`The YAML that is loaded here is wrong on its line ${error.line}: ${error.problem}`);
  }
});

export const load_json = define("value", (value) => parseJson(sourceText(value), "The JSON that is loaded here"));

export const load_text = define("value", (value) => (value instanceof JinjaObject ? textOf(value) : value));
