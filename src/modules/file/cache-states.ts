// The states that keep a source in the minion's cache, where `cp.is_cached` finds it, or out of it.
import { change, defineState, type StateContext, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { entryAt, missingParents } from "../../host/entry.ts";
import { publicUrl } from "../../host/http.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { hashFile } from "./digest.ts";
import { managedArgs } from "./managed-arguments.ts";
import { mkdirSteps } from "./owner.ts";
import { changeReported } from "./plans.ts";
import { findSource } from "./source.ts";

const { source_hash, source_hash_name, skip_verify, use_etag, saltenv } = managedArgs;
const name = arg.string("A salt://, http:// or https:// address, or a local path.");

/** Undefined for a local file, which has no copy. */
function cachePath(args: { name: string; saltenv: string | undefined }, context: StateContext): string | undefined {
  const { cachePathOf, parseAddress }: typeof import("../cp/address.ts") = require("../cp/address.ts");
  const address = parseAddress({ path: args.name, saltenv: args.saltenv ?? context.saltenv }, context);
  return address.kind === "local" ? undefined : cachePathOf(address, context);
}

export const cached = defineState({
  doc: "Keep a copy of a source in the cache. A local file is only checked.",
  args: { name, source_hash, source_hash_name, skip_verify, use_etag, saltenv },
  observe(args, context) {
    const source = findSource(context, [{ url: args.name }], {
      saltenv: args.saltenv ?? context.saltenv,
      hash: args.source_hash,
      hashNames: args.source_hash_name ? [args.source_hash_name] : [],
      skipsVerifying: args.skip_verify,
      checksServed: true,
      reuse: args.use_etag ? "etag" : undefined,
    });
    if (!source) throw new Missing(`${publicUrl(args.name)} does not exist.`);
    const path = cachePath(args, context);
    const { algorithm, hex } = source.digest();
    const old = path !== undefined && entryAt(path) ? hashFile(path, algorithm) : null;
    if (old === hex) return undefined;
    const copyOf = source.fetch();
    return path === undefined ? undefined : { path, copyOf, old, hex, missingFolders: missingParents(path) };
  },
  plan(args, stale) {
    const shown = publicUrl(args.name);
    if (!stale) return unchanged(`${shown} is on this host`);
    const { path, copyOf, old, hex, missingFolders } = stale;
    return changeReported(
      [...mkdirSteps(missingFolders, {}, 0o700), { op: "write", path, content: { copyOf }, mode: 0o600 }],
      [`${shown} is set to be cached`, dict()],
      [`${shown} is cached at ${path}`, dict({ hash: dict({ old, new: hex }) })],
    );
  },
});

export const not_cached = defineState({
  doc: "Remove a source's copy from the cache. A local file is left alone.",
  args: { name, saltenv },
  observe(args, context) {
    const { downloadPath }: typeof import("./download.ts") = require("./download.ts");
    const paths = [cachePath(args, context), downloadPath(context, args.name)];
    return paths.filter((path) => path !== undefined).filter(entryAt);
  },
  plan(args, copies) {
    const shown = publicUrl(args.name);
    if (copies.length === 0) return unchanged(`${shown} is not cached`);
    return change(
      copies.map((path): Step => ({ op: "remove", path })),
      dict({ deleted: true }),
      { pending: `The copy of ${shown} is set for removal`, done: `Removed the copy of ${shown}` },
    );
  },
});
