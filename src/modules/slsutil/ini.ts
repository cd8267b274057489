// INI files in the dialect of Python's configparser. Keys are lower-cased, and `%` is plain text.
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, type Value } from "../../value/value.ts";

/** The section whose keys every other one has too. */
const DEFAULT = "DEFAULT";

export function dumpIni(value: Value): string {
  if (!isDict(value)) throw new Failure("An INI file is written from a mapping of sections.");
  const sections = [...value].sort(([a], [b]) => Number(b === DEFAULT) - Number(a === DEFAULT));
  return sections
    .map(([name, keys]) => {
      if (!isDict(keys)) throw new Failure(`The section '${str(name)}' must be a mapping.`);
      const lines = Array.from(
        keys,
        ([key, item]) => `${str(key).toLowerCase()} = ${str(item).replaceAll("\n", "\n\t")}\n`,
      );
      return `[${str(name)}]\n${lines.join("")}\n`;
    })
    .join("");
}

export function parseIni(text: string): Dict {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  /** The key whose value goes on over lines that are indented further than it. */
  let open: { readonly key: string; readonly indent: number } | undefined;
  for (const [index, written] of text
    .replace(/^\ufeff/, "")
    .split(/\r?\n/)
    .entries()) {
    const [line, indent] = [written.trim(), written.search(/\S|$/)];
    if (/^[#;]/.test(line)) continue;
    if (open && (line === "" || indent > open.indent)) {
      section?.set(open.key, `${section.get(open.key)}\n${line}`);
    } else if (/^\[.+\]/.test(line)) {
      const name = line.slice(1, line.lastIndexOf("]"));
      if (sections.has(name)) throw new Failure(`Line ${index + 1} repeats the section '${name}'.`);
      [section, open] = [new Map(), undefined];
      sections.set(name, section);
    } else if (line !== "") {
      const at = line.search(/[=:]/);
      if (!section || at < 1) throw new Failure(`Line ${index + 1} is neither a [section] nor a 'key = value' in one.`);
      open = { key: line.slice(0, at).trim().toLowerCase(), indent };
      if (section.has(open.key)) throw new Failure(`Line ${index + 1} repeats the key '${open.key}'.`);
      section.set(open.key, line.slice(at + 1).trim());
    }
  }
  const defaults = sections.get(DEFAULT) ?? [];
  sections.delete(DEFAULT);
  return new Map(
    Array.from(sections, ([name, own]) => [
      name,
      new Map([...defaults, ...own].map(([key, item]) => [key, item.trimEnd()])),
    ]),
  );
}
