// Ends a stream when its caller's token expires or is revoked, or the configuration no longer knows them.
import { limits } from "../../config/limits.ts";
import { every } from "../../host/clock.ts";
import { Denied } from "../../wire/local.ts";
import type { Reply } from "../../wire/local-server.ts";
import type { Core } from "../core.ts";
import type { OperatorCall } from "../operations/gate.ts";
import type { Principal } from "./principal.ts";

export async function whileAllowed(
  { logins, clock }: Core,
  given: OperatorCall,
  identifyNow: () => Promise<Principal>,
  answer: (call: OperatorCall) => Reply | Promise<Reply>,
): Promise<Reply> {
  const { login } = given.principal;
  const ended = new AbortController();
  const end = () => ended.abort(new Denied("unauthenticated", "The login has ended. Log in again."));
  const call: OperatorCall = {
    ...given,
    stream: {
      ...given.stream,
      signal: AbortSignal.any([given.stream.signal, ended.signal]),
      push(item, body) {
        if (login && !logins.isLive(login)) end();
        if (!ended.signal.aborted) given.stream.push(item, body);
      },
    },
  };
  const onClosed = (id: string) => id === login?.id && end();
  const check = every(clock, limits.rightsCheckMs, () =>
    identifyNow().then(
      (principal) => (call.principal = principal),
      (error) => ended.abort(error),
    ),
  );
  logins.onClosed.add(onClosed);
  try {
    const reply = await answer(call);
    ended.signal.throwIfAborted();
    return reply;
  } finally {
    check.cancel();
    logins.onClosed.delete(onClosed);
  }
}
