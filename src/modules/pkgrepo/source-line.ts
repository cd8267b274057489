// apt's two ways to name a source: the one-line form, which is read and written, and deb822 stanzas, which are read.
import { type Dict, dict } from "../../value/value.ts";

export interface SourceLine {
  readonly isDisabled: boolean;
  readonly type: string;
  /** What is between the brackets, such as `arch` and `signed-by`. */
  readonly options: ReadonlyMap<string, string>;
  readonly uri: string;
  readonly dist: string;
  readonly comps: readonly string[];
  readonly comment: string;
}

const LINE =
  /^\s*(#+\s*)?(deb|deb-src)\s+(?:\[([^\]#]*)\]\s*)?(cdrom:\[[^\]]*\]\S*|[\w+.-]+:[^\s#]+)\s+([^\s#]+)([^#]*)(?:#(.*))?$/;

export function parseLine(text: string): SourceLine | undefined {
  const [, mark, type, options = "", uri = "", dist = "", comps = "", comment = ""] = LINE.exec(text) ?? [];
  if (!type) return undefined;
  return {
    isDisabled: mark !== undefined,
    type,
    options: new Map(Array.from(options.matchAll(/([^\s=]+)=(\S*)/g), ([, key = "", value = ""]) => [key, value])),
    uri,
    dist,
    comps: comps.match(/\S+/g) ?? [],
    comment: comment.trim(),
  };
}

export function formatLine({ isDisabled, type, options, uri, dist, comps, comment }: SourceLine): string {
  const bracket = options.size > 0 && `[${Array.from(options, ([key, value]) => `${key}=${value}`).join(" ")}]`;
  return [isDisabled && "#", type, bracket, uri, dist, ...comps, comment && `# ${comment}`].filter(Boolean).join(" ");
}

/** A stanza stands for a line for each of its types, addresses and suites. */
export function parseStanzas(lines: readonly string[]): SourceLine[] {
  const text = lines.filter((line) => !line.startsWith("#")).join("\n");
  return text.split(/\n\s*\n/).flatMap((stanza) => {
    const fields = Array.from(stanza.matchAll(/^([\w-]+):(.*(?:\n[ \t].*)*)/gm));
    const wordsOf = (key: string): string[] =>
      fields.find(([, name]) => name?.toLowerCase() === key)?.[2]?.match(/\S+/g) ?? [];
    const options: [string, string][] = [
      ["arch", wordsOf("architectures").join()],
      // A key that is written out in the stanza has no path.
      [
        "signed-by",
        wordsOf("signed-by")
          .filter((word, _, [first]) => first?.startsWith("/") && word)
          .join(),
      ],
    ];
    const shared = {
      isDisabled: /^(no|false|0|off)$/i.test(wordsOf("enabled").join()),
      options: new Map(options.filter(([, value]) => value !== "")),
      comps: wordsOf("components"),
      comment: "",
    };
    return wordsOf("types").flatMap((type) =>
      wordsOf("uris").flatMap((uri) => wordsOf("suites").map((dist) => ({ ...shared, type, uri, dist }))),
    );
  });
}

export const architecturesOf = ({ options }: SourceLine): string[] => options.get("arch")?.split(",") ?? [];

/** As `pkg.get_repo` returns it. */
export const describeLine = (source: SourceLine, file: string): Dict =>
  dict({
    file,
    comps: [...source.comps],
    disabled: source.isDisabled,
    dist: source.dist,
    type: source.type,
    uri: source.uri,
    line: formatLine(source),
    architectures: architecturesOf(source),
    signedby: source.options.get("signed-by") ?? "",
  });
