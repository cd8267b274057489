// The keys that servers are known by: the lines of known_hosts, and changes to them.

import type { Step } from "../../declare/steps.ts";
import { hmac } from "../../formats/digest.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import { bareLines } from "../../formats/lines.ts";
import { query } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { existingUser } from "../user/describe.ts";
import {
  fingerprint_hash_type,
  fingerprintOf,
  hasKeyAlphabet,
  isKey,
  type KeyFile,
  keyType,
  readKeyFile,
  saveStep,
} from "./keys.ts";

const USUAL_PORT = 22;
const HASH_SALT_BYTES = 20;

export const hostname = arg.custom("The server's name or address.", "one word with no leading dash", (value) =>
  typeof value === "string" && /^[^\s\0#@|-][^\s\0]*$/.test(value) ? value : undefined,
);

/** In the order of `ssh.set_known_host`. */
export const knownHostArgs = {
  user: arg.string("Whose file it is. By default, the host's.").optional(),
  hostname,
  fingerprint: arg
    .string("Accept only the key with this fingerprint: pairs of hex digits, or `SHA256:...`.")
    .optional(),
  key: arg.string("The key in base64, with `enc`. If it is not given, the server is asked.").optional(),
  port: arg.integer("The server's port.", 1, 65535).default(USUAL_PORT),
  enc: keyType.optional(),
  config: arg.string("The file. By default, the user's .ssh/known_hosts, or /etc/ssh/ssh_known_hosts.").optional(),
  hash_known_hosts: arg.boolean("Store a hash of the name in place of the name.").default(true),
  timeout: arg.integer("The seconds to wait for the server.", 1).default(5),
  fingerprint_hash_type,
};

type Request = ArgValues<typeof knownHostArgs>;
type Server = Pick<Request, "hostname" | "port">;

export interface HostKey {
  /** As the file has it: a list of patterns, or a hash. */
  readonly hostname: string;
  readonly enc: string;
  readonly key: string;
}

export const readKnownHosts = ({ user, config }: Pick<Request, "user" | "config">): KeyFile =>
  user
    ? readKeyFile(config || ".ssh/known_hosts", existingUser({ name: user }))
    : readKeyFile(config || "/etc/ssh/ssh_known_hosts", undefined);

/** Undefined for comments, and for the lines that revoke a key or name an authority: those are never touched. */
function parseLine(line: string): HostKey | undefined {
  const [names = "", enc = "", key = ""] = line.trim().split(/\s+/);
  return !/^[#@]/.test(names) && hasKeyAlphabet(key) ? { hostname: names, enc, key } : undefined;
}

const formatLine = (entry: HostKey): string => `${entry.hostname} ${entry.enc} ${entry.key}`;

const namesOf = (server: Server): string[] =>
  server.hostname
    .toLowerCase()
    .split(",")
    .map((name) => (server.port === USUAL_PORT ? name : `[${name}]:${server.port}`));

const hashName = (name: string, salt = crypto.getRandomValues(new Uint8Array(HASH_SALT_BYTES)).toBase64()): string =>
  `|1|${salt}|${hmac(name, Buffer.from(salt, "base64"), "base64", "sha1")}`;

const canBeHashed = (names: string): boolean => !/[*?!|]/.test(names);

function covers(names: string, name: string): boolean {
  if (names.startsWith("|1|")) return hashName(name, names.split("|")[2]) === names;
  // To ssh, a bracket is no wildcard.
  const fits = (pattern: string) => fnmatch(name, pattern.replace(/^!/, "").replaceAll("[", "[[]"));
  const fitting = names.toLowerCase().split(",").filter(fits);
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}

function entryFor(server: Server, line: string): HostKey | undefined {
  const entry = parseLine(line);
  return entry && namesOf(server).some((name) => covers(entry.hostname, name)) ? entry : undefined;
}

export const entriesFor = (server: Server, file: KeyFile): HostKey[] =>
  file.lines.flatMap((line) => entryFor(server, line) ?? []);

export const withoutServer = (server: Server, file: KeyFile, enc?: string): string[] =>
  file.lines.filter((line) => {
    const entry = entryFor(server, line);
    return !entry || (enc !== undefined && entry.enc !== enc);
  });

/** A hash stands for one name, so a list of names becomes several entries. */
const hashed = (entry: HostKey): HostKey[] =>
  canBeHashed(entry.hostname)
    ? entry.hostname.split(",").map((name) => ({ ...entry, hostname: hashName(name.toLowerCase()) }))
    : [entry];

export const withHashedNames = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => {
    const entry = parseLine(line);
    if (!entry) return [line];
    return hashed(entry).map((one) => one.hostname + line.trimStart().slice(entry.hostname.length));
  });

/** Null for none, as in Salt. */
export const described = (entries: readonly HostKey[], hash: string): Value =>
  entries.length === 0 ? null : entries.map((entry) => dict({ ...entry, fingerprint: fingerprintOf(entry.key, hash) }));

/** Asks the server for its keys. Nothing vouches for the answer. */
export function scan(request: Server & Pick<Request, "enc" | "timeout" | "hash_known_hosts">): HostKey[] {
  const { port, timeout, enc } = request;
  const argv = ["ssh-keyscan", "-p", String(port), "-T", String(timeout), "--", request.hostname];
  return bareLines(query(argv).stdout)
    .flatMap((line) => parseLine(line) ?? [])
    .filter((entry) => enc === undefined || entry.enc === enc)
    .sort((a, b) => a.enc.localeCompare(b.enc))
    .flatMap((entry) => (request.hash_known_hosts ? hashed(entry) : [entry]));
}

export function isPinned(
  { key }: Pick<HostKey, "key">,
  pin: Pick<Request, "key" | "fingerprint" | "fingerprint_hash_type">,
): boolean {
  if (pin.key || !pin.fingerprint) return key === pin.key;
  if (!pin.fingerprint.startsWith("SHA256:")) {
    return fingerprintOf(key, pin.fingerprint_hash_type) === pin.fingerprint.toLowerCase();
  }
  const digest = Bun.CryptoHasher.hash("sha256", Buffer.from(key, "base64"));
  return pin.fingerprint === `SHA256:${digest.toBase64({ omitPadding: true })}`;
}

/** Salt stores a given key without looking at it, and example pillars hold placeholders, so these only warn. */
export function doubtsAbout({ key, ...request }: Omit<Request, "hostname">): string[] {
  if (!key) return [];
  if (!isKey(key)) return ["'key' is not valid base64, so ssh will ignore it. It may be cut short."];
  const agrees = !request.fingerprint || isPinned({ key }, { ...request, key: undefined });
  return agrees ? [] : ["'fingerprint' is not that of 'key'. The key is used; one of the two is enough."];
}

export type Decision = { readonly path: string } & (
  | { readonly status: "exists"; readonly keys: string[] }
  | { readonly status: "unanswered"; readonly reason: string }
  | { readonly status: "updated"; readonly step: Step; readonly changes: Dict }
);

/** Reads the file, and asks the server if it has to. It writes nothing. */
export function decide(request: Request): Decision {
  const { key, enc, fingerprint, fingerprint_hash_type: hash } = request;
  if (key && !enc) throw new Failure("'key' needs 'enc', the key's type.");
  if (key && !hasKeyAlphabet(key)) throw new Failure("'key' must be one word of base64, with no type or comment.");
  const file = readKnownHosts(request);
  const { path } = file;
  const stored = entriesFor(request, file);
  const keys = stored.filter((entry) => enc === undefined || entry.enc === enc).map((entry) => entry.key);
  const update = (entries: readonly HostKey[], reported: Value): Decision => ({
    status: "updated",
    path,
    step: saveStep(file, [...withoutServer(request, file, enc), ...entries.map(formatLine)]),
    changes: dict({ old: described(stored, hash), new: reported }),
  });

  const given = key && enc ? { hostname: namesOf(request).join(), enc, key } : undefined;
  if (stored.some((entry) => isPinned(entry, request))) return { status: "exists", path, keys };
  if (given) {
    const port = request.port === USUAL_PORT ? undefined : request.port;
    const reported = dict({ ...given, hostname: request.hostname, port });
    return update(request.hash_known_hosts ? hashed(given) : [given], [reported]);
  }

  const offered = scan(request);
  const server = `${request.hostname} port ${request.port}`;
  if (offered.length === 0) return { status: "unanswered", path, reason: `${server} offered no ${enc ?? "host"} key.` };
  // An impostor can offer the true key beside its own, so a fingerprint vouches for one key only.
  const trusted = fingerprint ? offered.filter((entry) => isPinned(entry, request)) : offered;
  if (trusted.length === 0) throw new Failure(`No key of ${server} has that ${hash} fingerprint.`);
  const isSame = new Set(trusted.map((entry) => entry.key)).symmetricDifference(new Set(keys)).size === 0;
  return isSame ? { status: "exists", path, keys } : update(trusted, described(trusted, hash));
}
