// What the handler of one of Salt's requests is given.
import type { Dict, Value } from "../../value/value.ts";
import type { Core } from "../core.ts";
import type { Copies } from "./copies.ts";
import type { Deliveries } from "./deliveries.ts";
import type { Environments } from "./environments.ts";
import type { MasterRsa } from "./rsa.ts";
import type { Session } from "./sessions.ts";

export interface SaltRequest {
  readonly core: Core;
  readonly rsa: MasterRsa;
  readonly deliveries: Deliveries;
  readonly environments: Environments;
  readonly copies: Copies;
  readonly envelope: Uint8Array;
  /** The encoded mapping of its fields, but for the next. */
  readonly load: Uint8Array;
  /** Its field `return`, encoded and not yet checked. */
  readonly returned: Uint8Array;
  readonly nonce: string;
  readonly time: number | undefined;
  /** It has come before: the minion is trying again, or somebody replays it. */
  readonly isRepeat: boolean;
  /** It is known to be this minion's own. In version 2, most requests are only claims. */
  readonly isProved: boolean;
  /** Undefined for the requests of version 2 that name no minion. */
  readonly session: Session | undefined;
  /** Asks through the gate, as that minion's own link would. The answer is encoded. */
  ask(operation: string, argument?: Dict): Promise<Uint8Array>;
  /** Logs a part of the request that is refused, while the rest goes on. */
  refuse(error: unknown): void;
}

/** An answer that goes outside the usual box. */
export class Unsealed {
  constructor(readonly value: Value) {}
}

/** It makes a minion sign in and ask once more. A second one fails the job that asked. */
export const BAD_LOAD = new Unsealed("bad load");

export interface RequestKind<Request = SaltRequest> {
  /** `anyone` with the shared key, a request that `names` its minion, or one that `proves` it. */
  readonly from: "anyone" | "names" | "proves";
  /** A repeat is refused, unless it is `harmless`, or is `noted` in `isRepeat` for the handler to make it so. */
  readonly repeat?: "harmless" | "noted";
  /** It is given up if the minion stops waiting. */
  readonly isOnlyAsking?: boolean;
  /** The handler checks the values in it. Otherwise one that nests too deeply is refused. */
  readonly isUnchecked?: boolean;
  /** The answer to a request that is refused or fails. */
  readonly refusal: Value | Unsealed;
  answer(request: Request): Promise<Value | Unsealed>;
}

export type NamedRequest = SaltRequest & { readonly session: Session };

/** For a handler that needs to know whose request it is. */
export const ofMinion = (kind: RequestKind<NamedRequest> & { from: "names" | "proves" }) => kind as RequestKind;
