// `saltbox key`: lists minion keys, and accepts, rejects and deletes them.
import { existsSync, readSync } from "node:fs";
import { isatty } from "node:tty";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import { changeKeys, listKeys } from "../../master/enrolment/key-desk.ts";
import type { KeyAction } from "../../master/enrolment/keys.ts";
import { idsByState, keyKind, keyMatcher, keysByState, statesNamed } from "../../runners/wheel/key-views.ts";
import { isSaltKey, KEY_STATES, type KeyRecord, type KeyState } from "../../store/records.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { fingerprint, readKeyPair } from "../../wire/link-keys.ts";
import { defineCommand, type FlagValues, flag, flagGroup, UsageFailure } from "../flags.ts";
import { createPrinter, type Printer } from "../output/index.ts";
import { loadConfig } from "../settings.ts";
import { configFlags, loggingFlags, outputFlags } from "../shared-flags.ts";
import { printNotice, STDOUT, writeNotice } from "../stdio.ts";

const STDIN = 0;
const glob = (doc: string) => arg.string(doc).optional();
const OWN_KEYS = "Each side makes its own key when it first starts.";
const NO_LOGIN = "To log in, use a wheel function, as in: saltbox runner --url=URL -a pam wheel.key.list_all.";

const actionFlags = flagGroup("Actions (one at a time; a GLOB may be several, with commas between)", {
  list: flag.value(
    "-l, --list=STATE",
    glob("List the keys in one state: accepted, unaccepted (pre), rejected, denied or all."),
  ),
  listAll: flag.switch("-L, --list-all", "List all keys. This is the default."),
  accept: flag.value("-a, --accept=GLOB", glob("Accept the unaccepted keys that match.")),
  acceptAll: flag.switch("-A, --accept-all", "Accept all unaccepted keys."),
  reject: flag.value("-r, --reject=GLOB", glob("Reject the unaccepted keys that match.")),
  rejectAll: flag.switch("-R, --reject-all", "Reject all unaccepted keys."),
  delete: flag.value("-d, --delete=GLOB", glob("Delete the keys that match. Their links close at once.")),
  deleteAll: flag.switch("-D, --delete-all", "Delete all keys."),
  print: flag.value("-p, --print=GLOB", glob("Print the public keys that match.")),
  printAll: flag.switch("-P, --print-all", "Print all public keys."),
  finger: flag.value(
    "-f, --finger=GLOB",
    glob(
      "Print the fingerprints of the keys that match. The master's is master.pub; for Salt minions, salt-master.pub.",
    ),
  ),
  fingerAll: flag.switch("-F, --finger-all", "Print all fingerprints, the master's first."),
});

const { logLevel: _, ...otherLoggingFlags } = loggingFlags;

const keyFlags = {
  ...actionFlags,
  showKind: flag.switch("--show-kind", "In a list, say whose each key is: a salt or a saltbox minion's."),
  yes: flag.switch("-y, --yes", "Ask no questions."),
  quiet: flag.switch("-q, --quiet", "Print nothing but errors and questions.").sets("output", "quiet"),
  includeAccepted: flag.switch("--include-accepted", "Let --reject match accepted keys too."),
  includeRejected: flag.switch("--include-rejected", "Let --accept match rejected keys too."),
  includeDenied: flag.switch("--include-denied", "Let --accept and --reject match denied keys too."),
  includeAll: flag.switch("--include-all", "Both --include-accepted and --include-rejected."),
  rotateAesKey: flag.unsupported(
    "--rotate-aes-key=BOOL",
    "Only Salt minions share a key, and withdrawing one of theirs always renews it.",
  ),
  preserveMinions: flag.unsupported("--preserve-minions=BOOL", "A deleted key always takes its data with it."),
  genKeys: flag.unsupported("--gen-keys=NAME", OWN_KEYS),
  genSignature: flag.unsupported("--gen-signature", OWN_KEYS),
  eauth: flag.unsupported("--auth, --eauth, --external-auth=NAME", NO_LOGIN),
  makeToken: flag.unsupported("-T, --make-token", NO_LOGIN),
  username: flag.unsupported("--username=NAME", NO_LOGIN),
  password: flag.unsupported("--password=TEXT", NO_LOGIN),
  ...outputFlags,
  ...configFlags,
  ...otherLoggingFlags,
};
type Flags = FlagValues<typeof keyFlags>;

export default defineCommand({
  summary: "List minion keys, and accept, reject or delete them.",
  details:
    "It works whether or not the master is running. As in Salt, the exit status is 0 for a glob that matches no " +
    "key, and for an answer of no.",
  flags: keyFlags,
  examples: [
    ["", "List all keys."],
    ["-f web1", "Print web1's fingerprint, to compare with the one in its log."],
    ["-a 'web*' -y", "Accept the keys of all web hosts that are waiting."],
    ["-d web1", "Delete web1's key, and all that the master holds for it."],
  ],
  async run(invocation) {
    const { flags } = invocation;
    const [action, pattern] = chosenAction(flags);
    const { config } = loadConfig("master", masterKeys, invocation);
    const printer = createPrinter(config);
    const keys = await listKeys(config);
    if (action === "list") {
      // Scripts read the plain list, so only a person is shown the kinds unasked.
      const isForPerson = isatty(STDOUT) && config.output === undefined;
      const showsKind = flags.showKind || (isForPerson && keys.some(({ publicKey }) => isSaltKey(publicKey)));
      const sections = idsByState(keys, statesListed(pattern), true);
      if (!showsKind) return show(printer, sections);
      const kinds = keysByState(keys, keyKind);
      return show(printer, new Map(sections.keys().map((section) => [section, kinds.get(section) ?? new Map()])));
    }
    if (flags.showKind) throw new UsageFailure("--show-kind goes with a list of keys: -L or -l.");
    const matches = keyMatcher(pattern);
    const matched = keys.filter(({ id }) => matches(id));
    if (action !== "print" && action !== "finger") return change(action, pattern, matched, flags, config, printer);

    const describe = action === "finger" ? fingerprint : (publicKey: string) => publicKey;
    const own = action === "finger" ? ownFingerprints(config, matches) : new Map();
    const local: Dict = new Map(own.size > 0 ? [["local", own]] : []);
    const sections: Dict = new Map([...local, ...keysByState(matched, describe)]);
    if (sections.size === 0 && pattern !== "*") printNotice(`The key glob '${pattern}' does not match any keys.`);
    return show(printer, sections);
  },
});

function ownFingerprints({ pki_dir, salt_minions }: MasterConfig, matches: (name: string) => boolean): Dict {
  const own: Dict = new Map();
  const pair = matches("master.pub") && readKeyPair(pki_dir);
  if (pair) own.set("master.pub", fingerprint(pair.publicKey));
  if (!salt_minions || !matches("salt-master.pub")) return own;
  const salt: typeof import("../../wire/salt-keys.ts") = require("../../wire/salt-keys.ts");
  const path = salt.saltKeyPath(pki_dir);
  return existsSync(path)
    ? own.set("salt-master.pub", fingerprint(salt.publicKeyOf(salt.readSaltMasterKey(path))))
    : own;
}

function chosenAction(flags: Flags): [KeyAction | "list" | "print" | "finger", string] {
  const chosen = (["list", "accept", "reject", "delete", "print", "finger"] as const).flatMap((action) => {
    const pattern = flags[action] ?? (flags[`${action}All`] ? "*" : undefined);
    return pattern === undefined ? [] : [[action, pattern] satisfies [string, string]];
  });
  if (chosen.length > 1)
    throw new UsageFailure(`Give one action, not ${chosen.map(([action]) => action).join(" and ")}.`);
  return chosen[0] ?? ["list", "*"];
}

function statesListed(word: string): readonly KeyState[] {
  const states = statesNamed(word);
  if (states) return states;
  throw new UsageFailure(`'${word}' is no state of a key. Choose accepted, unaccepted, rejected, denied or all.`);
}

function show(printer: Printer, sections: Dict): number {
  printer.print(sections, { outputter: "key" });
  return 0;
}

function statesOpenTo(
  action: KeyAction,
  { includeAll, includeAccepted, includeRejected, includeDenied }: Flags,
): KeyState[] {
  const isOpen: Record<KeyState, boolean> = {
    pending: true,
    accepted: action === "reject" && (includeAll || includeAccepted),
    rejected: action === "accept" && (includeAll || includeRejected),
    denied: includeDenied,
  };
  return KEY_STATES.filter((state) => action === "delete" || isOpen[state]);
}

async function change(
  action: KeyAction,
  pattern: string,
  matched: KeyRecord[],
  flags: Flags,
  config: MasterConfig,
  printer: Printer,
) {
  const states = statesOpenTo(action, flags);
  const keys = matched.filter(({ state }) => states.includes(state));
  // A chosen outputter has stdout to itself, so that what it writes can be parsed.
  const say = flags.quiet ? () => {} : config.output === undefined ? printer.printText : printNotice;
  if (keys.length === 0) {
    const kinds = action === "delete" ? "" : `${states.join(" or ").replace("pending", "unaccepted")} `;
    say(`The key glob '${pattern}' does not match any ${kinds}keys.`);
    return 0;
  }
  const done = `${action.replace(/e$/, "")}ed`;
  say(`The following keys are going to be ${done}:`);
  show(printer, idsByState(keys));
  if (!flags.yes && !confirmed(action !== "delete")) return 0;
  const changed = await changeKeys(config, action, keys);
  for (const id of changed.map((key) => key.id).sort()) say(`Key for minion ${id} ${done}.`);
  if (changed.length === keys.length) return 0;
  throw new Failure(
    `${keys.length - changed.length} key(s) were left: each changed meanwhile, or is accepted for another id.`,
  );
}

/** The end of input is no answer, and never a yes. */
function confirmed(isDefault: boolean): boolean {
  writeNotice(`Proceed? ${isDefault ? "[n/Y]" : "[N/y]"} `);
  const typed = Buffer.alloc(256);
  const length = readSync(STDIN, typed);
  if (length === 0) throw new Failure("No answer was given, so nothing was changed. Give -y to go ahead unasked.");
  const answer = typed.toString("utf8", 0, length).trim();
  return answer === "" ? isDefault : /^y/i.test(answer);
}
