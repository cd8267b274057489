// Generates regular expressions, globs, and texts to try them on.

const words = (text: string) => text.split(" ");

export const joined = (random, parts: readonly string[], most: number): string =>
  Array.from({ length: random.below(most + 1) }, () => random.pick(parts)).join("");

const SUBJECT = [..."aaabbAB1_ -\n\r.é É٣🙂]", "ab"];
export const subject = (random): string => joined(random, SUBJECT, 8);

const CHARACTERS = [
  ...words(
    String.raw`a a a b b A 1 é 🙂 - . . \. \- \# \n \d \D \w \W \s \S \x61 \141 \u00e9 ] } {a} [ab] [^a] []a] [^]]`,
  ),
  ...words(String.raw`[a-z] [A-Z\d] [^\W_] [\Wa] [\D] [\s\S] [a-] [.*] [\]\n] [\b] [[a] [&&a] [^\S\n] [--1]`),
  " ",
];
const ANCHORS = words(String.raw`^ $ \A \Z \b \B (?#note) (?<=a) (?<!\w) (?<=a|b)`);
const REPEATS = words("* + ? {2} {1,2} {,2} {1,}");
const MISTAKES = words(String.raw`( ) [ \q * ** \9 (?P=no) (?<n>a) [z-a] [\d-a] a{2,1} (?i) (?P<1>a) \x6`);
const TEMPLATES = words(String.raw`x x <\g<0>> $& \n \\ \- \0 \101 \1 \g<1> \g<n1>`);

/** A repeated group has no groups inside and cannot be empty, since JavaScript keeps those differently. */
export function regexPattern(random): string {
  let groups = 0;
  const solid: number[] = [];
  const repeat = () => random.pick(REPEATS) + random.pick(["", "", "", "?"]);
  const word = () => random.pick(CHARACTERS.slice(0, -1)) + joined(random, CHARACTERS, 1);

  function piece(depth: number): string {
    const roll = random.next();
    if (roll < 0.01) return random.pick(MISTAKES);
    if (roll < 0.15) return random.pick(ANCHORS);
    if (roll < 0.25 && solid.length > 0) {
      const number = random.pick(solid);
      return random.pick([`(?:\\${number})`, `(?P=n${number})`, `(?(${number})a|b)`, `(?(n${number})\\w)`]);
    }
    if (roll < 0.35) {
      solid.push(++groups);
      return `(?P<n${groups}>${word()}|${word()})${random.pick(["", "?", repeat()])}`;
    }
    if (roll < 0.4) return random.pick(CHARACTERS.slice(0, -1)) + random.pick(["*+", "++", "?+"]);
    if (roll < 0.8 || depth === 0) return random.pick(CHARACTERS) + (random.chance(0.4) ? repeat() : "");
    const opening = random.pick(words("( ( ( (?: (?> (?= (?! (?i: (?-i: (?s: (?m: (?x:"));
    if (opening === "(") groups++;
    return `${opening}${branches(depth - 1)})${random.pick(["", "", "", "?", "??"])}`;
  }

  const several = (most: number, make: () => string) => Array.from({ length: random.between(1, most) }, make);
  const sequence = (depth: number) => (random.chance(0.05) ? "" : several(3, () => piece(depth)).join(""));
  const branches = (depth: number) => several(random.pick([1, 2]), () => sequence(depth)).join("|");
  return (random.chance(0.8) ? "" : random.pick(words("(?i) (?m) (?s) (?x) (?a) (?ai) (?m)(?s)"))) + branches(2);
}

export const regexFlags = (random): number => random.pick([0, 0, 0, 2, 8, 16, 64, 256, 2 | 8, 2 | 256]);

export const replacement = (random): string => joined(random, TEMPLATES, 2);

const GLOB = [..."aab**??[[]]!-^/\\.é🙂\n", "[a-c]", "[!a]", "[c-a]", "[a-c-]"];
export const glob = (random): string => joined(random, GLOB, 5);
export const fileName = (random): string => joined(random, [..."aaabbc[]!-^/\\.é🙂\n"], 3);

export const commandLine = (random): string => joined(random, [..."ab  \t\n'\"\\#$é", "''", '"a b"', "x=1"], 8);
