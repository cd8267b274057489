// What `saltbox run --url` talks to. It passes a request on to the master with no credential but the caller's token.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { Failure } from "../../value/failure.ts";
import { unpackChecked } from "../../wire/checked.ts";
import { pack, withLength } from "../../wire/frame.ts";
import { Denied, failureAnswer } from "../../wire/local.ts";
import type { Answered, CallOptions } from "../../wire/local-client.ts";
import { count, text } from "../../wire/messages.ts";
import type { Operation } from "../../wire/operations.ts";
import { REMOTE_PATH, REMOTE_TYPE, REMOTE_VERSION, type RemoteAnswer } from "../../wire/remote.ts";
import type { Call } from "../call.ts";
import { HttpFailure, type Route } from "../route.ts";

/** All that the commands ask. Among the rest, `runners.attach` would tie a job to this process. */
const SINGLE: readonly Operation[] = [
  "ping",
  "access.close",
  "targets.resolve",
  "jobs.submit",
  "jobs.retry",
  "jobs.get",
  "runners.submit",
];
const STREAMED: readonly Operation[] = ["jobs.watch", "events.listen"];

const requestSchema = v.object({ version: count, operation: v.optional(text(64)), params: v.optional(v.unknown()) });

type Ask = (onItem?: CallOptions<unknown>["onItem"]) => Promise<Answered<unknown>>;

const framed = (answer: RemoteAnswer, body?: Uint8Array): Buffer => Buffer.concat(withLength(pack(answer, body)));
const replyFrame = ({ result, body }: Answered<unknown>): Buffer => framed({ type: "reply", id: 0, result }, body);

async function forward(call: Call): Promise<Response> {
  if (call.request.headers.get("Content-Type") !== REMOTE_TYPE)
    throw new HttpFailure(415, `Content-Type must be ${REMOTE_TYPE}.`);
  const frame = unpackChecked(await call.bytes(), requestSchema);
  if (!frame) throw new Failure("The request is malformed.");
  const { version, operation, params } = frame.message;
  if (version !== REMOTE_VERSION) {
    throw new Failure(
      `This command speaks remote protocol ${version}, the master ${REMOTE_VERSION}. Use the master's version of saltbox.`,
    );
  }
  const name = [...SINGLE, ...STREAMED].find((known) => known === operation);
  if (!name) throw new Denied("forbidden", `The operation '${operation}' cannot be asked for by URL.`);
  // The master checks the parameters.
  const ask: Ask = (onItem) => call.master.call(name, params as never, { body: frame.body, ...(onItem && { onItem }) });
  if (STREAMED.includes(name)) return relay(call, ask);
  return new Response(replyFrame(await ask()), { headers: { "Content-Type": REMOTE_TYPE } });
}

/** The master is read only as fast as the client takes the answer, so the master's own rules for a slow reader apply. */
function relay(call: Call, ask: Ask): Response {
  const { master, signal } = call;
  let out: ReadableStreamDefaultController<Uint8Array>;
  const body = new ReadableStream<Uint8Array>(
    { start: (controller) => (out = controller), pull: () => master.setPaused(false), cancel: () => call.end() },
    { highWaterMark: limits.remoteBacklogBytesMax, size: (bytes) => bytes?.length ?? 0 },
  );
  const isFull = () => (out.desiredSize ?? 0) <= 0;
  function send(bytes: Buffer): void {
    if (signal.aborted) return;
    out.enqueue(bytes);
    if (isFull()) master.setPaused(true);
  }
  // The call's own body would drop a client that is one large return behind. It only holds the stream's place.
  const { headers } = call.stream(REMOTE_TYPE, async () => {
    const keepAlive = () => isFull() || send(framed({ type: "alive" }));
    const timer = setInterval(keepAlive, Math.min(limits.apiIdleMsMax, limits.remoteSilenceMsMax) / 3);
    try {
      send(replyFrame(await ask((item, itemBody) => send(framed({ type: "item", id: 0, item }, itemBody)))));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      send(framed(failureAnswer(0, error)));
    } finally {
      clearInterval(timer);
      if (!signal.aborted) out.close();
    }
  });
  return new Response(body, { headers });
}

export const routes: readonly Route[] = [{ method: "POST", path: `/${REMOTE_PATH}`, handle: forward }];
