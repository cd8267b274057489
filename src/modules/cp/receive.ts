// The minion's end of `saltbox cp`.
import { appendFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { isHash } from "../../files/hash.ts";
import { MODE_BITS } from "../../host/atomic-file.ts";
import { entryAt, statOf } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure, explain, Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict, Value } from "../../value/value.ts";
import { destinationOf, hashOfFile, isFolder, writeDestination } from "./copy.ts";

const NO_FOLDER = "Destination unavailable";

const toContent = (value: Value) => (typeof value === "string" || value instanceof Uint8Array ? value : undefined);

export const recv = defineFunction({
  doc: "Write small files that come with the job, and say for each path whether it was written.",
  example: `"{motd: Welcome}" /etc`,
  args: { files: arg.dict("Content by file name."), dest: arg.string("A file, or a folder to put them in.") },
  run({ files, dest }, { job, log }) {
    const written: Dict = new Map();
    for (const [name, given] of files) {
      const content = toContent(given);
      if (content === undefined) throw new ArgumentFailure(`The content of '${str(name)}' must be text or bytes.`);
      const path = destinationOf(dest, str(name));
      try {
        if (!writeDestination(path, content, false)) {
          job.retcode = 1;
          return NO_FOLDER;
        }
        written.set(path, true);
      } catch (error) {
        log.error(explain(error));
        job.retcode = 1;
        written.set(path, false);
      }
    }
    return written;
  },
});

export const recv_dir = defineFunction({
  doc: "Make a folder for `saltbox cp`, with any that it needs above it.",
  args: { dest: arg.string("The folder.") },
  run({ dest }) {
    mkdirSync(dest, { recursive: true });
    return new Map([[dest, true]]);
  },
});

export const recv_piece = defineFunction({
  doc: "Take one piece of a file from `saltbox cp`. The file appears, whole, with the piece that brings its hash.",
  args: {
    dest: arg.string("A file, or a folder to put it in."),
    name: arg.string("Its name within a folder."),
    transfer: arg.custom("What the pieces of one file have in common.", "a UUID", (value) =>
      typeof value === "string" && /^[0-9a-f-]{36}$/.test(value) ? value : undefined,
    ),
    offset: arg.integer("Where in the file the piece starts.", 0),
    piece: arg.custom("The piece.", "bytes", (value) => (value instanceof Uint8Array ? value : undefined)),
    compressed: arg.boolean("Whether the piece is in gzip form.").default(false),
    hash: arg
      .custom("With the last piece, the whole file's.", "a SHA-256 hash", (value) =>
        isHash(value) ? value : undefined,
      )
      .optional(),
    mode: arg.integer("The file's permissions; by default, those that it had.", 0, MODE_BITS).optional(),
    makedirs: arg.boolean("Make the folders that it needs.").default(false),
  },
  run(args, { config, job }) {
    const path = destinationOf(args.dest, args.name);
    if (!args.makedirs && !isFolder(dirname(path))) {
      job.retcode = 1;
      return NO_FOLDER;
    }
    const partial = join(config.cachedir, "incoming", args.transfer);
    if (args.offset === 0) prepareInbox(dirname(partial));
    let isUnfinished = false;
    try {
      if ((entryAt(partial)?.size ?? 0) !== args.offset)
        throw new Failure(`A piece of ${path} is missing. Copy it again.`);
      const piece = args.compressed ? gunzipSync(args.piece, { maxOutputLength: limits.copyPieceBytes }) : args.piece;
      appendFileSync(partial, piece, { mode: 0o600 });
      isUnfinished = args.hash === undefined;
      if (isUnfinished) return true;
      if (hashOfFile(partial) !== args.hash) throw new Failure(`${path} arrived damaged, and was not written.`);
      return new Map([[path, writeDestination(path, { copyOf: partial }, args.makedirs, args.mode)]]);
    } finally {
      if (!isUnfinished) rmSync(partial, { force: true });
    }
  },
});

/** Also clears away what interrupted transfers left. */
function prepareInbox(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const idleMs = Date.now() - (statOf(path, false)?.mtimeMs ?? 0);
    if (idleMs > limits.fileCacheGraceMs) rmSync(path, { force: true });
  }
}
