// The dashboard's own files. They hold no data, so they need no login.
import type { Asset } from "../../dashboard/assets.ts";
import type { Call } from "../call.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join("; ");

let files: Map<string, Asset & { readonly tag: string }> | undefined;

function loadFiles() {
  const { dashboardAssets }: typeof import("../../dashboard/assets.ts") = require("../../dashboard/assets.ts");
  const tagged = dashboardAssets().map((asset) => ({ ...asset, tag: `"${Bun.hash(asset.body).toString(36)}"` }));
  return new Map(tagged.map((asset) => [asset.path, asset]));
}

/** Any other path is a view, which the page draws. A browser asks each time, so an upgrade shows at once. */
export function page({ request, url, params }: Call): Response {
  if (url.pathname === "/saltbox") return new Response(null, { status: 308, headers: { Location: "/saltbox/" } });
  files ??= loadFiles();
  const file = files.get(params["*"] ?? "") ?? files.get("index.html");
  if (!file) throw new Error("The dashboard has no index.html.");
  const headers = {
    "Content-Type": file.type,
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
    ETag: file.tag,
  };
  const isCached = request.headers.get("If-None-Match")?.includes(file.tag);
  return isCached ? new Response(null, { status: 304, headers }) : new Response(file.body, { headers });
}
