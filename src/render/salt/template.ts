// Runs Jinja with all that Salt adds to it.
import { withTimeLimit } from "../../host/time-limit.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import type { RenderHost, RenderSource } from "../host.ts";
import { type JinjaEnvironment, JinjaFailure, type Rendered, renderJinja } from "../jinja/index.ts";
import { failureAt, type TracedText, untraced } from "../traced.ts";
import { saltFilters, saltTests } from "./filters/index.ts";
import { templateGlobals } from "./globals.ts";
import { TemplateLoader } from "./loader.ts";
import { syntaxOptions } from "./syntax.ts";

/** `input` is what the renderer before this one gave, if there was one. */
export function expandTemplate(
  host: RenderHost,
  source: RenderSource,
  variables: Dict = new Map(),
  input?: TracedText,
): TracedText {
  const globals = templateGlobals(host, source, variables);
  const loader = new TemplateLoader(host, source, globals.get("tpldir"));
  const environment: JinjaEnvironment = {
    syntax: syntaxOptions(host, Boolean(globals.get("sls"))),
    allowUndefined: host.config.allow_undefined,
    globals,
    filters: saltFilters(host),
    tests: saltTests,
    guard: host.standIns,
    load: (name, importer) => loader.load(name, importer),
    profile: (label, seconds) => host.log.debug("Rendered a profile block", { label, seconds }),
  };
  const { path } = source;
  let rendered: Rendered;
  try {
    rendered = withTimeLimit("Rendering", host.config.render_timeout * 1000, () =>
      renderJinja({ path, text: source.text }, environment),
    );
  } catch (error) {
    throw input?.isSecret && error instanceof JinjaFailure ? new Failure(`${path}: ${error.problem}`) : error;
  }
  // Jinja drops the final newline, and Salt puts it back.
  const text = source.text.endsWith("\n") ? `${rendered.text}\n` : rendered.text;
  if (input?.isSecret) return untraced(text, path);

  // A parser may complain about the end of the text, which is past the last line that Jinja wrote.
  const placeOf = (line: number | undefined) =>
    (line === undefined ? undefined : (rendered.placeOf(line) ?? rendered.placeOf(line - 1))) ?? { file: path };
  return {
    text,
    path,
    isSecret: false,
    placeOf,
    failure(problem, line) {
      const place = placeOf(line);
      const note = place.file === path ? "" : ` (While rendering ${path}.)`;
      return failureAt(problem + note, loader.loaded(place.file) ?? source, place.line);
    },
    printedStrings: () => rendered.printedStrings(),
  };
}
