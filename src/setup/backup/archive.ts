// The backup file: a tar of a manifest, the master's files and their checksums, in that order.
import { closeSync, constants, fstatSync, fsyncSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { withDescriptor } from "../../host/atomic-file.ts";
import { editsFile, progressFile } from "../../schedule/paths.ts";
import { storePath } from "../../store/open.ts";
import { MIGRATIONS } from "../../store/sqlite/schema.ts";
import { Failure } from "../../value/failure.ts";
import { keyPairPath } from "../../wire/link-keys.ts";
import { saltKeyPath } from "../../wire/salt-keys.ts";
import { recordPath } from "../migrate/import/keys.ts";
import { firstName, type Member, piecesOf, readTar, writeTar } from "./tar.ts";

export const BACKUP_FORMAT = 1;
const MANIFEST = "manifest.json";
const SUMS = "SHA256SUMS";

/** They have the names that they have in their folders. */
const NEEDED = [keyPairPath(""), storePath("")];
const FILES = [...NEEDED, editsFile(""), progressFile(""), saltKeyPath(""), recordPath("")];

const manifestSchema = v.object({
  format: v.literal(BACKUP_FORMAT),
  store_format: v.number(),
  saltbox: v.string(),
  taken_at: v.string(),
  host: v.string(),
  fingerprint: v.string(),
  accepted_keys: v.number(),
  jobs: v.number(),
});
export type Manifest = v.InferOutput<typeof manifestSchema>;

/** A pipe must not keep us waiting. */
export const openToRead = (path: string): number => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);

export const isBackup = (fd: number): boolean => fstatSync(fd).isFile() && firstName(fd) === MANIFEST;

export function checkFormat(what: string, format: number, newest: number): void {
  if (format > newest)
    throw new Failure(`${what} has format ${format}, from a newer saltbox; this one reads up to ${newest}.`);
}

/** Passes members on, and notes the lines that `sha256sum` would print for them. */
class Checksums {
  text = "";

  of(member: Member): Member {
    return { ...member, pieces: this.hashing(member) };
  }

  private *hashing({ name, pieces }: Member): Generator<Uint8Array> {
    const hasher = new Bun.CryptoHasher("sha256");
    for (const piece of pieces) {
      hasher.update(piece);
      yield piece;
    }
    this.text += `${hasher.digest("hex")}  ${name}\n`;
  }
}

const textMember = (name: string, text: string): Member => ({
  name,
  size: Buffer.byteLength(text),
  pieces: [Buffer.from(text)],
});

function textOf({ name, size, pieces }: Member): string {
  if (size > limits.backupManifestBytesMax) throw new Failure(`It is damaged: ${name} has ${size} bytes.`);
  return Buffer.concat(Array.from(pieces, (piece) => Buffer.from(piece))).toString();
}

/** `files` maps each member's name to the file that it is read from. The archive is on disk when this returns. */
export function writeArchive(path: string, manifest: Manifest, files: ReadonlyMap<string, string>): void {
  function* members(): Generator<Member> {
    const sums = new Checksums();
    yield sums.of(textMember(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`));
    for (const [name, source] of files) {
      const fd = openToRead(source);
      try {
        const { size } = fstatSync(fd);
        yield sums.of({ name, size, pieces: piecesOf(fd, 0, size) });
      } finally {
        closeSync(fd);
      }
    }
    yield textMember(SUMS, sums.text);
  }
  withDescriptor(openSync(path, "wx", 0o600), (fd) => {
    writeTar(fd, members());
    fsyncSync(fd);
  });
}

/** Checks all of it. With a folder, it also unpacks the files there. */
export function readArchive(fd: number, folder?: string): Manifest {
  if (!isBackup(fd))
    throw new Failure("It is not a saltbox backup, or its start is damaged. If it is compressed, undo that first.");
  const sums = new Checksums();
  const unseen = new Set(FILES);
  let manifest: Manifest | undefined;
  let stated: string | undefined;
  for (const member of readTar(fd)) {
    if (!manifest) manifest = parseManifest(textOf(sums.of(member)));
    else if (member.name === SUMS) stated = textOf(member);
    else if (!unseen.delete(member.name))
      throw new Failure(`It holds ${JSON.stringify(member.name)}, which no backup does.`);
    else if (folder === undefined) for (const _ of sums.of(member).pieces);
    else unpack(sums.of(member), folder);
  }
  const missing = stated === undefined ? SUMS : NEEDED.find((name) => unseen.has(name));
  if (!manifest || missing) throw new Failure(`It is damaged: ${missing} is missing.`);
  if (stated === sums.text) return manifest;
  const wrong = sums.text.split("\n").find((line) => !stated?.includes(line));
  throw new Failure(`It is damaged: ${wrong?.split("  ")[1] ?? "its content"} does not match ${SUMS}.`);
}

function parseManifest(text: string): Manifest {
  let content: unknown;
  try {
    content = JSON.parse(text);
  } catch {}
  // A newer backup may differ in all else.
  if (v.is(v.object({ format: v.number() }), content)) checkFormat("It", content.format, BACKUP_FORMAT);
  if (!v.is(manifestSchema, content)) throw new Failure(`It is damaged: ${MANIFEST} cannot be read.`);
  checkFormat("Its store", content.store_format, MIGRATIONS.length);
  return content;
}

function unpack({ name, pieces }: Member, folder: string): void {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  withDescriptor(openSync(path, "wx", 0o600), (fd) => {
    for (const piece of pieces) writeFileSync(fd, piece);
    fsyncSync(fd);
  });
}
