// The parts of a command that come from templates and the file server.
import { extname } from "node:path";
import type { Context } from "../../declare/context.ts";
import type { Command, Script } from "../../host/command.ts";
import type { Dict } from "../../value/value.ts";
import { findSource, type Source } from "../file/source.ts";
import { renderSource, renderText } from "../file/template.ts";
import type { CommandArgs } from "./arguments.ts";

/** Renders the command line and `cwd`, if a `template` is given. */
export function renderCommand(command: Command, { template }: CommandArgs, saltenv: string, context: Context): Command {
  if (!template) return command;
  const render = (text: string) => renderText(context, text, "the command", saltenv, { engine: template });
  const { line, cwd } = command;
  return { ...command, line: typeof line === "string" ? render(line) : line.map(render), cwd: cwd && render(cwd) };
}

export const findScript = (url: string, saltenv: string, context: Context): Source | undefined =>
  findSource(context, [{ url }], { saltenv, skipsVerifying: true });

export const loadScript = (source: Source, engine: string | undefined, variables: Dict, context: Context): Script => ({
  content: engine ? renderSource(context, source, { engine, variables }) : { copyOf: source.fetch() },
  suffix: extname(source.path),
});
