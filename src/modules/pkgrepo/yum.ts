// The .repo files of dnf and yum. Only the lines that must change are edited.
import { join } from "node:path";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, equals, itemsOf, type Value } from "../../value/value.ts";
import { filesIn } from "../pkg/database.ts";
import { REPO_FOLDER } from "../pkg/dnf.ts";
import type { Place, Settings } from "./arguments.ts";
import { type Edit, isEnabled, linesOf, type Repositories, writeLines } from "./repositories.ts";

interface Section {
  readonly id: string;
  readonly file: string;
  /** Its heading's place among the file's lines. */
  readonly start: number;
  /** The heading, then each comment, blank line, or setting with the lines that continue it. */
  readonly items: readonly string[];
}

const LOCATIONS = ["baseurl", "mirrorlist", "metalink"];

const itemsIn = (file: string): string[] => {
  const lines = linesOf(file);
  return lines.length === 0 ? [] : lines.join("\n").split(/\n(?![ \t]+[^\s#;])/);
};

function readSections({ basedir = [REPO_FOLDER] }: Place): Section[] {
  const files = basedir
    .flatMap((folders) => folders.split(","))
    .flatMap(filesIn)
    .filter((file) => file.endsWith(".repo"));
  return files.flatMap((file) => {
    const items = itemsIn(file);
    const headings = items.flatMap((item, start) => {
      const id = /^\[([^\]]+)\]/.exec(item)?.[1];
      return id === undefined ? [] : [{ id, start }];
    });
    return headings.map(({ id, start }, at) => ({
      id,
      file,
      start,
      items: items.slice(start, headings[at + 1]?.start),
    }));
  });
}

const sectionNamed = (id: string, place: Place) => readSections(place).findLast((section) => section.id === id);

function settingIn(item: string): [key: string, value: string] | undefined {
  const [, key, value = ""] = /^([^\s#;=[][^=\n]*?)\s*=(.*)$/s.exec(item) ?? [];
  return key === undefined ? undefined : [key.toLowerCase(), value.trim().replace(/\s*\n\s*/g, "\n")];
}

const commentText = (comment: string): string => comment.replace(/^#+/, "").trim();

function describe({ items, file }: Pick<Section, "items" | "file">): Dict {
  const description: Dict = new Map(items.map(settingIn).filter((setting) => setting !== undefined));
  const comments = items.filter((item) => item.startsWith("#")).map(commentText);
  if (comments.length > 0) description.set("comments", comments);
  return description.set("file", file);
}

/** A new item goes before the blank lines and comments that end the section. */
const appended = (items: readonly string[], added: readonly string[]): string[] =>
  items.toSpliced(items.findLastIndex((item) => /^\s*[^\s#;]/.test(item)) + 1, 0, ...added);

/** None and '' delete the setting. */
function withSetting(items: readonly string[], key: string, value: Value): readonly string[] {
  if (!/^\w[\w.-]*$/.test(key)) throw new Failure(`${JSON.stringify(key)} cannot be a setting of a repository.`);
  const isIt = (item: string) => settingIn(item)?.[0] === key.toLowerCase();
  const lines = (itemsOf(value) ?? [value ?? ""]).flatMap((part) =>
    str(typeof part === "boolean" ? Number(part) : part).split(/[\r\n]/),
  );
  const text = lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join("\n");
  if (text === "") return items.filter((item) => !isIt(item));
  const at = items.findLastIndex(isIt);
  const current = settingIn(items[at] ?? "")?.[1] ?? "";
  const asFlag = current.replace(/^(true|yes|on)$/i, "1").replace(/^(false|no|off)$/i, "0");
  if (current === text || asFlag === text) return items;
  // Indented, a further line continues the value, and cannot be a setting or a heading of its own.
  const item = `${key}=${text.replaceAll("\n", "\n ")}`;
  return at < 0 ? appended(items, [item]) : items.with(at, item);
}

function edited(original: readonly string[], settings: Settings): readonly string[] {
  const { options, humanname, comments } = settings;
  if (options.get("baseurl") && options.get("mirrorlist"))
    throw new Failure("Give either baseurl or mirrorlist, not both.");
  const changes = new Map(options);
  if (options.get("baseurl")) changes.set("mirrorlist", null);
  else if (options.get("mirrorlist")) changes.set("baseurl", null);
  if (humanname !== undefined) changes.set("name", humanname);
  const enabled = isEnabled(settings);
  const isEnabledByDefault = original.length > 1 && !original.some((item) => settingIn(item)?.[0] === "enabled");
  if (enabled !== undefined && !(enabled && isEnabledByDefault)) changes.set("enabled", enabled);
  const items = [...changes].reduce((sofar, [key, value]) => withSetting(sofar, str(key), value), original);
  const wanted = comments?.flatMap((comment) => comment.trim().split(/[\r\n]+/)).map(commentText);
  if (!wanted || equals(wanted, items.filter((item) => item.startsWith("#")).map(commentText))) return items;
  return appended(
    items.filter((item) => !item.startsWith("#")),
    wanted.map((comment) => `# ${comment}`),
  );
}

function configure(id: string, settings: Settings): Edit {
  const section = sectionNamed(id, settings);
  if (!section && !/^\w[\w.:-]*$/.test(id)) {
    throw new Failure(`${JSON.stringify(id)} cannot be a repository's name. Use letters, digits and - _ . :`);
  }
  const file = section?.file ?? join(settings.basedir?.[0]?.split(",")[0] ?? REPO_FOLDER, `${id}.repo`);
  const original = section?.items ?? [`[${id}]`];
  const items = edited(original, settings);
  const [before, after] = [section ? describe(section) : new Map(), describe({ items, file })];
  if (section && equals(before, after)) return { steps: [], before, after };
  if (!LOCATIONS.some((key) => after.has(key)))
    throw new Failure(`The repository ${id} needs a baseurl, mirrorlist or metalink.`);
  const all = itemsIn(file);
  const content = section ? all.toSpliced(section.start, original.length, ...items) : [...all, ...items, ""];
  return { steps: writeLines(file, content), before, after };
}

export const yumRepositories: Repositories = {
  needsRefresh: false,
  list: (place) => new Map(readSections(place).map((section) => [section.id, describe(section)])),
  describe(id, place) {
    const section = sectionNamed(id, place);
    return section ? describe(section) : new Map();
  },
  configure,
  remove: (id, place) =>
    [...Map.groupBy(readSections(place), ({ file }) => file)].flatMap(([file, sections]) => {
      const kept = sections.filter((section) => section.id !== id);
      if (kept.length === sections.length) return [];
      if (kept.length === 0) return [{ op: "remove", path: file } as const];
      const preamble = itemsIn(file).slice(0, sections[0]?.start);
      return writeLines(file, [...preamble, ...kept.flatMap(({ items }) => items)]);
    }),
};
