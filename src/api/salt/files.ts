// Serves a web application's own files: `app`, `static` and `favicon`.
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Call } from "../call.ts";
import { HttpFailure } from "../route.ts";

const missing = () => new HttpFailure(404, "There is no such file.");

export async function serveFile({ request, api }: Call, path: string): Promise<Response> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) throw missing();
  const file = Bun.file(path);
  const headers = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": api.settings.app_csp,
    "Content-Type": file.type,
    ETag: `"${found.size}-${found.mtimeMs}"`,
  };
  const isKnown = request.headers.get("If-None-Match") === headers.ETag;
  return new Response(isKnown ? null : file, { status: isKnown ? 304 : 200, headers });
}

/** Nothing outside the folder, even through a link, and nothing hidden such as `.git`. */
export async function serveWithin(call: Call, folder: string): Promise<Response> {
  const name = call.params["*"] ?? "";
  if (/(?:^|\/)\.|\0/.test(name)) throw missing();
  const [root, path] = await Promise.all([realpath(folder), realpath(join(folder, name))]).catch(() => []);
  if (!root || !path?.startsWith(join(root, "/"))) throw missing();
  return serveFile(call, path);
}
