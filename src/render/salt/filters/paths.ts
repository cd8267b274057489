// Filters that join paths, and that look at the files, programs and users of the host that renders.
import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readdirSync, realpathSync, statSync } from "node:fs";
import { posix } from "node:path";
import { hashDescriptor, readRange } from "../../../files/hash.ts";
import { algorithmNamed } from "../../../formats/digest.ts";
import { findAccount, ownIds } from "../../../host/accounts.ts";
import { findProgram } from "../../../host/program-path.ts";
import { unlessRefused } from "../../../host/system-file.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { checkItemCount, checkTime, define } from "../../jinja/index.ts";

const normalize = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

/** Unlike Python's join, a later part that starts with a slash is added like any other. */
export const path_join = define("*parts: str, use_posixpath: bool = False", (parts) =>
  normalize(parts.map((part) => normalize(str(part))).join("/")),
);

export const which = define("exe: str = None", (name) => (name ? (findProgram(name) ?? null) : null));

export const get_uid = define("user: str = None", (user) =>
  user === null ? ownIds().uid : (findAccount(user)?.uid ?? null),
);

const statOf = (path: string) => unlessRefused(() => statSync(path));

export const is_empty = define("filename: str", (path) => statOf(path)?.size === 0);

/** Undefined unless `path` is a regular file that can be read. */
const withFile = <T>(path: string, use: (fd: number) => T): T | undefined =>
  unlessRefused(() => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return fstatSync(fd).isFile() ? use(fd) : undefined;
    } finally {
      closeSync(fd);
    }
  });

export const file_hashsum = define("path: str, form: str = 'sha256'", (path, form) => {
  const hash = withFile(path, (fd) => hashDescriptor(fd, algorithmNamed(form)));
  if (hash === undefined) throw new Failure(`${path} is not a file that can be read.`);
  return hash;
});

const SAMPLE_BYTES = 2048;
/** Text in an unknown encoding is still mostly ASCII. */
const ODD_SHARE_MAX = 0.3;

function looksLikeText(sample: Uint8Array): boolean {
  if (sample.includes(0)) return false;
  // The sample may end inside a character.
  if (
    isUtf8(
      sample.subarray(
        0,
        sample.findLastIndex((byte) => byte < 0x80 || byte >= 0xc0),
      ),
    )
  )
    return true;
  return (
    sample.filter((byte) => byte > 0x7e || (byte < 0x20 && (byte < 8 || byte > 13))).length <=
    sample.length * ODD_SHARE_MAX
  );
}

const isText = (path: string): boolean | undefined =>
  withFile(path, (fd) => looksLikeText(readRange(fd, 0, SAMPLE_BYTES)));

export const is_text_file = define("fp_: str", (path) => isText(path) === true);
export const is_bin_file = define("path: str", (path) => isText(path) === false);

/** The folder and all that is under it, sorted. Links to folders are followed, each once. */
export const list_files = define("directory: str", (folder) => {
  const paths = [folder];
  const visited = new Set<string>();
  for (const path of paths) {
    checkTime();
    if (!statOf(path)?.isDirectory() || visited.size === visited.add(realpathSync(path)).size) continue;
    for (const name of unlessRefused(() => readdirSync(path)) ?? []) {
      checkItemCount(paths.push(`${path.replace(/\/$/, "")}/${name}`));
    }
  }
  return paths.sort();
});
