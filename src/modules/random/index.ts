// Random strings, numbers and choices.
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { encodeBase64, hexDigest } from "../../formats/digest.ts";
import { randomSalt, shaCrypt } from "../../formats/sha-crypt.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { Random } from "../../value/random.ts";
import { itemsOf } from "../../value/value.ts";
import { dataArg } from "../hashutil/data.ts";

const CLASSES = {
  lowercase: /[a-z]/,
  uppercase: /[A-Z]/,
  digits: /\d/,
  punctuation: /[!-/:-@[-`{-~]/,
  whitespace: /\s/,
};

function alphabet(wanted: Readonly<Record<string, unknown>>): string[] {
  const classes = Object.entries(CLASSES).filter(([name]) => wanted.printable || wanted[name]);
  const ascii = Array.from({ length: 0x7f }, (_, code) => String.fromCharCode(code));
  return ascii.filter((character) => classes.some(([, pattern]) => pattern.test(character)));
}

function randomText(characters: readonly string[], length: number): string {
  const random = new Random();
  return Array.from({ length }, () => characters[random.below(characters.length)]).join("");
}

const includes = (what: string, fallback = true) => arg.boolean(`Include ${what}.`).default(fallback);

const get_str = defineFunction({
  doc: "A random string from a secure source, fit for a password.",
  example: "32 punctuation=False",
  args: {
    length: arg.integer("How many characters.", 0, limits.templateRangeMax).default(20),
    chars: arg.string("The characters to draw from, instead of the classes below.").default(""),
    lowercase: includes("a to z"),
    uppercase: includes("A to Z"),
    digits: includes("0 to 9"),
    punctuation: includes("ASCII punctuation"),
    whitespace: includes("white space", false),
    printable: includes("all of those, whatever else is given", false),
  },
  run(args) {
    const characters = args.chars && !args.printable ? [...new Set(args.chars)] : alphabet(args);
    if (characters.length === 0) throw new ArgumentFailure("No characters are left to draw from.");
    return randomText(characters, args.length);
  },
});

const shadow_hash = defineFunction({
  doc: "A password's hash, for /etc/shadow.",
  example: "'My5alT' 'MyP@asswd'",
  args: {
    crypt_salt: arg.string("The salt; by default, a random one.").optional(),
    password: arg.string("The password; by default, a random one.").optional(),
    algorithm: arg.oneOf("The hash.", ["sha512", "sha256"]).default("sha512"),
  },
  run: ({ crypt_salt, password, algorithm }) =>
    shaCrypt(password ?? randomSalt(), crypt_salt ?? randomSalt(), algorithm),
});

const seed = arg.value("The same seed gives the same result.").default(null);
const items = arg.custom("The items.", "a list or text", (value) =>
  typeof value === "string" ? [...value] : itemsOf(value),
);

const functions = {
  get_str,
  shadow_hash,
  hash: defineFunction({
    doc: "The hash of a text, in hex.",
    example: "'some text' md5",
    args: { value: dataArg("The text."), algorithm: arg.string("The hash.").default("sha512") },
    run: ({ value, algorithm }) => hexDigest(value, algorithm),
  }),
  str_encode: defineFunction({
    doc: "Encode a text as base64.",
    args: { value: dataArg("The text."), encoder: arg.oneOf("The encoding.", ["base64"]).default("base64") },
    run: ({ value }) => encodeBase64(value),
  }),
  rand_int: defineFunction({
    doc: "A random whole number between two others, both included.",
    example: "0 59",
    args: { start: arg.integer("The least.").default(1), end: arg.integer("The greatest.").default(10), seed },
    run: (args) => args.start + new Random(args.seed).below(args.end - args.start + 1),
  }),
  seed: defineFunction({
    doc: "A number below `range` that differs between minions, and stays the same on each.",
    example: "60",
    args: {
      range: arg.integer("One more than the greatest result.", 1).default(10),
      hash: arg.value("What decides the result; by default, the minion's id.").default(null),
    },
    run: ({ range, hash }, { config }) => new Random(hash ?? config.id).below(range),
  }),
  sample: defineFunction({
    doc: "Some items of a list, in random order.",
    example: "'[a, b, c]' 2",
    args: { value: items, size: arg.integer("How many.", 0), seed },
    run: (args) => Random.forSampling(args.seed).sample(args.value, args.size),
  }),
  shuffle: defineFunction({
    doc: "The items of a list, in random order.",
    example: "'[a, b, c]'",
    args: { value: items, seed },
    run: (args) => Random.forSampling(args.seed).sample(args.value, args.value.length),
  }),
};

export default { functions } satisfies Module;
