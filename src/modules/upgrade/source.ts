// Finds the program for this host: one file, or a release's folder.
import type { Context } from "../../declare/context.ts";
import { entryBehind } from "../../host/entry.ts";
import { publicUrl } from "../../host/http.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { findSource, type Source } from "../file/source.ts";

export const sourceArgs = {
  source: arg.string(
    "The program, or a folder that holds `saltbox-linux-x64`, `saltbox-linux-arm64` and `SHA256SUMS`. A folder on the web must end in `/`.",
  ),
  source_hash: arg
    .string("Its hash, or the address of a checksum file. By default, a folder's `SHA256SUMS`.")
    .optional(),
  saltenv: arg.string("The file server's environment.").optional(),
};

export function findProgram(context: Context, source: string, hash: string | undefined, saltenv: string): Source {
  const find = (url: string, stated: string | undefined) =>
    findSource(context, [{ url }], { saltenv, hash: stated, checksServed: true });
  const [, path = "", query = ""] = /^([^?]*)(.*)$/s.exec(source) ?? [];
  const within = (name: string) => `${path.endsWith("/") ? path : `${path}/`}${name}${query}`;
  const name = `saltbox-linux-${process.arch}`;
  const holdsProgram = source.startsWith("salt://")
    ? findSource(context, [{ url: within(name) }], { saltenv }) !== undefined
    : entryBehind(path.replace(/^file:\/\//, ""))?.kind === "directory";
  const isFolder = holdsProgram || path.endsWith("/");
  const found = isFolder ? find(within(name), hash ?? within("SHA256SUMS")) : find(source, hash);
  if (found) return found;
  const where = source.startsWith("salt://") ? ` in environment '${saltenv}'` : "";
  throw new Failure(`${publicUrl(source)} is neither a file nor a folder that holds ${name}${where}.`);
}
