// The edits that the ini states and functions share. Each changes a document, and returns Salt's account of it.
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, type Value } from "../../value/value.ts";
import { type Editable, openOrStart } from "../file/edit/editable.ts";
import { IniDocument, type Section } from "./document.ts";

const separator = arg
  .custom("What stands between a key and its value.", "text that is not empty", (value) =>
    typeof value === "string" && value !== "" ? value : undefined,
  )
  .default("=");
const encoding = arg.string("The file's encoding; by default, UTF-8.").optional();
export const formatArgs = { separator, encoding };
export const no_spaces = arg.boolean("Write no spaces around the separator.").default(false);
export const wantedOptions = arg
  .dict("A mapping of sections to their options. Any other value is an option above the first section.")
  .optional();

export type Format = ArgValues<typeof formatArgs>;

export const openIni = (path: string, format: Format): Editable => openOrStart(path, { encoding: format.encoding });

export const documentOf = (file: Editable, format: Format): IniDocument => new IniDocument(file.text, format.separator);

const difference = (before: Value | undefined, after: Value): Dict => dict({ before: before ?? null, after });

/** `isStrict` removes the options that are not wanted. */
function setIn(section: Section, wanted: Dict, isStrict: boolean): Dict {
  const changes: Dict = new Map();
  const present = section.options();
  const keys = new Set(wanted.keys().map(str));
  for (const key of present.keys()) {
    if (isStrict && !keys.has(key)) changes.set(key, difference(section.remove(key), null));
  }
  for (const [given, item] of wanted) {
    if (isDict(item)) throw new Failure(`The option '${str(given)}' holds a mapping, but sections cannot be nested.`);
    const [key, value] = [str(given), str(item)];
    if (present.get(key) === value.trim()) continue;
    section.set(key, value.trimEnd());
    changes.set(key, difference(present.get(key), value));
  }
  return changes;
}

export function setOptions(document: IniDocument, wanted: Dict | undefined, isStrict = false): Dict {
  if (!wanted?.size) return new Map();
  const changes = setIn(document.top, new Map([...wanted].filter(([, body]) => !isDict(body))), isStrict);
  for (const [given, body] of wanted) {
    if (!isDict(body)) continue;
    const name = str(given);
    const isNew = !document.sections.has(name);
    const section = document.ensure(name);
    const own = setIn(section, body, isStrict);
    if (isNew) changes.set(name, difference(null, section.options()));
    else if (own.size > 0) changes.set(name, own);
  }
  return changes;
}

/** Returns the options that it had. */
export function removeSection(document: IniDocument, name: string): Dict | undefined {
  const options = document.sections.get(name)?.options();
  document.sections.delete(name);
  return options;
}
