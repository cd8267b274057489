// Sources on the web, and the cache that saves fetching them again.
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../declare/context.ts";
import { hashBytes } from "../../files/hash.ts";
import { writeAtomically } from "../../host/atomic-file.ts";
import { type HttpRequest, httpDownload, httpRequest, isSuccess, publicUrl } from "../../host/http.ts";
import { ensurePrivateFolder } from "../../host/private-files.ts";
import { systemText } from "../../host/system-file.ts";
import { Failure } from "../../value/failure.ts";
import { type Digest, hasDigest, hashFile, verifyDigest } from "./digest.ts";
import type { Source, SourceOptions } from "./source.ts";

const requestFor = (url: string, { skipsTlsCheck }: SourceOptions): HttpRequest => ({
  url,
  verifyTls: skipsTlsCheck ? false : undefined,
});

/** In a list of sources, one that cannot be reached gives way to the next. */
export function isOnServer({ config }: Context, url: string, options: SourceOptions): boolean {
  try {
    return isSuccess(httpRequest(config, { ...requestFor(url, options), method: "HEAD" }).status);
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

export function webSource(context: Context, url: string, expected: Digest | undefined, options: SourceOptions): Source {
  if (!expected && !options.skipsVerifying && options.reuse !== "etag") {
    throw new Failure(`Nothing vouches for ${publicUrl(url)}. Give its source_hash, or set skip_verify: True.`);
  }
  let localPath: string | undefined;
  const fetch = () => {
    localPath ??= download(context, url, expected, options);
    return localPath;
  };
  return {
    kind: "download",
    url,
    path: publicUrl(url),
    saltenv: options.saltenv,
    mode: undefined,
    digest: () => expected ?? { algorithm: "sha256", hex: hashFile(fetch(), "sha256") },
    fetch,
  };
}

/** Named by hash, so that nothing in an address becomes part of a path. */
export const downloadPath = ({ config }: Context, url: string): string =>
  join(config.cachedir, "downloads", hashBytes(Buffer.from(url)));

function download(context: Context, url: string, expected: Digest | undefined, options: SourceOptions): string {
  const { config } = context;
  const path = downloadPath(context, url);
  ensurePrivateFolder(dirname(path));
  const request = requestFor(url, options);
  const etag =
    !expected && options.reuse === "etag"
      ? new Map(httpRequest(config, { ...request, method: "HEAD" }).headers).get("etag")
      : undefined;
  const isCurrent = () => {
    if (expected) return hasDigest(path, expected);
    return etag === undefined ? options.reuse === "always" : etag === systemText(`${path}.etag`);
  };
  if (existsSync(path) && isCurrent()) return path;
  rmSync(`${path}.etag`, { force: true });
  httpDownload(config, request, path);
  if (etag !== undefined) writeAtomically(`${path}.etag`, etag);
  try {
    if (expected) verifyDigest(path, publicUrl(url), expected);
  } catch (error) {
    rmSync(path);
    throw error;
  }
  return path;
}
