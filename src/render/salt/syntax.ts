// The settings `jinja_env` and `jinja_sls_env`.
import { type Arg, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { suggestion } from "../../value/suggest.ts";
import type { RenderHost } from "../host.ts";
import type { SyntaxOptions } from "../jinja/index.ts";

const mark = arg.custom("A delimiter.", "some text", (value) => (typeof value === "string" && value) || undefined);
const flag = arg.boolean("A switch.");

const OPTIONS = new Map<string, readonly [keyof SyntaxOptions, Arg<string | boolean>]>([
  ["block_start_string", ["blockStart", mark]],
  ["block_end_string", ["blockEnd", mark]],
  ["variable_start_string", ["variableStart", mark]],
  ["variable_end_string", ["variableEnd", mark]],
  ["comment_start_string", ["commentStart", mark]],
  ["comment_end_string", ["commentEnd", mark]],
  ["line_statement_prefix", ["lineStatementPrefix", mark]],
  ["line_comment_prefix", ["lineCommentPrefix", mark]],
  ["trim_blocks", ["trimBlocks", flag]],
  ["lstrip_blocks", ["lstripBlocks", flag]],
  ["newline_sequence", ["newlineSequence", arg.oneOf("A line end.", ["\n", "\r\n", "\r"])]],
  ["keep_trailing_newline", ["keepTrailingNewline", flag]],
]);

export function syntaxOptions({ config, log }: RenderHost, isSls: boolean): Partial<SyntaxOptions> {
  const setting = isSls ? "jinja_sls_env" : "jinja_env";
  const syntax: Partial<SyntaxOptions> = {};
  for (const [key, value] of config[setting]) {
    const name = str(key).toLowerCase();
    const option = OPTIONS.get(name);
    if (!option) log.warning(`${setting} has no option '${name}'.${suggestion(name, OPTIONS.keys())}`);
    else if (value !== null) Object.assign(syntax, { [option[0]]: option[1].read(`${setting}:${name}`, value) });
  }
  return {
    ...syntax,
    ...(config.jinja_trim_blocks && { trimBlocks: true }),
    ...(config.jinja_lstrip_blocks && { lstripBlocks: true }),
  };
}
