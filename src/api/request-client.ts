// A connection to the master that cannot outlive its request. A plain client would connect again after it was closed.
import type { Credential } from "../wire/local.ts";
import type { CallOptions } from "../wire/local-client.ts";
import { MasterClient } from "../wire/master-client.ts";
import type { Item, Operation, Params } from "../wire/operations.ts";

export class RequestClient extends MasterClient {
  constructor(
    sockDir: string,
    credential: Credential,
    private readonly ended: AbortSignal,
  ) {
    super(sockDir, undefined, credential);
  }

  override async call<Name extends Operation>(
    operation: Name,
    params: Params<Name>,
    options?: CallOptions<Item<Name>>,
  ) {
    this.ended.throwIfAborted();
    // The request may end while the connection is being made.
    const onItem = (item: Item<Name>, body: Uint8Array) =>
      this.ended.aborted ? this[Symbol.dispose]() : options?.onItem?.(item, body);
    try {
      return await super.call(operation, params, { ...options, onItem });
    } finally {
      if (this.ended.aborted) this[Symbol.dispose]();
    }
  }
}
