// Generates YAML as people and templates write it, odd corners and mistakes included.

const words = (text: string) => text.split(" ");

export const PLAIN = [
  ...words("a b web1 name pkg.installed /etc/x.conf salt://a/b é 日本 🙂 it's a\"b a#b a:b a,b a[0] {x -x ?x :x a? a-"),
  ...words("yes No ON off y n true FALSE tRue null Null ~ None u'x' = << - --- ... % @a"),
  ...words("0 -0 7 +7 -12 0644 010 -010 089 00 0o17 0x1F 0b101 1_000 0_7 12:30 22:22 8080:80 -1:30:00"),
  ...words("9007199254740993 1.0 1. .5 -.5 1e3 1.0e3 1.0e+3 1_0.5 1:30.5 .inf -.INF .nan 1.2.3 2020-01-02"),
  "two words",
  "2020-01-02 03:04:05",
  "echo $x | grep -v '^#' > /tmp/y",
  "a - b",
];
const QUOTED = [
  ..."a b'\"#:,[]{}é\t",
  "  ",
  "\n",
  "\n\n",
  " \n  ",
  "\\n",
  "\\x41",
  "\\u00e9",
  "\\\\",
  "\\\n",
  "yes",
  "12",
];
const BLOCK_LINES = ["text", "more text", "", "", " deeper", "  ", "# no comment", "a: b", "- c", "\ttab", "end "];
const TAGS = words("!!str !!int !!float !!bool !!null !!binary !!map !!seq !!timestamp ! !x");
const DAMAGE = [..."-:#,[]{}'\"|>&*?! \n\t", "  ", ": ", "- ", "\n\n", "\n ", "\n\t", "\n---\n", "\n# c\n"];

export function yamlText(random): string {
  const some = (most: number, make: (index: number) => string) =>
    Array.from({ length: random.between(1, most) }, (_, index) => make(index));
  const anchors: string[] = [];
  const pad = (size: number) => " ".repeat(Math.max(0, size));
  const lineEnd = () => (random.chance(0.85) ? "" : random.pick([" ", "  # note", "\n", "\n# note", "\n   "]));

  function scalar(): string {
    if (random.chance(0.7)) return random.pick(random.chance(0.5) ? PLAIN.slice(0, 12) : PLAIN);
    const text = some(4, () => random.pick(QUOTED)).join("");
    return random.chance(0.5) ? `'${text.replaceAll("'", "''")}'` : `"${text.replaceAll('"', '\\"')}"`;
  }

  /** Puts an anchor or a tag before some values. */
  function marked(make: () => string): string {
    if (random.chance(0.01)) return `${random.pick(TAGS)} ${make()}`;
    if (!random.chance(0.1)) return make();
    const text = make();
    anchors.push(`a${anchors.length}`);
    return `&${anchors.at(-1)} ${text}`;
  }

  const alias = () => `*${random.pick(anchors)}`;
  const key = (index: number) => (random.chance(0.8) ? `${random.pick(words("z k a"))}${index}` : marked(scalar));

  function flow(depth: number): string {
    if (anchors.length > 0 && random.chance(0.15)) return alias();
    if (depth === 0 || random.chance(0.6)) return marked(scalar);
    const comma = random.pick([", ", ", ", ",", " , ", ",\n", ",\n    ", ", # note\n  "]);
    const last = random.pick(["", "", "", ",", " ", "\n"]);
    const pair = (index: number) => `${key(index)}${random.pick([": ", ": ", ": ", " : ", ":\n "])}${flow(depth - 1)}`;
    if (random.chance(0.5)) return marked(() => `{${some(3, pair).join(comma)}${last}}`);
    return marked(
      () => `[${some(3, (index) => (random.chance(0.1) ? pair(index) : flow(depth - 1))).join(comma)}${last}]`,
    );
  }

  function blockScalar(indent: number): string {
    const header = random.pick(words("| | > |- >- |+ >+ |2 >1-")) + random.pick(["", "", "", " ", " # note"]);
    const lines = some(4, () => (random.chance(0.15) ? "" : pad(indent + 2) + random.pick(BLOCK_LINES)));
    return [random.chance(0.1) ? `\n${pad(indent + random.pick([0, 2]))}${header}` : header, ...lines].join("\n");
  }

  function value(indent: number, depth: number, inList: boolean): string {
    if (random.chance(0.1)) return marked(() => blockScalar(indent));
    if (random.chance(0.05)) return marked(() => random.pick(["", `one\n${pad(indent + 1)}two`, "[]", "{}"]));
    if (depth === 0 || random.chance(0.5)) return flow(2) + lineEnd();
    const collection = random.pick([mapping, list]);
    if (inList && random.chance(0.7)) return collection(indent + 2, depth - 1).trimStart();
    const step = random.pick(collection === list && !inList ? [0, 2] : [1, 2, 4]);
    return marked(() => `${lineEnd()}\n${collection(indent + step, depth - 1)}`);
  }

  function entry(index: number, indent: number, depth: number): string {
    if (anchors.length > 0 && random.chance(0.03)) return `<<: ${random.pick([alias(), `[${alias()}, ${alias()}]`])}`;
    if (random.chance(0.03))
      return `<<: ${random.pick(["{k0: m, k1: n}", "[{k0: m}, {z1: n}]", "[{k0: m}, {k0: n}]"])}`;
    const start = random.chance(0.03) ? `? ${key(index)}\n${pad(indent)}` : key(index);
    return `${start}: ${value(indent, depth, false)}`;
  }

  function mapping(indent: number, depth: number): string {
    return some(3, (index) => pad(indent) + entry(index, indent, depth)).join("\n");
  }

  function list(indent: number, depth: number): string {
    return some(3, () => `${pad(indent)}- ${value(indent, depth, true)}`).join("\n");
  }

  const body = random.chance(0.1)
    ? value(0, 1, false)
    : random.pick([mapping, mapping, list])(random.pick([0, 0, 2]), 2);
  const start = random.chance(0.9) ? "" : random.pick(["---\n", "\ufeff", "# note\n", "\n", "%YAML 1.1\n---\n"]);
  const text = start + body + random.pick(["\n", "\n", "\n", "", "\n\n", "\n  ", "\n...\n"]);
  return random.chance(0.05) ? text.replaceAll("\n", "\r\n") : text;
}

/** The same text with one slip of the hand. */
export function damaged(random, text: string): string {
  const characters = [...text];
  characters.splice(
    random.below(characters.length),
    random.below(2),
    ...(random.chance(0.7) ? [random.pick(DAMAGE)] : []),
  );
  return characters.join("");
}

const PROSE = ["word", "a-rather-long-word-to-fill-the-line", "é", "日本", "it's", "x"];
const PROSE_GAPS = [" ", " ", " ", " ", "  ", "\n", "\n\n"];
const PROSE_ODDITIES = [...'\n \t\r\x85\xa0\u2028\ufeff\x07"\\:,#🙂', ": ", " #"];

/** Data whose text is long enough to be folded. */
export function proseValue(random, depth: number) {
  const several = (make) => Array.from({ length: random.below(5) }, make);
  if (depth > 0 && random.chance(0.7)) {
    const inner = () => proseValue(random, depth - 1);
    const key = () => (random.chance(0.8) ? random.pick(PLAIN) : prose(random));
    return random.chance(0.5) ? several(inner) : new Map(several(() => [key(), inner()]));
  }
  return random.chance(0.4) ? prose(random) : random.pick([...PLAIN, 1, null, true, 0.5]);
}

function prose(random): string {
  const gaps = PROSE_GAPS.slice(0, random.pick([1, 5, 7]));
  const odd = () => (random.chance(0.04) ? random.pick(PROSE_ODDITIES) : "");
  const text = Array.from({ length: random.below(18) }, () => odd() + random.pick(PROSE) + random.pick(gaps)).join("");
  return random.chance(0.7) ? text.trimEnd() : text;
}

export const yamlOptions = (random) => ({
  flowStyle: random.pick([true, false, null]),
  ...(random.chance(0.2) && { allowUnicode: false }),
  ...(random.chance(0.2) && { indent: random.pick([0, 3, 4, 9, 10]) }),
  ...(random.chance(0.2) && { width: random.pick([-1, 4, 20, 40, 200]) }),
  ...(random.chance(0.2) && { defaultStyle: random.pick([..."'\"|>"]) }),
  ...(random.chance(0.1) && { explicitStart: true }),
  ...(random.chance(0.1) && { explicitEnd: true }),
});
