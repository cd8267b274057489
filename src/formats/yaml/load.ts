// Reads YAML as Salt does. js-yaml parses (see patches/), and build.ts makes the values.
import { type Event, parseEvents, YAMLException } from "js-yaml";
import { DEPTH_MAX } from "../../value/codec.ts";
import type { Value } from "../../value/value.ts";
import { buildDocument } from "./build.ts";
import { type YamlLines, YamlSource } from "./source.ts";
import { syntaxFailure } from "./syntax-failure.ts";

export { YamlFailure, YamlLines } from "./source.ts";

const UNPRINTABLE = /[^\t\n -~\xa0-\ufffd]/;

/** One document; an empty one is null. `name` is what messages call the text. */
export function loadYaml(text: string, name: string, lines?: YamlLines): Value {
  const source = new YamlSource(text.replace(/^\ufeff/, "").replace(/\r\n?|\x85/g, "\n"), name);
  const unprintable = UNPRINTABLE.exec(source.text);
  if (unprintable) {
    const code = unprintable[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    const problem = `YAML cannot hold the control character U+${code}. In double quotes, write it as \\u${code}.`;
    throw source.failure(unprintable.index, problem);
  }
  return buildDocument(parse(source), source, lines);
}

function parse(source: YamlSource): Event[] {
  try {
    return parseEvents(source.text, { maxDepth: DEPTH_MAX });
  } catch (error) {
    throw error instanceof YAMLException ? syntaxFailure(source, error.reason, error.mark?.position ?? 0) : error;
  }
}
