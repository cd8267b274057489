// The event bus, outwards as /events and /ws, and inwards as /hook.
import { limits } from "../../config/limits.ts";
import { decode, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, isTruthy } from "../../value/value.ts";
import type { Call } from "../call.ts";
import { bodyText, jsonText } from "../media.ts";
import { HttpFailure } from "../route.ts";

const queryToken = ({ url: { searchParams } }: Call): string | undefined =>
  searchParams.get("token") || searchParams.get("salt_token") || undefined;

/** Resolves once the master is listening, so that a client that has its answer misses nothing. */
async function listen(call: Call, onEvent: (tag: string, json: string) => void): Promise<{ ended: Promise<unknown> }> {
  const listening = Promise.withResolvers<void>();
  const onItem = ({ tag }: { tag?: string }, body: Uint8Array) =>
    tag === undefined ? listening.resolve() : onEvent(tag, jsonText(dict({ tag, data: decode(body) })));
  const ended = call.master.call("events.listen", { pattern: "*" }, { onItem }).catch(listening.reject);
  await listening.promise;
  return { ended };
}

export async function eventStream(call: Call): Promise<Response> {
  await call.requireLogin(queryToken(call));
  const early = ["retry: 400\n"];
  let send = (text: string): void => void early.push(text);
  const { ended } = await listen(call, (tag, json) => send(`tag: ${tag.replace(/[\r\n]/g, " ")}\ndata: ${json}\n\n`));
  return call.stream("text/event-stream; charset=utf-8", async (out) => {
    send = out.send;
    send(early.splice(0).join(""));
    await ended;
  });
}

export async function eventSocket(call: Call): Promise<Response> {
  await call.requireLogin(call.params.token ?? queryToken(call));
  if (call.url.searchParams.has("format_events")) throw new Failure("'format_events' is not supported.");
  let send: ((text: string) => void) | undefined;
  const { ended } = await listen(call, (_, json) => send?.(`data: ${json}\n\n`));
  return call.upgrade(async (socket) => {
    // As in Salt, events begin when the client says that it is ready.
    socket.onMessage = () => (send = socket.send);
    await ended;
  });
}

/** In Salt's spelling. Whoever hears the event must not learn the sender's token. */
function headersOf({ request, session, address }: Call): Dict {
  const shown = [...request.headers].filter(([name, value]) => name !== "cookie" && !value.includes(session.token));
  const titled = (name: string) => name.replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase());
  return new Map([...shown.map(([name, value]) => [titled(name), value] as const), ["Remote-Addr", address]]);
}

export async function hook(call: Call): Promise<Response> {
  await call.requireLogin(queryToken(call));
  const data = await call.data();
  const post = isTruthy(data) ? data : dict();
  const body = encode(dict({ body: bodyText(await call.bytes()), post, headers: headersOf(call) }));
  if (body.length > limits.eventBytesMax)
    throw new HttpFailure(413, `The event, which holds the body twice, exceeds ${limits.eventBytesMax} bytes.`);
  const tag = ["salt/netapi/hook", call.params["*"]].filter(Boolean).join("/");
  await call.master.call("events.fire", { tag }, { body });
  return call.answer(dict({ success: true }));
}
