// Renders text and source files for functions and states. The template engine loads on first use.
import type { Context } from "../../declare/context.ts";
import { readText } from "../../host/text-file.ts";
import type { Dict } from "../../value/value.ts";
import type { Source } from "./source.ts";

interface Rendering {
  readonly engine: string;
  readonly variables?: Dict;
}

type Template = { text: string; path: string; saltenv: string; localPath?: string };

function render(context: Context, template: Template, rendering: Rendering): string {
  const { renderHost }: typeof import("../../declare/render-host.ts") = require("../../declare/render-host.ts");
  const { renderTemplate }: typeof import("../../render/pipeline.ts") = require("../../render/pipeline.ts");
  return renderTemplate(renderHost(context), template, rendering);
}

/** `label` is what messages call the text. */
export const renderText = (
  context: Context,
  text: string,
  label: string,
  saltenv: string,
  rendering: Rendering,
): string => render(context, { text, path: label, saltenv }, rendering);

export function renderSource(context: Context, { path, saltenv, fetch }: Source, rendering: Rendering): string {
  const localPath = fetch();
  return render(context, { text: readText(localPath, path), path, saltenv, localPath }, rendering);
}
