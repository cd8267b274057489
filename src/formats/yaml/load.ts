// Reads YAML as Salt does. js-yaml parses (see patches/), and build.ts makes the values.
import { type Event, parseEvents, YAMLException } from "js-yaml";
import { DEPTH_MAX } from "../../value/codec.ts";
import { OrderedDict } from "../../value/order.ts";
import type { Value } from "../../value/value.ts";
import { type BuildOptions, buildDocument } from "./build.ts";
import { type YamlLines, YamlSource } from "./source.ts";
import { syntaxFailure } from "./syntax-failure.ts";

export { YamlFailure, YamlLines } from "./source.ts";

const UNPRINTABLE = /[^\t\n -~\xa0-\ufffd]/;

/** One document; an empty one is null. `name` is what messages call the text. */
export const loadYaml = (text: string, name: string, lines?: YamlLines): Value =>
  load(text, name, { lines, newDict: () => new Map() });

/** The same for the `yaml` renderer, whose mappings keep their order when they are written as YAML again. */
export const loadOrderedYaml = (text: string, name: string, lines?: YamlLines): Value =>
  load(text, name, { lines, newDict: () => new OrderedDict() });

function load(text: string, name: string, options: BuildOptions): Value {
  const source = new YamlSource(text.replace(/^\ufeff/gm, "").replace(/\r\n?|\x85/g, "\n"), name);
  const unprintable = UNPRINTABLE.exec(source.text);
  if (unprintable) {
    const code = unprintable[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    const problem = `YAML cannot hold the control character U+${code}. In double quotes, write it as \\u${code}.`;
    throw source.failure(unprintable.index, problem);
  }
  return buildDocument(parse(source), source, options);
}

function parse(source: YamlSource): Event[] {
  try {
    return parseEvents(source.text, { maxDepth: DEPTH_MAX });
  } catch (error) {
    throw error instanceof YAMLException ? syntaxFailure(source, error.reason, error.mark?.position ?? 0) : error;
  }
}
