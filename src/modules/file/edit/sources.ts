// The source files from which append, prepend and blockreplace can take their text.
import type { StateContext } from "../../../declare/state.ts";
import { readText } from "../../../host/text-file.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { templateArgs, templateVariables, textOrOff } from "../arguments.ts";
import { type Candidate, requireSource, sourceList } from "../source.ts";
import { renderSource } from "../template.ts";

export const sourceArgs = {
  source: sourceList("A file that holds the text: salt://, http://, https://, file:// or a local path.").default([]),
  source_hash: textOrOff("Its hash, or the address of a checksum file."),
  template: arg
    .custom("The engine that renders each source. None takes them as they are.", "an engine's name", (value) =>
      typeof value === "string" ? value : value ? undefined : "",
    )
    .default("jinja"),
  sources: arg.strings("Several such files, all of which are used.").default([]),
  source_hashes: arg.strings("Their hashes, in the same order.").default([]),
  ...templateArgs,
};

/** The choices about downloads that file.managed offers and these states do not. */
export const PLAIN_DOWNLOAD = { use_etag: false, keep_source: false, verify_ssl: true };

type SourceArgs = ArgValues<typeof sourceArgs> & { readonly name: string };

/** One text for each source. */
export function sourceTexts(args: SourceArgs, context: StateContext): string[] {
  if (args.source.length > 0 && args.sources.length > 0) throw new Failure("Give only one of source and sources.");
  if (args.source_hash && args.source_hashes.length > 0) {
    throw new Failure("Give only one of source_hash and source_hashes.");
  }
  const textOf = (candidates: readonly Candidate[], hash: string | undefined) => {
    // As in Salt, these states accept a download that has no hash.
    const skip_verify = !hash && candidates.every((candidate) => !candidate.hash);
    const source = requireSource(context, {
      ...PLAIN_DOWNLOAD,
      name: args.name,
      source: candidates,
      saltenv: undefined,
      source_hash: hash,
      source_hash_name: undefined,
      skip_verify,
    });
    return args.template
      ? renderSource(context, source, { engine: args.template, variables: templateVariables(args) })
      : readText(source.fetch(), source.path);
  };
  if (args.source.length > 0) return [textOf(args.source, args.source_hash)];
  return args.sources.map((url, index) => textOf([{ url }], args.source_hashes[index]));
}
