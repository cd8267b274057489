// What the `cp` functions take as a source, and where a cached copy of it belongs.
import { basename, isAbsolute, join } from "node:path";
import type { Context } from "../../declare/context.ts";
import { hashBytes } from "../../files/hash.ts";
import type { FileEntry } from "../../files/source.ts";
import { confinePath, parseSaltUrl } from "../../files/url.ts";
import { publicUrl } from "../../host/http.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";

export const saltenvArg = arg.string("The file environment; by default the minion's, or else base.").optional();
export const sourceArg = arg.string("A `salt://`, `http://` or `https://` address, or an absolute path.");
export const servedArg = arg.string("A `salt://` address.");

export const environmentOf = (given: string | undefined, { config }: Context): string =>
  given || config.saltenv || "base";

export interface Address {
  readonly kind: "served" | "local" | "web";
  /** The path below the roots, the local path or the whole URL. */
  readonly path: string;
  readonly saltenv: string;
}

export function parseAddress(args: { path: string; saltenv: string | undefined }, context: Context): Address {
  const saltenv = environmentOf(args.saltenv, context);
  const served = parseSaltUrl(args.path, saltenv);
  if (served) return { kind: "served", ...served };
  if (/^https?:\/\//i.test(args.path)) return { kind: "web", path: args.path, saltenv };
  const path = args.path.replace(/^file:\/\//, "");
  if (isAbsolute(path)) return { kind: "local", path, saltenv };
  throw new Failure(
    `'${publicUrl(args.path)}' is neither a salt://, http:// or https:// address nor an absolute path.`,
  );
}

export function parseServed(args: { path: string; saltenv: string | undefined }, context: Context): Address {
  if (args.path.startsWith("salt://")) return parseAddress(args, context);
  throw new Failure(`'${publicUrl(args.path)}' is not a salt:// address. cp.get_url takes the other kinds.`);
}

export const findServed = ({ saltenv, path }: Address, { files }: Context): FileEntry | undefined =>
  files.find(saltenv, [path])[0];

/** The name that a copy gets inside a folder. */
export function fileNameOf({ kind, path }: Address): string {
  if (kind !== "web") return basename(path);
  const name = URL.parse(path)?.pathname.split("/").at(-1) ?? "";
  return name === "" ? "index.html" : name;
}

/** A served file is cached where Salt would put it. A URL only gives its copy's name; the folder is its hash. */
export function cachePathOf(address: Address, { config }: Context): string {
  const { kind, path, saltenv } = address;
  if (kind === "local") return path;
  if (kind === "web") return join(config.cachedir, "extrn_files", hashBytes(Buffer.from(path)), fileNameOf(address));
  const [folder, name] = [confinePath(saltenv), confinePath(path)];
  if (folder === undefined || name === undefined) throw new Failure(`salt://${path} leads out of its environment.`);
  return join(config.cachedir, "files", folder, name);
}
