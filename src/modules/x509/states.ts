// States for keys and certificates. Each works out what its file should hold, and leaves the rest to file.managed.
import { createPublicKey, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { defineState, type Outcome, type Plan, type StateContext } from "../../declare/state.ts";
import { readText } from "../../host/text-file.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { managed } from "../file/managed.ts";
import { certificateArgs, contentsOf, issueCertificate } from "./issue.ts";
import {
  ALGORITHMS,
  certificate,
  defaultSize,
  fitsKey,
  generateKey,
  pemBlocks,
  privateKey,
  privatePem,
  readable,
  toPrivateKey,
} from "./pem.ts";

const DAY_MS = 86_400_000;

const passedOn = arg.value("As for file.managed.").optional();
const fileArgs = {
  user: passedOn,
  group: passedOn,
  mode: passedOn,
  makedirs: passedOn,
  dir_mode: passedOn,
  backup: passedOn,
};
const name = arg.absolutePath("The file.");

/** With no `contents`, only the file's owner and mode are kept. */
function fileHolding(
  args: ArgValues<typeof fileArgs> & { name: string },
  contents: string | undefined,
  context: StateContext,
): Plan {
  const { name, user, group, mode, makedirs, dir_mode, backup } = args;
  const keywords = dict({ name, user, group, mode, makedirs, dir_mode, backup: backup === true ? "minion" : backup });
  return managed.prepare(
    contents === undefined ? keywords : keywords.set("contents", contents).set("show_changes", false),
    context,
  );
}

/** The same plan, reporting `changes` in place of the file's. */
function reporting(plan: Plan, changes: Dict | undefined): Plan {
  if (plan.kind !== "change" || !changes) return plan;
  const reworded = (outcome: Outcome): Outcome => ({ ...outcome, changes });
  return { ...plan, predicted: reworded(plan.predicted), applied: (results) => reworded(plan.applied(results)) };
}

export const pem_managed = defineState({
  doc: "Keep a file that holds PEM text.",
  args: { name, text: arg.string("The text. Its lines may have been run together."), ...fileArgs },
  observe(args, context) {
    const blocks = pemBlocks(args.text);
    if (blocks.length === 0) throw new Failure("'text' holds no whole PEM block.");
    return fileHolding(args, blocks.join(""), context);
  },
  plan: (_, plan) => plan,
});

export const private_key_managed = defineState({
  doc: "Keep a private key, making one if there is none or it is of another kind or size.",
  args: {
    name,
    algo: arg.oneOf("Its kind.", ALGORITHMS).default("rsa"),
    keysize: arg.integer("Its bits; by default, 2048 for rsa and 256 for ec.", 256, 16384).optional(),
    bits: arg.integer("An older name for keysize.", 256, 16384).optional(),
    passphrase: arg.string("What it is encrypted with.").optional(),
    new: arg.boolean("Make a new one on every run.").default(false),
    overwrite: arg.boolean("Replace a file that cannot be read as a key with this passphrase.").default(false),
    verbose: arg.boolean("Either value does the same, since nothing is printed while a key is made.").default(true),
    ...fileArgs,
    mode: passedOn.default("0600"),
  },
  refusesStrays: true,
  observe(args, context) {
    const { name, algo, passphrase, keysize = args.bits ?? defaultSize(algo) } = args;
    const exists = existsSync(name);
    const key = exists ? readable(() => toPrivateKey(name, passphrase)) : undefined;
    if (exists && !key && !args.overwrite) {
      throw new Failure(`${name} is not a key, or has another passphrase. Set overwrite: True to replace it.`);
    }
    const isKept = key !== undefined && !args.new && fitsKey(key, algo, keysize);
    const lacksPassphrase = isKept && Boolean(passphrase) && !readText(name).includes("ENCRYPTED");
    const contents =
      isKept && !lacksPassphrase ? undefined : privatePem(isKept ? key : generateKey(algo, keysize), passphrase);
    const changes = isKept ? dict({ passphrase: true }) : dict({ [exists ? "replaced" : "created"]: name });
    return reporting(fileHolding(args, contents, context), contents === undefined ? undefined : changes);
  },
  plan: (_, plan) => plan,
});

export const certificate_managed = defineState({
  doc: "Keep a certificate that is signed on this host, renewing it when it is about to expire or says anything else.",
  args: {
    name,
    days_remaining: arg
      .integer("Renew it when fewer days than this are left; by default, a quarter of days_valid, up to 90.", 0)
      .optional(),
    append_certs: arg.strings("Certificates to put after it, as paths or as PEM text.").default([]),
    ...certificateArgs,
    ...fileArgs,
  },
  refusesStrays: true,
  observe(args, context) {
    const { name, days_remaining = Math.min(90, args.days_valid / 4) } = args;
    const exists = existsSync(name);
    const [own, ...appended] = exists ? pemBlocks(name) : [];
    const current = own === undefined ? undefined : readable(() => new X509Certificate(own));
    const signer = privateKey("signing_private_key", args.signing_private_key, args.signing_private_key_passphrase);
    const isExpiring = current !== undefined && Date.parse(current.validTo) - Date.now() < days_remaining * DAY_MS;
    // One made now, under the same serial number, would differ only in its dates.
    const isKept =
      own !== undefined &&
      current?.verify(createPublicKey(signer)) === true &&
      !isExpiring &&
      contentsOf(own) === contentsOf(issueCertificate(args, current.serialNumber));
    const chain = args.append_certs.flatMap((each) => pemBlocks(certificate("append_certs", each).toString())).join("");
    if (isKept && chain === appended.join("")) return fileHolding(args, undefined, context);
    const changes = isKept
      ? dict({ additional_certs: true })
      : dict({ [exists ? "replaced" : "created"]: name, expiration: isExpiring || undefined });
    return reporting(fileHolding(args, (isKept ? own : issueCertificate(args)) + chain, context), changes);
  },
  plan: (_, plan) => plan,
});
