// `saltbox man`: the manual page in roff, from the declarations that `--help` is made from.
import { DEFAULT_CONFIG_DIR } from "../../config/load.ts";
import { VERSION } from "../../config/version.ts";
import { listedCommands } from "../dispatch.ts";
import { type Command, defineCommand, infoFlags } from "../flags.ts";
import { FIRST_STEPS, flagGroups, PROGRAM_SUMMARY, paragraphsOf, type Row } from "../help.ts";
import { STDOUT, writeAll } from "../stdio.ts";

const STATUSES: readonly Row[] = [
  ["0", "Success."],
  ["1", "A function or state failed, a host gave no return, or the command could not do its work."],
  ["2", "No host matched the target."],
  ["64", "The command line is wrong."],
  ["70", "A daemon met an internal error, or its watchdog ended it."],
];

const SIGNALS: readonly Row[] = [
  [
    "SIGHUP",
    "A daemon reopens its log file and reloads its configuration. A bad file leaves the settings as they were.",
  ],
  ["SIGTERM, SIGINT", "A daemon stops. Jobs that have started carry on."],
];

const ENVIRONMENT: readonly Row[] = [
  ["SALT_CONFIG_DIR", "The configuration folder, unless -c names one."],
  ["NO_COLOR", "Turns colour off."],
  ["NOTIFY_SOCKET, WATCHDOG_USEC, WATCHDOG_PID", "Where and how often a daemon reports to its service manager."],
];

const FILES: readonly Row[] = ["master", "minion"].map((role) => [
  `${DEFAULT_CONFIG_DIR}/${role}, ${DEFAULT_CONFIG_DIR}/${role}.d/*.conf`,
  `The ${role}'s settings, in YAML.`,
]);

/** Left to itself, roff would print typographic forms of these, which a shell does not take. */
const GLYPHS: Readonly<Record<string, string>> = {
  "\\": "\\e",
  "-": "\\-",
  "'": "\\(aq",
  '"': "\\(dq",
  "`": "\\(ga",
  "~": "\\(ti",
  "^": "\\(ha",
};

const unicodeGlyph = (character: string) =>
  `\\[u${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}]`;

const roff = (text: string): string =>
  text
    .replace(/[-\\'"`~^]|\P{ASCII}/gu, (character) => GLYPHS[character] ?? unicodeGlyph(character))
    .replace(/\s*\n\s*/g, "\n.br\n\\&")
    .replace(/^\./, "\\&.");

const paragraph = (text: string) => `.PP\n${roff(text)}`;
const list = (rows: readonly Row[]) => rows.map(([term, text]) => `.TP\n\\fB${roff(term)}\\fR\n${roff(text)}`);
const titled = (title: string, rows: readonly Row[]) =>
  rows.length === 0 ? [] : [`.PP\n\\fI${roff(title)}:\\fR`, ".RS 2", ...list(rows), ".RE"];

function commandSection(word: string, saltName: string | undefined, command: Command): string[] {
  const name = `saltbox ${word}`;
  const examples = command.examples.map(([words, effect]): Row => [`${name} ${words}`.trim(), effect]);
  return [
    `.SS ${roff(name)}`,
    `\\fB${roff(name)}\\fR ${roff(`[FLAG...] ${command.usage ?? ""}`.trim())}`,
    ...paragraphsOf(command).map(paragraph),
    ...(saltName ? [paragraph(`Started through a link named ${saltName}, saltbox is this command.`)] : []),
    ...titled("Examples", examples),
    ...flagGroups(Object.values(command.flags)).flatMap(([heading, rows]) => titled(heading, rows)),
  ];
}

const manualPage = (): string[] => [
  `.TH SALTBOX 1 "" "saltbox ${VERSION}" "User Commands"`,
  // No hyphenation and a ragged right edge, so that flags and paths stay whole.
  ".nr HY 0\n.nh\n.ds AD l\n.ad l",
  `.SH NAME\nsaltbox \\- ${roff(PROGRAM_SUMMARY)}`,
  ".SH SYNOPSIS\n\\fBsaltbox\\fR COMMAND [FLAG...] [ARGUMENT...]",
  ".SH DESCRIPTION\nOne program is the master, the minion and every command.",
  ...titled("A first fleet", FIRST_STEPS),
  ".SH OPTIONS\nEvery command takes these.",
  ...flagGroups(Object.values(infoFlags)).flatMap(([, rows]) => list(rows)),
  ".SH COMMANDS",
  ...listedCommands().flatMap(([word, { saltName, load }]) => commandSection(word, saltName, load().default)),
  ...Object.entries({ "EXIT STATUS": STATUSES, SIGNALS, ENVIRONMENT, FILES }).flatMap(([heading, rows]) => [
    `.SH ${heading}`,
    ...list(rows),
  ]),
];

export default defineCommand({
  summary: "Print the manual page.",
  flags: {},
  examples: [["> /usr/local/share/man/man1/saltbox.1", "Put it where 'man saltbox' finds it."]],
  run() {
    writeAll(STDOUT, `${manualPage().join("\n")}\n`);
    return 0;
  },
});
