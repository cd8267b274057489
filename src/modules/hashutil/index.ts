// Hashes, signatures and base64.
import { closeSync, openSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { hashDescriptor } from "../../files/hash.ts";
import {
  algorithmNamed,
  type Data,
  decodeBase64,
  encodeBase64,
  hexDigest,
  hmac,
  isSameSignature,
  textIfValid,
} from "../../formats/digest.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dataArg } from "./data.ts";

const instr = dataArg("The text.");
const checksum = arg.string("The hash, such as md5, sha256 or sha512.").default("md5");
const signed = { string: dataArg("The message."), shared_secret: dataArg("The key.") };
const challenge_hmac = arg.string("The signature to check.");

const conversion = (doc: string, convert: (data: Data) => Data) =>
  defineFunction({ doc, args: { instr }, run: (args) => convert(args.instr) });

const digestBy = (algorithm: string) =>
  conversion(`The ${algorithm} hash of a text, in hex.`, (data) => hexDigest(data, algorithm));

const inLines = (data: Data): string => encodeBase64(data).replace(/.{1,76}/g, "$&\n");
const decode = conversion("Decode base64, as text if it is UTF-8.", (data) => textIfValid(decodeBase64(data)));

function regularFile(path: string, bytesMax = Number.POSITIVE_INFINITY): string {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile()) throw new Failure(`There is no regular file ${path}.`);
  if (stat.size > bytesMax) throw new Failure(`${path} has ${stat.size} bytes; the limit is ${bytesMax}.`);
  return path;
}

const functions = {
  md5_digest: digestBy("md5"),
  sha256_digest: digestBy("sha256"),
  sha512_digest: digestBy("sha512"),
  digest: defineFunction({
    doc: "The hash of a text, in hex.",
    example: "'some text' sha256",
    args: { instr, checksum },
    run: (args) => hexDigest(args.instr, args.checksum),
  }),
  digest_file: defineFunction({
    doc: "The hash of a file, in hex.",
    example: "/etc/hosts sha256",
    args: { infile: arg.string("The file."), checksum },
    run(args) {
      const fd = openSync(regularFile(args.infile), "r");
      try {
        return hashDescriptor(fd, algorithmNamed(args.checksum));
      } finally {
        closeSync(fd);
      }
    },
  }),
  base64_b64encode: conversion("Encode as base64, on one line.", encodeBase64),
  base64_encodestring: conversion("Encode as base64, in lines of 76 characters.", inLines),
  base64_b64decode: decode,
  base64_decodestring: decode,
  base64_encodefile: defineFunction({
    doc: "Encode a file as base64, in lines of 76 characters.",
    args: { fname: arg.string("The file.") },
    run: ({ fname }) => inLines(readFileSync(regularFile(fname, limits.sourceBytesMax))),
  }),
  base64_decodefile: defineFunction({
    doc: "Decode base64 into a file.",
    args: { instr, outfile: arg.string("The file to write.") },
    run(args) {
      writeFileSync(args.outfile, decodeBase64(args.instr));
      return true;
    },
  }),
  hmac_compute: defineFunction({
    doc: "The HMAC-SHA256 of a message, in hex.",
    args: signed,
    run: (args) => hmac(args.string, args.shared_secret, "hex"),
  }),
  hmac_signature: defineFunction({
    doc: "Whether a signature is the HMAC-SHA256 of a message, in base64.",
    args: { ...signed, challenge_hmac },
    run: (args) => isSameSignature(hmac(args.string, args.shared_secret, "base64"), args.challenge_hmac),
  }),
  github_signature: defineFunction({
    doc: "Whether a webhook's signature, written as HASH=HEX, fits a message.",
    args: { ...signed, challenge_hmac },
    run(args) {
      const [algorithm = "", signature = ""] = args.challenge_hmac.split("=");
      return isSameSignature(hmac(args.string, args.shared_secret, "hex", algorithm), signature);
    },
  }),
};

export default { functions } satisfies Module;
