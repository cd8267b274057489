// apt's repositories. Only the line in question is edited, and a deb822 file is never rewritten.
import type { Context } from "../../declare/context.ts";
import type { Step } from "../../declare/steps.ts";
import { statOf } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { MAIN_SOURCE_LIST, sourceFiles } from "../pkg/apt.ts";
import type { Place, Settings } from "./arguments.ts";
import { addKeySteps, checkKeySettings } from "./keys.ts";
import { PPA_KEYSERVER, ppaOf, signingKeyOf, withCurrentPpaOrigin } from "./ppa.ts";
import { type Edit, isEnabled, linesOf, type Repositories, writeLines } from "./repositories.ts";
import { architecturesOf, describeLine, formatLine, parseLine, parseStanzas, type SourceLine } from "./source-line.ts";

interface Entry extends SourceLine {
  readonly file: string;
  /** Its place among the file's lines. A deb822 stanza has none. */
  readonly index?: number;
}

function readEntries(otherFile?: string): Entry[] {
  return [...new Set([...sourceFiles(), ...(otherFile ? [otherFile] : [])])].flatMap((file): Entry[] => {
    if (file.endsWith(".sources")) return parseStanzas(linesOf(file)).map((source) => ({ ...source, file }));
    if (!file.endsWith(".list") && file !== otherFile) return [];
    return linesOf(file).flatMap((text, index) => {
      const source = parseLine(text);
      return source ? [{ ...source, file, index }] : [];
    });
  });
}

function lineNamed(name: string, place: Place, { grains }: Context): SourceLine {
  const text = (ppaOf(name, place, grains)?.line ?? name).trim();
  const source = text.includes("\n") ? undefined : parseLine(text);
  if (!source) throw new Failure("The name must be one line for apt, like: deb https://example.org/apt stable main");
  return source;
}

const address = ({ uri }: SourceLine): string => withCurrentPpaOrigin(uri).replace(/\/+$/, "");
const sameWords = (a: readonly string[], b: readonly string[]): boolean =>
  new Set(a).symmetricDifference(new Set(b)).size === 0;
const optionWords = ({ options }: SourceLine): string[] =>
  [...options].flatMap(([key, values]) => values.split(",").map((value) => `${key}=${value}`));

/** Whether two lines are about the same thing, whatever their options. */
const overlaps = (a: SourceLine, b: SourceLine): boolean =>
  a.type === b.type &&
  address(a) === address(b) &&
  a.dist === b.dist &&
  (a.comps.length === 0 || b.comps.length === 0 || a.comps.some((comp) => b.comps.includes(comp)));

/** The enabled ones come first. */
const entriesLike = (entries: readonly Entry[], source: SourceLine): Entry[] =>
  entries.filter((entry) => overlaps(entry, source)).sort((a, b) => Number(a.isDisabled) - Number(b.isDisabled));

function wantedLine(named: SourceLine, settings: Settings): SourceLine {
  const { architectures, signedby, dist = named.dist, comps = named.comps, comments } = settings;
  const options = new Map(named.options);
  if (architectures?.length) options.set("arch", architectures.join());
  if (signedby && !options.has("signed-by")) options.set("signed-by", signedby);
  const comment = comments?.map((text) => text.replace(/^#+/, "").trim()).join(" ") ?? named.comment;
  const wanted = { ...named, options, dist, comps, comment, isDisabled: !(isEnabled(settings) ?? !named.isDisabled) };
  if (!Bun.deepEquals(parseLine(formatLine(wanted)), wanted) || /\p{Cc}/u.test(formatLine(wanted))) {
    throw new Failure("dist, comps, architectures, signedby or comments holds something that would break the line.");
  }
  // One such line makes apt refuse all of its sources.
  if (dist.endsWith("/") !== (comps.length === 0)) {
    throw new Failure(`The release '${dist}' needs either components after it, or a slash at its end and none.`);
  }
  return wanted;
}

/** `isLoose` accepts a line that says more than was asked: another tool wrote it, with a keyring of its choice. */
function meets(entry: Entry, wanted: SourceLine, isLoose: boolean): boolean {
  const fits = (own: readonly string[], asked: readonly string[]) =>
    isLoose ? asked.every((word) => own.includes(word)) : sameWords(own, asked);
  return (
    entry.isDisabled === wanted.isDisabled &&
    fits(entry.comps, wanted.comps) &&
    fits(optionWords(entry), optionWords(wanted)) &&
    (wanted.comment === "" || entry.index === undefined || entry.comment === wanted.comment)
  );
}

function placeLine(wanted: SourceLine, file: string, replaced: Entry | undefined, isAlone: boolean): Step[] {
  const text = formatLine(wanted);
  const lines = isAlone ? [] : linesOf(file);
  if (replaced?.index === undefined) return writeLines(file, [...lines, text]);
  if (replaced.file === file) return writeLines(file, isAlone ? [text] : lines.with(replaced.index, text));
  return [
    ...writeLines(file, [...lines, text]),
    ...keepOnly(replaced.file, linesOf(replaced.file).toSpliced(replaced.index, 1)),
  ];
}

/** A file in sources.list.d goes with its last source. */
const keepOnly = (file: string, lines: readonly string[]): Step[] =>
  file === MAIN_SOURCE_LIST || lines.some(parseLine) ? writeLines(file, lines) : [{ op: "remove", path: file }];

const inStanza = ({ file }: Entry): Failure =>
  new Failure(`The repository is in ${file}, a deb822 file that is not edited here. Manage that with file.managed.`);

function configure(name: string, settings: Settings, context: Context): Edit {
  const ppa = ppaOf(name, settings, context.grains);
  const named = lineNamed(name, settings, context);
  const wanted = wantedLine(named, settings);
  const keyring = wanted.options
    .get("signed-by")
    ?.split(",")
    .find((word) => word.startsWith("/"));
  const keySettings = ppa ? { ...settings, keyserver: settings.keyserver ?? PPA_KEYSERVER } : settings;
  checkKeySettings(keySettings, keyring);
  if (settings.clean_file && !settings.file) throw new Failure("clean_file needs file, to say which one to empty.");

  const entries = readEntries(settings.file);
  const similar = entriesLike(entries, wanted);
  const candidates = wanted.isDisabled ? similar.slice(0, 1) : similar;
  const met = candidates.find((entry) => meets(entry, wanted, ppa !== undefined || entry.index === undefined));
  if (met) {
    // As in Salt, a key is not fetched on every run. A keyring that has gone is put back, though.
    const steps = keyring && !statOf(keyring, true) ? addKeySteps(context, keySettings, keyring) : [];
    const description = describeLine(met, met.file);
    return { steps, before: description, after: description };
  }
  const [first] = similar;
  if (wanted.isDisabled && first && first.index === undefined) throw inStanza(first);
  const replaced = [...similar, ...entriesLike(entries, named)].find(({ index }) => index !== undefined);
  const file = settings.file ?? replaced?.file ?? ppa?.file ?? MAIN_SOURCE_LIST;
  if (file.endsWith(".sources")) throw new Failure(`${file} would be read as deb822. Name a file that ends in .list.`);
  const asksLaunchpad = ppa && !wanted.isDisabled && !settings.keyid && !settings.key_url && !settings.key_text;
  const keyid = asksLaunchpad ? [[...signingKeyOf(ppa, context)]] : settings.keyid;
  const written = {
    ...wanted,
    comment: settings.comments ? wanted.comment : wanted.comment || (replaced?.comment ?? ""),
  };
  return {
    steps: [
      ...addKeySteps(context, { ...keySettings, keyid }, keyring),
      ...placeLine(written, file, replaced, settings.clean_file),
    ],
    before: replaced ? describeLine(replaced, replaced.file) : new Map(),
    after: describeLine(written, file),
  };
}

/** A line that has other components too keeps those. */
function remove(name: string, place: Place, context: Context): Step[] {
  const named = lineNamed(name, place, context);
  const isPpa = ppaOf(name, place, context.grains) !== undefined;
  const isMeant = (entry: Entry) =>
    isPpa
      ? overlaps({ ...entry, type: "deb" }, named)
      : overlaps(entry, named) && sameWords(architecturesOf(entry), architecturesOf(named));
  const otherComps = ({ comps }: Entry) =>
    named.comps.length > 0 ? comps.filter((comp) => !named.comps.includes(comp)) : [];
  return [...Map.groupBy(readEntries(), ({ file }) => file)].flatMap(([file, entries]): Step[] => {
    const meant = entries.filter(isMeant);
    if (meant[0] === undefined) return [];
    if (meant[0].index === undefined) {
      if (entries.every((entry) => isMeant(entry) && otherComps(entry).length === 0))
        return [{ op: "remove", path: file }];
      if (meant.every(({ isDisabled }) => isDisabled)) return [];
      throw inStanza(meant[0]);
    }
    const lines = linesOf(file).flatMap((text, index) => {
      const entry = meant.find((candidate) => candidate.index === index);
      if (!entry) return [text];
      const comps = otherComps(entry);
      return comps.length > 0 ? [formatLine({ ...entry, comps })] : [];
    });
    return keepOnly(file, lines);
  });
}

export const aptRepositories = (context: Context): Repositories => ({
  needsRefresh: true,
  list() {
    const byAddress = Map.groupBy(readEntries(), ({ uri }) => uri);
    return new Map(
      Array.from(byAddress, ([uri, entries]) => [uri, entries.map((entry) => describeLine(entry, entry.file))]),
    );
  },
  describe(name, place): Dict {
    const [entry] = entriesLike(readEntries(), lineNamed(name, place, context));
    return entry ? describeLine(entry, entry.file) : new Map();
  },
  configure: (name, settings) => configure(name, settings, context),
  remove: (name, place) => remove(name, place, context),
});
