// Reads and unpacks tar archives with GNU tar, which knows the compression from the content.
import { limits } from "../../config/limits.ts";
import { splitShellWords } from "../../formats/shell-words.ts";
import { runTool } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import type { Member } from "./members.ts";

/** The variable could add any option. In this locale, tar prints names that are not ASCII as they are. */
const env = { TAR_OPTIONS: "", LC_ALL: "C.UTF-8" };
const LINE = /^(\S)[^"]*"((?:[^"\\]|\\.)*)"(?:[^"]*"((?:[^"\\]|\\.)*)")?/;
const ESCAPES = new Map(Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }));

function unquote(text: string): string {
  const bytes = Buffer.from(text)
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES.get(code) ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** `path` is absolute. `decompressor` is a command, for a compression that tar does not know. */
export function tarMembers(path: string, decompressor?: string): Member[] {
  const listing = ["--list", "--verbose", "--absolute-names", "--numeric-owner", "--quoting-style=c"];
  const filter = decompressor ? [`--use-compress-program=${decompressor}`] : [];
  const { stdout } = runTool(["tar", ...listing, ...filter, `--file=${path}`], { env });
  return (stdout === "" ? [] : stdout.split("\n")).flatMap((line, index): Member[] => {
    const [, type, name, target] = LINE.exec(line) ?? [];
    if (name === undefined || index >= limits.listEntriesMax) {
      throw new Failure(`Cannot read tar's listing at line ${index + 1}. The archive may have too many members.`);
    }
    if (type === "V") return [];
    const kind = type === "d" ? "directory" : type === "l" ? "link" : "file";
    return [
      { name: unquote(name).replace(/(?<=.)\/+$/, ""), kind, twin: type === "h" ? unquote(target ?? "") : undefined },
    ];
  });
}

/** As in tar's old style, a first word with no dash is a run of letters. */
export function tarOptions(options: string): string[] {
  const [first, ...others] = splitShellWords(options).filter((word) => !["v", "-v", "--verbose"].includes(word));
  if (first === undefined) return [];
  const letters = /^-?[A-Za-z]+$/.test(first) ? first.replace(/[-xfv]/g, "") : undefined;
  return [...(letters === undefined ? [first] : letters === "" ? [] : [`-${letters}`]), ...others];
}

export const strippedCount = (options: string): number =>
  Number(/--strip(?:-components)?[\s=]+["']?(\d+)/.exec(options)?.[1] ?? 0);

/** Whether the options make tar look at what is in the destination already. */
export const readsDestination = (options: readonly string[]): boolean =>
  options.some((word) => /^(-[A-Za-z]*[kC]|--(keep-|skip-old|no-overwrite|dir|backup|recursive-unlink))/.test(word));

/** Returns the names that tar printed. */
export function runTar(path: string, folder: string, options: readonly string[]): string[] {
  const { stdout } = runTool(["tar", "--extract", "--verbose", ...options, `--file=${path}`], { cwd: folder, env });
  return stdout === "" ? [] : stdout.split("\n");
}
