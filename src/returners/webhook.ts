// Posts each return to a web address, as JSON.
import { httpRequest, isSuccess } from "../host/http.ts";
import { arg } from "../value/arg.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { isDict, type Value } from "../value/value.ts";
import { defineReturner } from "./declare.ts";
import { timeoutMsOf } from "./launch.ts";
import { jsonText } from "./output.ts";

/** Checked here, since the messages of `arg` and of `fetch` would quote a faulty value, which may be a token. */
function headersOf(given: Value): Headers {
  if (!isDict(given)) throw new Failure("'webhook.headers' must be a mapping.");
  const headers = new Headers({ "content-type": "application/json" });
  for (const [name, value] of given) {
    try {
      headers.set(str(name), str(value));
    } catch {
      throw new Failure("'webhook.headers' has a name or a value that HTTP does not allow.");
    }
  }
  return headers;
}

export default defineReturner({
  settings: {
    url: arg.string("Where to post."),
    headers: arg.value("Further headers.").default(new Map()),
    verify_ssl: arg.boolean("Check the server's certificate.").optional(),
    ca_bundle: arg.string("A file of the authorities to trust.").optional(),
  },
  deliver(record, { url, headers, verify_ssl, ca_bundle }, { config }) {
    const address = URL.parse(url);
    if (!address || !/^https?:$/.test(address.protocol))
      throw new Failure("'webhook.url' must be an http:// or https:// address.");
    const request = { url, method: "POST", headers: [...headersOf(headers)], body: jsonText(record) };
    const connection = { verifyTls: verify_ssl, caBundle: ca_bundle, timeoutMs: timeoutMsOf(config) };
    // Only the origin is named: the path of a webhook is often its password.
    const failure = (why: string) => new Failure(`Cannot post to ${address.origin}: ${why}`);
    let status: number;
    try {
      // Most redirects would turn the request into a GET, which succeeds and delivers nothing.
      status = httpRequest(config, { ...request, ...connection, keepsRedirect: true }).status;
    } catch (error) {
      throw failure(messageOf(error instanceof Failure && error.cause ? error.cause : error));
    }
    if (!isSuccess(status)) throw failure(`the server answered ${status}.`);
  },
});
