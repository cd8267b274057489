// HTTP requests from the minion.
import { writeFileSync } from "node:fs";
import { withOptions } from "../../config/minion.ts";
import { defineFunction } from "../../declare/function.ts";
import { type Data, textIfValid } from "../../formats/digest.ts";
import { parseJson } from "../../formats/json.ts";
import { loadYaml } from "../../formats/yaml/load.ts";
import { type HttpResponse, httpRequest, isSuccess, publicUrl } from "../../host/http.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { buildRequest, requestArgs } from "./request.ts";

const FORMATS = ["xml", "json", "yaml", "plain"] as const;

const alsoReturn = (what: string) => arg.boolean(`Also return ${what}.`).default(false);
const NO_COOKIES = "Cookies are not kept; send a Cookie header.";
const NO_HANDLES = "A Python object cannot be returned.";

export const query = defineFunction({
  doc: "Make an HTTP request, and return its `body`. A failed one returns `error` too.",
  example: "https://example.com/api decode=True status=True",
  args: {
    ...requestArgs,
    decode: alsoReturn("the parsed body, as `dict`"),
    decode_type: arg.oneOf("How to parse it; by default, by its content type.", ["auto", ...FORMATS]).default("auto"),
    decode_body: arg.boolean("Return the body as text if it is UTF-8, not as bytes.").default(true),
    status: alsoReturn("the `status`"),
    headers: alsoReturn("the `headers`"),
    text: alsoReturn("the body as `text`"),
    text_out: arg.string("A file to save the body in.").optional(),
    raise_error: arg.boolean("Count any status but success as an error.").default(true),
    test: arg.boolean("Ask `test_url` instead, or nothing if there is none.").default(false),
    test_url: arg.string("The address for a test.").optional(),
    timeout: arg.number("Seconds to allow; by default, the setting http_request_timeout.", 0.001).optional(),
    opts: arg.dict("Settings to change for this request.").optional(),
    backend: arg
      .oneOf("Salt's choice of library. All three mean the one client here.", ["tornado", "requests", "urllib2"])
      .optional(),
    hide_fields: arg.strings("Fields to keep out of the log. No field is ever logged.").optional(),
    cookies: arg.unsupported(NO_COOKIES),
    persist_session: arg.unsupported(NO_COOKIES),
    stream: arg.unsupported(NO_HANDLES),
    handle: arg.unsupported(NO_HANDLES),
    formdata: arg.unsupported("Build the multipart body yourself, and pass it as `data`."),
  },
  run(args, context) {
    const url = args.test ? args.test_url : args.url;
    if (url === undefined) return new Map();
    const request = { ...buildRequest({ ...args, url }, context), timeoutMs: args.timeout && args.timeout * 1000 };
    const config = args.opts ? withOptions(context.config, args.opts) : context.config;
    let response: HttpResponse;
    try {
      response = httpRequest(config, request);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return dict({ status: args.status ? 0 : undefined, error: error.message });
    }
    const { status, statusText } = response;
    const body = args.decode_body ? textIfValid(response.body) : response.body;
    if (args.raise_error && !isSuccess(status)) return dict({ status, error: `HTTP ${status}: ${statusText}`, body });
    if (args.text_out) writeFileSync(args.text_out, response.body);
    const format = args.decode_type === "auto" ? formatOf(response) : args.decode_type;
    return dict({
      test: args.test || undefined,
      body,
      status: args.status ? status : undefined,
      headers: args.headers ? headersOf(response) : undefined,
      dict: args.decode && format !== "plain" ? parse(body, format, `The answer of ${publicUrl(url)}`) : undefined,
      text: args.text || (args.decode && format === "plain") ? body : undefined,
    });
  },
});

const headersOf = ({ headers }: HttpResponse): Dict =>
  new Map(headers.map(([name, value]) => [name.replace(/(?<=^|-)[a-z]/g, (first) => first.toUpperCase()), value]));

function formatOf({ headers }: HttpResponse): (typeof FORMATS)[number] {
  const type = new Map(headers).get("content-type") ?? "json";
  return FORMATS.find((format) => type.includes(format)) ?? "plain";
}

function parse(body: Data, format: "xml" | "json" | "yaml", name: string): Value {
  if (format === "xml") throw new Failure(`${name} is XML, which is not parsed. Pass decode_type=plain.`);
  return (format === "json" ? parseJson : loadYaml)(Buffer.from(body).toString(), name);
}
