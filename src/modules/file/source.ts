// Where content comes from: the file server, a local path or the web. Finding a source fetches nothing.

import { basename } from "node:path";
import type { Context } from "../../declare/context.ts";
import type { StateContext } from "../../declare/state.ts";
import { parseSaltUrl } from "../../files/url.ts";
import { MODE_BITS } from "../../host/atomic-file.ts";
import { entryBehind } from "../../host/entry.ts";
import { publicUrl } from "../../host/http.ts";
import { readText } from "../../host/text-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import { type Digest, digestInListing, hashFile, parseDigest, verifyDigest } from "./digest.ts";

export interface Candidate {
  readonly url: string;
  /** A hash, or the address of a checksum file. It takes the place of the one in the options. */
  readonly hash?: string | undefined;
}

export interface SourceOptions {
  readonly saltenv: string;
  readonly hash?: string | undefined;
  /** Names to look for in a checksum file, before the source's own. */
  readonly hashNames?: readonly string[];
  /** Accept a download with no hash to check. */
  readonly skipsVerifying?: boolean;
  /** Without a hash, whether an earlier download will do: always, or if the server says that its ETag still holds. */
  readonly reuse?: "always" | "etag" | undefined;
  readonly skipsTlsCheck?: boolean;
  /** Hold a served file to the hash too, which file.managed does not. */
  readonly checksServed?: boolean;
}

export interface Source {
  readonly kind: "served" | "local" | "download";
  readonly url: string;
  /** Its path within the environment, the host or the web site. */
  readonly path: string;
  readonly saltenv: string;
  /** Undefined for a download. */
  readonly mode: number | undefined;
  /** Fetches the content only if nothing else can tell. */
  digest(): Digest;
  /** A local file with the content, checked against the hash. It is for reading only. */
  fetch(): string;
}

function toCandidate(value: Value): Candidate | undefined {
  if (typeof value === "string") return { url: value };
  const [url, hash] = isDict(value) && value.size === 1 ? ([...value][0] ?? []) : [];
  return typeof url === "string" ? { url, hash: hash ? str(hash) : undefined } : undefined;
}

export const sourceList = (doc: string) =>
  arg.custom(doc, "an address, or a list of addresses or of `address: hash` pairs", (value) => {
    const candidates = value === "" || value === false ? [] : (itemsOf(value) ?? [value]).map(toCandidate);
    return candidates.every((candidate) => candidate !== undefined) ? candidates : undefined;
  });

const isWebAddress = (url: string): boolean => /^https?:\/\//i.test(url);

/** The first candidate that exists. */
export function findSource(
  context: Context,
  candidates: readonly Candidate[],
  options: SourceOptions,
): Source | undefined {
  for (const [index, { url, hash = options.hash }] of candidates.entries()) {
    const place = parseSaltUrl(url, options.saltenv);
    const stated = () => (hash && !options.skipsVerifying ? statedDigest(context, hash, url, options) : undefined);
    let source: Source | undefined;
    if (place) source = servedSource(context, url, place, options.checksServed ? stated() : undefined);
    else if (!isWebAddress(url)) source = localSource(url, options.saltenv, stated);
    else if (index === candidates.length - 1 || downloads().isOnServer(context, url, options)) {
      source = downloads().webSource(context, url, stated(), options);
    }
    if (source) return source;
  }
  return undefined;
}

/** The arguments with which a state names its source. */
interface SourceArgs {
  readonly name: string;
  readonly source: readonly Candidate[];
  readonly saltenv: string | undefined;
  readonly source_hash: string | undefined;
  readonly source_hash_name: string | undefined;
  readonly skip_verify: boolean;
  readonly use_etag: boolean;
  readonly keep_source: boolean;
  readonly verify_ssl: boolean;
}

export function requireSource(context: StateContext, args: SourceArgs, checksServed = false): Source {
  const saltenv = args.saltenv ?? context.saltenv;
  const source = findSource(context, args.source, {
    saltenv,
    hash: args.source_hash,
    hashNames: [args.source_hash_name || [], basename(args.name)].flat(),
    skipsVerifying: args.skip_verify,
    reuse: args.use_etag ? "etag" : args.keep_source ? "always" : undefined,
    skipsTlsCheck: !args.verify_ssl,
    checksServed,
  });
  if (source) return source;
  const urls = args.source.map(({ url }) => publicUrl(url)).join(", ");
  // No state can provide a file of the master's.
  const Kind = args.source.every(({ url }) => url.startsWith("salt://")) ? Failure : Missing;
  throw new Kind(`Found no source for ${args.name} in environment '${saltenv}'. Tried: ${urls}`);
}

const downloads = (): typeof import("./download.ts") => require("./download.ts");

function servedSource(
  { files }: Context,
  url: string,
  { path, saltenv }: { path: string; saltenv: string },
  expected: Digest | undefined,
): Source | undefined {
  const [entry] = files.find(saltenv, [path]);
  if (!entry) return undefined;
  return {
    kind: "served",
    url,
    path: entry.path,
    saltenv,
    mode: entry.mode & MODE_BITS,
    digest: () => expected ?? { algorithm: "sha256", hex: entry.hash },
    fetch() {
      const [copy = ""] = files.fetch(saltenv, [entry]);
      if (expected) verifyDigest(copy, url, expected);
      return copy;
    },
  };
}

function localSource(url: string, saltenv: string, stated: () => Digest | undefined): Source | undefined {
  const path = url.replace(/^file:\/\//, "");
  if (!path.startsWith("/")) {
    throw new Failure(`The source '${publicUrl(url)}' must start with /, salt://, file://, http:// or https://.`);
  }
  const entry = entryBehind(path);
  if (!entry) return undefined;
  if (entry.kind !== "file") throw new Failure(`The source ${path} is a ${entry.kind}, not a file.`);
  const expected = stated();
  return {
    kind: "local",
    url,
    path,
    saltenv,
    mode: entry.mode,
    digest: () => expected ?? { algorithm: "sha256", hex: hashFile(path, "sha256") },
    fetch() {
      if (expected) verifyDigest(path, url, expected);
      return path;
    },
  };
}

function statedDigest(context: Context, hash: string, url: string, options: SourceOptions): Digest {
  if (!hash.includes("/")) return parseDigest(hash);
  const { saltenv, skipsTlsCheck, hashNames = [] } = options;
  const shown = publicUrl(hash);
  const listing = findSource(context, [{ url: hash }], { saltenv, skipsTlsCheck, skipsVerifying: true });
  if (!listing) throw new Failure(`The checksum file ${shown} does not exist.`);
  const names = [...hashNames, basename(publicUrl(url))];
  const digest = digestInListing(readText(listing.fetch(), shown), names);
  if (digest) return digest;
  throw new Failure(`${shown} has no hash for ${names.join(" or ")}. Name its line with source_hash_name.`);
}
