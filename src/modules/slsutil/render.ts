// Renders a file or a text on request.
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import { renderHost } from "../../declare/render-host.ts";
import { readSource } from "../../files/read.ts";
import { parseSaltUrl } from "../../files/url.ts";
import { readText } from "../../host/text-file.ts";
import { type RenderSource, renderData } from "../../render/pipeline.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";

export const renderer = defineFunction({
  doc: "Take a file or a text through a renderer pipeline, and return the result.",
  example: "salt://nginx/defaults.yaml",
  args: {
    path: arg.string("A salt:// or web address, or a local path.").optional(),
    string: arg.string("The text itself, instead of a path.").optional(),
    default_renderer: arg.string("The pipeline, unless the text has a #! line.").default("jinja|yaml"),
    saltenv: arg.string("The environment of the file and of its imports.").default("base"),
    sls: arg.string("The SLS name that the template sees.").default(""),
    context: arg.dict("Variables for the template.").default(new Map()),
    variables: arg.extra("More variables for the template."),
  },
  run({ path, string, default_renderer, saltenv, sls, context: given, variables }, context) {
    if (!path === !string) throw new ArgumentFailure("Give either 'path' or 'string'.");
    const source = path ? locate(path, saltenv, context) : { text: string ?? "", path: ":string:" };
    const { value, warnings } = renderData(
      renderHost(context),
      { ...source, saltenv, sls },
      { pipeline: default_renderer, variables: new Map([...variables, ...given]) },
    );
    for (const warning of warnings) context.log.warning(warning);
    return value;
  },
});

function locate(address: string, saltenv: string, context: Context): Omit<RenderSource, "saltenv"> {
  const url = parseSaltUrl(address, saltenv);
  if (url) {
    const source = readSource(context.files, url.saltenv, url.path);
    if (!source) throw new Failure(`There is no file '${url.path}' in the environment '${url.saltenv}'.`);
    return source;
  }
  const isRemote = /^(?!file:)\w+:\/\//.test(address);
  const localPath = isRemote ? callFunction(context, "cp.get_url", [address]) : address.replace(/^file:\/\//, "");
  if (typeof localPath !== "string") throw new Failure("The file to render could not be fetched.");
  return { text: readText(localPath), path: localPath, localPath };
}
