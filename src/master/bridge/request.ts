// What the handler of one of Salt's requests is given.
import type { Dict, Value } from "../../value/value.ts";
import type { Core } from "../core.ts";
import type { Deliveries } from "./deliveries.ts";
import type { MasterRsa } from "./rsa.ts";
import type { Session } from "./sessions.ts";

export interface SaltRequest {
  readonly core: Core;
  readonly rsa: MasterRsa;
  readonly deliveries: Deliveries;
  readonly envelope: Uint8Array;
  /** The encoded mapping of its fields. */
  readonly load: Uint8Array;
  readonly nonce: string;
  /** It may have come before: the minion is trying again, or somebody replays it. */
  readonly isRepeat: boolean;
  /** It is known to be this minion's own. In version 2, most requests are only claims. */
  readonly isProved: boolean;
  /** Undefined for the requests of version 2 that name no minion. */
  readonly session: Session | undefined;
  /** Asks through the gate, as that minion's own link would. The answer is encoded. */
  ask(operation: string, argument?: Dict): Promise<Uint8Array>;
}

/** An answer that goes outside the usual box. */
export class Unsealed {
  constructor(readonly value: Value) {}
}

export interface RequestKind<Request = SaltRequest> {
  /** `anyone` with the shared key, a request that `names` its minion, or one that `proves` it. */
  readonly from: "anyone" | "names" | "proves";
  /** A repeat does no harm. Any other is refused. */
  readonly isRepeatable?: boolean;
  /** The answer to a request that is refused or fails. */
  readonly refusal: Value;
  answer(request: Request): Promise<Value | Unsealed>;
}

export type NamedRequest = SaltRequest & { readonly session: Session };

/** For a handler that needs to know whose request it is. */
export const ofMinion = (kind: RequestKind<NamedRequest> & { from: "names" | "proves" }) => kind as RequestKind;
