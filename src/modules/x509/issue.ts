// Makes a certificate with the system's openssl.
import { createPublicKey, type KeyObject } from "node:crypto";
import { tmpdir } from "node:os";
import { TemporaryFile } from "../../host/atomic-file.ts";
import { runTool } from "../../host/query.ts";
import { type Arg, type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import { certificate, privateKey, privatePem, publicKey, publicPem } from "./pem.ts";

/** In the order of a subject, with openssl's names. */
const SUBJECT_FIELDS = {
  C: "C",
  ST: "ST",
  L: "L",
  O: "O",
  OU: "OU",
  CN: "CN",
  Email: "emailAddress",
  GN: "GN",
  SN: "SN",
};
const EXTENSIONS = [
  "basicConstraints",
  "keyUsage",
  "extendedKeyUsage",
  "subjectKeyIdentifier",
  "authorityKeyIdentifier",
  "subjectAltName",
  "issuerAltName",
  "crlDistributionPoints",
  "nameConstraints",
  "nsComment",
  "nsCertType",
];

const line = (doc: string) =>
  arg
    .custom(doc, "one line of text, or a list of such", (value) => {
      const parts = itemsOf(value) ?? [value];
      const text = parts.map(str).join(", ");
      return parts.some((part) => typeof part === "object") || /\p{Cc}/u.test(text) ? undefined : text;
    })
    .optional();

const fieldArgs: Readonly<Record<string, Arg<string | undefined>>> = Object.fromEntries([
  ...Object.keys(SUBJECT_FIELDS).map((name) => [name, line("A field of the subject.")]),
  ...EXTENSIONS.map((name) => [name, line("An extension, in openssl's words.")]),
]);

const pem = (doc: string) => arg.string(`${doc}, as a path or as PEM text.`);
const NO_PEERS = "A minion cannot ask another to sign. Give signing_private_key and signing_cert.";

const signingArgs = {
  signing_private_key: pem("The key that signs"),
  signing_private_key_passphrase: arg.string("Its passphrase.").optional(),
  signing_cert: pem("The issuer's certificate, unless it is to sign itself").optional(),
  public_key: pem("The key to certify; by default, the one that signs").optional(),
  public_key_passphrase: arg.string("Its passphrase, if it is a private key.").optional(),
  private_key: pem("The same as public_key").optional(),
  private_key_passphrase: arg.string("The same as public_key_passphrase.").optional(),
  days_valid: arg.integer("How long it is valid.", 1).default(365),
  digest: arg.oneOf("The signature's hash.", ["sha256", "sha384", "sha512"]).optional(),
  algorithm: arg.oneOf("An older name for digest.", ["sha256", "sha384", "sha512"]).default("sha256"),
  ca_server: arg.unsupported(NO_PEERS, null),
  signing_policy: arg.unsupported(NO_PEERS, null),
};

export const certificateArgs = { ...signingArgs, ...fieldArgs };
export type CertificateArgs = ArgValues<typeof signingArgs> & Readonly<Record<string, unknown>>;

function subjectOf(args: CertificateArgs): string {
  const given = Object.entries(SUBJECT_FIELDS).filter(([name]) => args[name] !== undefined);
  if (given.length === 0) throw new Failure("A certificate needs a subject. Give it at least a CN.");
  return given.map(([name, field]) => `/${field}=${String(args[name]).replace(/[\\/+]/g, "\\$&")}`).join("");
}

/** Salt takes `critical CA:true` and `IP Address:`, which openssl does not. */
const extensionLine = (name: string, text: string): string =>
  `${name}=${text
    .replace(/^critical[ ,]+/, "critical,")
    .replaceAll("IP Address:", "IP:")
    .replace(/[\\$#"']/g, "\\$&")}\n`;

function certifiedKey(args: CertificateArgs, signer: KeyObject): KeyObject {
  const given = args.public_key ?? args.private_key;
  return given === undefined
    ? createPublicKey(signer)
    : publicKey("public_key", given, args.public_key_passphrase ?? args.private_key_passphrase);
}

/** `serial` is in hex. The signing key reaches openssl only through its standard input. */
export function issueCertificate(args: CertificateArgs, serial = crypto.randomUUID().replaceAll("-", "")): string {
  const signer = privateKey("signing_private_key", args.signing_private_key, args.signing_private_key_passphrase);
  const issuer = args.signing_cert === undefined ? undefined : certificate("signing_cert", args.signing_cert);
  if (issuer && !issuer.checkPrivateKey(signer))
    throw new Failure("signing_private_key is not the key of signing_cert.");
  const stdin = privatePem(signer);
  const scratch = (content: string) => new TemporaryFile(tmpdir(), "", content, {});
  const extensions = EXTENSIONS.flatMap((name) =>
    args[name] === undefined ? [] : extensionLine(name, String(args[name])),
  );
  using request = scratch(
    runTool(["openssl", "req", "-new", "-utf8", "-key", "/dev/stdin", "-subj", subjectOf(args)], { stdin }).stdout,
  );
  using subjectKey = scratch(publicPem(certifiedKey(args, signer)));
  using extensionFile = scratch(extensions.join(""));
  using issuerFile = scratch(issuer?.toString() ?? "");
  const signing = issuer ? ["-CA", issuerFile.path, "-CAkey", "/dev/stdin"] : ["-signkey", "/dev/stdin"];
  const hash = signer.asymmetricKeyType === "ed25519" ? [] : [`-${args.digest ?? args.algorithm}`];
  const contents = [
    "-force_pubkey",
    subjectKey.path,
    "-extfile",
    extensionFile.path,
    "-days",
    String(args.days_valid),
    "-set_serial",
    `0x${serial}`,
  ];
  return `${runTool(["openssl", "x509", "-req", "-in", request.path, ...signing, ...hash, ...contents], { stdin }).stdout}\n`;
}

/** All that a certificate says, but for its dates and its signature. */
export const contentsOf = (pem: string): string =>
  runTool(["openssl", "x509", "-noout", "-text", "-certopt", "no_validity,no_sigdump"], { stdin: pem }).stdout;
