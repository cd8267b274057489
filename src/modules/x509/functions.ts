// The x509 functions.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { certificate, pemBlocks, privateKey, publicKey, publicPem } from "./pem.ts";

const given = (what: string) => arg.string(`${what}, as a path or as PEM text.`);
const passphrase = arg.string("Its passphrase.").optional();

const timeText = (time: string): string => new Date(time).toISOString().slice(0, 19).replace("T", " ");
const fieldsOf = (name: string) =>
  new Map(Array.from(name.matchAll(/^(\w+)=(.*)$/gm), ([, key = "", value = ""]) => [key, value]));

export const get_pem_entry = defineFunction({
  doc: "Return the first PEM block of a text or a file, with its lines folded.",
  args: { text: given("The block") },
  run: ({ text }) => pemBlocks(text)[0] ?? null,
});

export const get_public_key = defineFunction({
  doc: "Return the public key of a private key or a certificate.",
  example: "/etc/pki/www.key",
  args: { key: given("The key or certificate"), passphrase },
  run: ({ key, passphrase }) => publicPem(publicKey("key", key, passphrase)),
});

export const read_certificate = defineFunction({
  doc: "Return a certificate's subject, issuer, dates, serial number and fingerprint.",
  example: "/etc/pki/www.crt",
  args: { certificate: given("The certificate") },
  run(args) {
    const { subject, issuer, validFrom, validTo, serialNumber, fingerprint256 } = certificate(
      "certificate",
      args.certificate,
    );
    return dict({
      Subject: fieldsOf(subject),
      Issuer: fieldsOf(issuer),
      "Not Before": timeText(validFrom),
      "Not After": timeText(validTo),
      "Serial Number": serialNumber.replace(/..(?!$)/g, "$&:"),
      "SHA-256 Finger Print": fingerprint256,
    });
  },
});

export const expires = defineFunction({
  doc: "Say whether a certificate expires within so many days.",
  example: "/etc/pki/www.crt days=30",
  args: { certificate: given("The certificate"), days: arg.integer("The days.", 0).default(0) },
  run: (args) =>
    Date.parse(certificate("certificate", args.certificate).validTo) <= Date.now() + args.days * 86_400_000,
});

export const verify_private_key = defineFunction({
  doc: "Say whether a private key belongs to a public key or a certificate.",
  args: { private_key: given("The private key"), public_key: given("The public key or certificate"), passphrase },
  run({ private_key, public_key, passphrase }) {
    privateKey("private_key", private_key, passphrase);
    return publicKey("private_key", private_key, passphrase).equals(publicKey("public_key", public_key, undefined));
  },
});
