// The join endpoint. Its callers have proved nothing, so all that they can do is offer a key.
import * as v from "valibot";
import type { Logger } from "../host/log.ts";
import { messageOf } from "../value/failure.ts";
import { ID_RULE, JOIN_BYTES_MAX, JOIN_PATH, type JoinAnswer, joinOfferSchema } from "../wire/join.ts";
import type { keyVerdicts } from "./autosign.ts";
import type { KeyRing } from "./keys.ts";

const IDLE_SECONDS_MAX = 5;

interface JoinParts {
  readonly address: string;
  readonly port: number;
  readonly masterKey: string;
  readonly keys: KeyRing;
  readonly verdictFor: ReturnType<typeof keyVerdicts>;
  readonly log: Logger;
}

export function serveJoin({ address, port, masterKey, keys, verdictFor, log }: JoinParts): { stop(): void } {
  const headers = { connection: "close" };
  const refusal = (status: number, text: string) => new Response(`${text}\n`, { status, headers });
  const server = Bun.serve({
    hostname: address,
    port,
    reusePort: false,
    development: false,
    idleTimeout: IDLE_SECONDS_MAX,
    maxRequestBodySize: JOIN_BYTES_MAX,
    async fetch(request) {
      if (request.method !== "POST" || !request.url.endsWith(JOIN_PATH)) {
        return refusal(404, "This port takes key offers from saltbox minions.");
      }
      const offer = v.safeParse(joinOfferSchema, await request.json().catch(() => undefined));
      if (!offer.success) return refusal(400, `An offer is JSON with an id and a public key. ${ID_RULE}`);
      const { id, publicKey } = offer.output;
      const state = await keys.offer(id, publicKey, verdictFor(id));
      if (state === "full")
        log.warning("Turned a key away: too many await a decision. See 'saltbox key -l pre'.", { minion: id });
      return Response.json({ masterKey, state } satisfies JoinAnswer, { headers });
    },
    error(error) {
      log.error(`Cannot take a key offer: ${messageOf(error)}`);
      return refusal(503, "The master cannot take keys just now.");
    },
  });
  return { stop: () => void server.stop(true) };
}
