// The arguments of `http.query` that make up the request.
import type { Context } from "../../declare/context.ts";
import { renderHost } from "../../declare/render-host.ts";
import { basicAuthorization, type HttpRequest } from "../../host/http.ts";
import { readText } from "../../host/text-file.ts";
import { renderData } from "../../render/pipeline.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";

export const requestArgs = {
  url: arg.string("The http:// or https:// address."),
  method: arg.string("The HTTP method.").default("GET"),
  params: arg.dict("Query parameters to add to the address.").optional(),
  data: arg.value("The body. A mapping is sent as a form.").default(null),
  data_file: arg.string("A local file to send as the body.").optional(),
  header_dict: arg.dict("Headers, by name.").optional(),
  header_list: arg.strings("Headers, as 'Name: value'.").default([]),
  header_file: arg.string("A local file of headers, one a line.").optional(),
  username: arg.string("The user for Basic authorization.").optional(),
  password: arg.string("That user's password.").default(""),
  auth: arg.strings("The user and the password, as a list.").optional(),
  agent: arg.string("The User-Agent header.").optional(),
  data_render: arg.boolean("Render `data_file` first.").default(false),
  data_renderer: arg.string("The pipeline for that.").optional(),
  header_render: arg.boolean("Render `header_file` first.").default(false),
  header_renderer: arg.string("The pipeline for that.").optional(),
  template_dict: arg.dict("Variables for those two.").optional(),
  verify_ssl: arg.boolean("Check the server's certificate; by default, as the setting says.").optional(),
  ca_bundle: arg.string("A file of the authorities to trust.").optional(),
  cert: arg.strings("The client's certificate file, and its key file if that is separate.").optional(),
};

const formText = (fields: Dict): string =>
  new URLSearchParams(
    [...fields].flatMap(([name, value]) =>
      (itemsOf(value) ?? [value]).map((item): [string, string] => [str(name), str(item)]),
    ),
  ).toString();

const namedHeaders = (headers: Dict | undefined) =>
  Array.from(headers ?? [], ([name, value]) => [str(name), str(value)] as const);

const listedHeaders = (lines: readonly string[]) =>
  lines.flatMap((line) => {
    const colon = line.indexOf(":");
    return colon < 0 ? [] : [[line.slice(0, colon).trim(), line.slice(colon + 1).trim()] as const];
  });

export function buildRequest(args: ArgValues<typeof requestArgs>, context: Context): HttpRequest {
  const readFile = (path: string, isRendered: boolean, pipeline: string | undefined): Value => {
    const source = { text: readText(path), path, saltenv: "base" };
    if (!isRendered) return source.text;
    return renderData(renderHost(context), source, { pipeline, variables: args.template_dict }).value;
  };
  const data = args.data_file ? readFile(args.data_file, args.data_render, args.data_renderer) : args.data;
  const filed = args.header_file ? readFile(args.header_file, args.header_render, args.header_renderer) : "";
  const [user, password = ""] = args.auth ?? [args.username, args.password];

  const given = [
    ...(data === null ? [] : [["content-type", "application/x-www-form-urlencoded"] as const]),
    ...namedHeaders(args.header_dict),
    ...(isDict(filed) ? namedHeaders(filed) : listedHeaders(str(filed).split("\n"))),
    ...listedHeaders(args.header_list),
    ...(user === undefined ? [] : [["authorization", basicAuthorization(user, password)] as const]),
    ...(args.agent === undefined ? [] : [["user-agent", args.agent] as const]),
  ];
  const query = args.params?.size ? formText(args.params) : undefined;
  return {
    url: query === undefined ? args.url : args.url.replace(/#.*/s, "") + (args.url.includes("?") ? "&" : "?") + query,
    method: args.method.toUpperCase(),
    headers: [...new Map(given.map(([name, value]) => [name.toLowerCase(), value]))],
    body: data === null ? undefined : isDict(data) ? formText(data) : data instanceof Uint8Array ? data : str(data),
    verifyTls: args.verify_ssl,
    caBundle: args.ca_bundle,
    clientCertificate: args.cert,
  };
}
