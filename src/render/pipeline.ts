// Takes a file through its renderers, such as `jinja|yaml`.
import { Failure, type Place } from "../value/failure.ts";
import { suggestion } from "../value/suggest.ts";
import { type Dict, typeName, type Value } from "../value/value.ts";
import type { RenderHost, RenderSource } from "./host.ts";
import { readJson, readYaml } from "./parse.ts";
import { expandTemplate } from "./salt/template.ts";
import { asWritten, type RenderedData, type TracedText, unplaced, untraced } from "./traced.ts";

export type { RenderHost, RenderSource } from "./host.ts";
export type { RenderedData } from "./traced.ts";

export const RENDERERS = ["jinja", "yaml", "json", "gpg"] as const;
type Renderer = (typeof RENDERERS)[number];

const PYTHON_RENDERERS = ["py", "pydsl", "pyobjects", "mako", "wempy", "genshi", "cheetah", "stateconf"];

interface RenderOptions {
  /** For a file with no `#!` line; by default, the `renderer` setting. */
  readonly pipeline?: string | undefined;
  readonly variables?: Dict | undefined;
}

/** Renders an SLS, top, pillar or other data file. One that holds only white space is an empty mapping. */
export function renderData(host: RenderHost, given: RenderSource, options: RenderOptions = {}): RenderedData {
  const source = { ...given, sls: given.sls ?? "", text: given.text.replace(/^\ufeff/, "") };
  if (!/\S/.test(source.text)) return unplaced(new Map());
  const pipeline = /^#!(?!\/)(.*)/.exec(source.text)?.[1] ?? options.pipeline ?? host.config.renderer;
  let stage: TracedText | RenderedData = asWritten(source);
  for (const renderer of parsePipeline(pipeline, source.path)) {
    if (renderer === "gpg") {
      if (host.config.gpg_decrypt) stage = decrypt(host, stage, source.path);
      continue;
    }
    const input: TracedText = "text" in stage ? stage : asInput(stage.value, renderer, source.path);
    if (renderer === "jinja") stage = expandTemplate(host, { ...source, text: input.text }, options.variables, input);
    else {
      const prepared: TracedText = { ...input, text: host.standIns?.prepare(input.text, renderer) ?? input.text };
      stage = renderer === "yaml" ? readYaml(prepared) : readJson(prepared);
    }
  }
  return "text" in stage ? unplaced(withLineEndsOf(source.text, stage.text)) : stage;
}

/** Renders the content of a managed file. */
export function renderTemplate(
  host: RenderHost,
  source: RenderSource,
  { engine, variables }: { readonly engine: string; readonly variables?: Dict | undefined },
): string {
  if (engine !== "jinja") throw refusal(source.path, "template engine", engine, ["jinja"]);
  return expandTemplate(host, source, variables).text;
}

function parsePipeline(pipeline: string, path: string): Renderer[] {
  // Salt's first spelling of a pipeline, `yaml_jinja`, runs from right to left.
  const parts = pipeline.replace(/^\s*(yaml|json)_(\w+)\s*$/, "$2|$1").split("|");
  return parts.map((part) => {
    const [name = "", ...words] = part.trim().split(/\s+/);
    const renderer = RENDERERS.find((known) => known === name);
    if (!renderer) throw refusal(path, "renderer", name, RENDERERS);
    // `jinja -s` says that the input is text, which it always is here.
    const option = words.find((word) => renderer !== "jinja" || word !== "-s");
    if (option !== undefined) throw new Failure(`${path}: The renderer '${name}' has no option '${option}'.`);
    return renderer;
  });
}

function refusal(path: string, kind: string, name: string, known: readonly string[]): Failure {
  const cause = PYTHON_RENDERERS.includes(name)
    ? `The ${kind} '${name}' needs Python, which saltbox does not run. Rewrite the file in Jinja.`
    : `saltbox has no ${kind} '${name}'; it has ${known.join(", ")}.${suggestion(name, known)}`;
  return new Failure(`${path}: ${cause}`);
}

function asInput(value: Value, renderer: Renderer, path: string): TracedText {
  if (typeof value === "string") return untraced(value, path);
  throw new Failure(`${path}: The renderer '${renderer}' reads text, but the one before it gave a ${typeName(value)}.`);
}

function decrypt(host: RenderHost, stage: TracedText | RenderedData, path: string): TracedText | RenderedData {
  const { Decrypter }: typeof import("./gpg.ts") = require("./gpg.ts");
  const decrypter = new Decrypter(host.config);
  const wholeFile: Place = { file: path };
  if (!("text" in stage)) return { ...stage, value: decrypter.value(stage.value, wholeFile, stage.placeOf) };
  const text = decrypter.text(stage.text, wholeFile);
  return text === stage.text ? stage : untraced(text, path);
}

/** Jinja writes bare line feeds. As in Salt, a pipeline that ends in text gives a CRLF file its line ends back. */
const withLineEndsOf = (original: string, text: string): string =>
  original.includes("\r\n") && !text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
