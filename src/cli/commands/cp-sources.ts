// The files that `saltbox cp` sends, and their pieces.
import { closeSync, fstatSync, openSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { limits } from "../../config/limits.ts";
import { readRange } from "../../files/hash.ts";
import { entryBehind } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";

export interface Shipment {
  /** On this host. */
  readonly source: string;
  /** On the minion. If a file's `dest` is a folder there, the file goes into it. */
  readonly dest: string;
  readonly kind: "file" | "empty folder";
  readonly mode: number;
}

export class MissingSource extends Failure {}

/** Looks at every source first, so that a wrong one is found before anything is sent. */
export function listShipments(sources: readonly string[], dest: string, takesFolders: boolean): Shipment[] {
  return sources.flatMap((given) => {
    const source = resolve(given);
    const isFolder = entryBehind(source)?.kind === "directory";
    if (isFolder && !takesFolders) throw new Failure(`${source} is a folder. Add --chunked to copy folders.`);
    const goesInside = isFolder || sources.length > 1 || dest.endsWith("/");
    return shipmentsBelow(source, goesInside ? join(dest, basename(source)) : dest);
  });
}

/** Links are followed. A loop of them ends where the system stops following, as a missing source. */
function shipmentsBelow(source: string, dest: string): Shipment[] {
  const entry = entryBehind(source);
  if (!entry) throw new MissingSource(`${source} does not exist, or is a link that leads nowhere.`);
  if (entry.kind === "file") return [{ source, dest, kind: "file", mode: entry.mode }];
  if (entry.kind !== "directory") throw new Failure(`${source} is a ${entry.kind}, which cannot be copied.`);
  const names = readdirSync(source).sort();
  if (names.length === 0) return [{ source, dest, kind: "empty folder", mode: entry.mode }];
  return names.flatMap((name) => shipmentsBelow(join(source, name), join(dest, name)));
}

export interface Piece {
  readonly offset: number;
  readonly bytes: Uint8Array;
  /** With the last piece, the hash of the whole file. */
  readonly hash: string | undefined;
}

/** There is always at least one. */
export function* piecesOf(path: string): Generator<Piece> {
  const fd = openSync(path, "r");
  try {
    const { size, mtimeMs } = fstatSync(fd);
    const hasher = new Bun.CryptoHasher("sha256");
    for (let offset = 0; offset === 0 || offset < size; offset += limits.copyPieceBytes) {
      const bytes = readRange(fd, offset, Math.min(limits.copyPieceBytes, size - offset));
      if (fstatSync(fd).mtimeMs !== mtimeMs)
        throw new Failure(`${path} changed while it was being sent. Copy it again.`);
      hasher.update(bytes);
      yield { offset, bytes, hash: offset + bytes.length === size ? hasher.digest("hex") : undefined };
    }
  } finally {
    closeSync(fd);
  }
}
