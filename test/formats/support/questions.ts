// Generated questions about each format, with saltbox's way to answer them. probe.py has Salt's.
import { parseArguments } from "../../../src/formats/arguments.ts";
import { compileFnmatch } from "../../../src/formats/fnmatch.ts";
import { dumpJson, parseJson } from "../../../src/formats/json.ts";
import { compileRegex, escapeRegex } from "../../../src/formats/regex/index.ts";
import { quoteShellWord, splitShellWords } from "../../../src/formats/shell-words.ts";
import { dumpYaml } from "../../../src/formats/yaml/dump.ts";
import { loadOrderedYaml, loadYaml } from "../../../src/formats/yaml/load.ts";
import { yamlDoubleQuote, yamlEncode, yamlSingleQuote } from "../../../src/formats/yaml/scalars.ts";
import { compare } from "../../../src/value/order.ts";
import { repr } from "../../../src/value/repr.ts";
import { Tuple, type Value } from "../../../src/value/value.ts";
import { randomText, randomValue } from "../../support/random.ts";
import { commandLine, fileName, glob, joined, regexFlags, regexPattern, replacement, subject } from "./patterns.ts";
import { damaged, PLAIN, proseValue, yamlOptions, yamlText } from "./yaml-texts.ts";

export interface Question {
  /** The arguments for Salt. */
  readonly asked: unknown[];
  answer(): Value;
}

/** Options under Python's names. */
const inPython = (options: object) =>
  Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      name === "flowStyle" ? "default_flow_style" : name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      value,
    ]),
  );

/** Texts that only saltbox takes, as docs/differences.md lists: some tabs, other directives, and a leading `...`. */
const ONLY_SALTBOX = /(?:^|\n)[ ?:-]*\t|^%(?!YAML 1\.1\s)|^(?:\s|#[^\n]*\n)*\.\.\./;

function sharedYamlText(random): string {
  const text = random.chance(0.25) ? damaged(random, yamlText(random)) : yamlText(random);
  return ONLY_SALTBOX.test(text) ? sharedYamlText(random) : text;
}

const YAML_FILTERS = { yaml_encode: yamlEncode, yaml_dquote: yamlDoubleQuote, yaml_squote: yamlSingleQuote };
const ARGUMENT_PARTS = [
  ..."  ,:#[]{}'\"=-|!&*?\n",
  "a=",
  "é.x-1=",
  ": ",
  "[1, a]",
  "[::1]",
  "{a:",
  "{a: 1}",
  "1",
  "_",
  "a",
];

export const QUESTIONS: Record<string, (random) => Question> = {
  load(random) {
    const text = sharedYamlText(random);
    return { asked: [text], answer: () => loadYaml(text, "test") };
  },
  dump(random) {
    const value = random.chance(0.3) ? randomValue(random) : proseValue(random, 3);
    const options = { ...yamlOptions(random), ...(random.chance(0.2) && { sortKeys: false }) };
    return { asked: [repr(value), inPython(options)], answer: () => dumpYaml(value, options) };
  },
  redump(random) {
    const [text, options] = [sharedYamlText(random), yamlOptions(random)];
    return { asked: [text, inPython(options)], answer: () => dumpYaml(loadOrderedYaml(text, "test"), options) };
  },
  serialize(random) {
    const value = proseValue(random, 2);
    const answer = () => dumpYaml(value, { sortKeys: true, allowUnicode: false }).replace(/\n$/, "");
    return { asked: [repr(value)], answer };
  },
  yaml_filter(random) {
    const [name, filter] = random.pick(Object.entries(YAML_FILTERS));
    const value = random.chance(0.5) ? randomValue(random, { depth: 1 }) : proseValue(random, 0);
    return { asked: [name, repr(value)], answer: () => filter(value) };
  },
  parse_json(random) {
    const whole = dumpJson(randomValue(random, { plain: true }), { ensureAscii: random.chance(0.5) });
    const text = random.chance(0.5) ? damaged(random, whole) : whole;
    return { asked: [text], answer: () => parseJson(text) };
  },
  dump_json(random) {
    const value = random.chance(0.8) ? randomValue(random, { plain: random.chance(0.5) }) : proseValue(random, 1);
    const layout = random.pick([{}, { indent: 0 }, { indent: 4 }, { indent: "\t" }, { separators: [",", ":"] }]);
    const options = { ...layout, sortKeys: random.chance(0.3), ensureAscii: random.chance(0.5) };
    return { asked: [repr(value), inPython(options)], answer: () => dumpJson(value, options) };
  },
  regex(random) {
    const [pattern, flags, text, template] = [
      regexPattern(random),
      regexFlags(random),
      subject(random),
      replacement(random),
    ];
    function answer() {
      const regex = compileRegex(pattern, flags);
      const found = [regex.search(text), regex.match(text), regex.fullmatch(text)];
      const groups = found.map((match) => match && [match.text, ...match.groups()]);
      return [groups, regex.findall(text), regex.split(text), regex.sub(template, text), regex.sub("-", text, 2)];
    }
    return { asked: [pattern, flags, text, template], answer };
  },
  escape(random) {
    const text = String.fromCharCode(...Array.from({ length: 8 }, () => random.below(256)));
    return { asked: [text], answer: () => escapeRegex(text) };
  },
  fnmatch(random) {
    const [names, pattern] = [Array.from({ length: 30 }, () => fileName(random)), glob(random)];
    return { asked: [[pattern, ...names], pattern], answer: () => [pattern, ...names].map(compileFnmatch(pattern)) };
  },
  shell(random) {
    const text = commandLine(random);
    return { asked: [text], answer: () => [splitShellWords(text), quoteShellWord(text)] };
  },
  arguments(random) {
    const words = [joined(random, ARGUMENT_PARTS, 2) + joined(random, PLAIN, 1) + joined(random, ARGUMENT_PARTS, 1)];
    function answer() {
      const { positional, keywords } = parseArguments(words);
      return [positional, keywords];
    }
    return { asked: [words], answer };
  },
  sorted(random) {
    const number = () => random.pick([random.between(-3, 3), 2n ** 64n, 0.5, true]);
    const text = () => randomText(random) + random.pick(["", "\uffee"]);
    const make = random.pick([number, text, () => [number(), text()], () => new Tuple([null, text()])]);
    const items = Array.from({ length: 5 }, () => (random.chance(0.03) ? null : make()));
    return { asked: [repr(items)], answer: () => items.toSorted(compare) };
  },
};
