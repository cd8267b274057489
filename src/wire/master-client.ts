// An operator's typed connection to the master, which connects on first use and again after it is lost.
import { limits } from "../config/limits.ts";
import { type Credential, Unavailable } from "./local.ts";
import { type Answered, type CallOptions, LocalClient } from "./local-client.ts";
import type { Item, Operation, Params, Results } from "./operations.ts";

const RECONNECT_MS = { local: 100, remote: 500 };

export type Connection = Pick<LocalClient, "call"> & Disposable;

/** A master that is not behind a socket on this host. */
export interface RemoteMaster {
  connect(): Promise<Connection>;
}

export class MasterClient implements Disposable {
  private connection: Connection | undefined;
  /** Calls that are made at once share it. */
  private connecting: Promise<Connection> | undefined;
  private hasConnected: boolean;
  private itemsHeard = 0;

  /**
   * `place` is the folder of the master's socket, or another way to it.
   * `parentJid` is the master's job that this client works for. Such a master was there, and is waited for.
   */
  constructor(
    private readonly place: string | RemoteMaster,
    readonly parentJid?: string,
    private readonly credential: Credential | undefined = parentJid === undefined ? undefined : { job: parentJid },
  ) {
    this.hasConnected = parentJid !== undefined;
  }

  get isRemote(): boolean {
    return typeof this.place !== "string";
  }

  async call<Name extends Operation>(
    operation: Name,
    params: Params<Name>,
    options?: CallOptions<Item<Name>>,
  ): Promise<Answered<Results[Name]>> {
    try {
      this.connection ??= await this.connect();
      this.hasConnected = true;
      const onItem = (item: unknown, body: Uint8Array) => {
        this.itemsHeard++;
        options?.onItem?.(item as Item<Name>, body);
      };
      return (await this.connection.call(operation, params, {
        body: options?.body,
        credential: this.credential,
        onItem,
      })) as Answered<Results[Name]>;
    } catch (error) {
      if (error instanceof Unavailable) this[Symbol.dispose]();
      throw error;
    }
  }

  /** Stops reading from the master's socket, for a reader of items that cannot keep up, or goes on. */
  setPaused(isPaused: boolean): void {
    if (this.connection instanceof LocalClient) this.connection.setPaused(isPaused);
  }

  /**
   * Repeats `attempt`, which must be safe to repeat, until it gets through a restart of the master.
   * A master that was never there is not waited for.
   */
  async persist<Result>(attempt: () => Promise<Result>, onLost: (error: Unavailable) => void): Promise<Result> {
    for (let giveUpAt: number | undefined; ; await Bun.sleep(RECONNECT_MS[this.isRemote ? "remote" : "local"])) {
      const heardBefore = this.itemsHeard;
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Unavailable) || !this.hasConnected) throw error;
        const now = performance.now();
        // An attempt that heard anything had a live master for a while, so this is a new outage.
        if (giveUpAt === undefined || this.itemsHeard > heardBefore) {
          giveUpAt = now + limits.masterReturnMsMax;
          onLost(error);
        }
        if (now > giveUpAt) throw error;
      }
    }
  }

  private connect(): Promise<Connection> {
    const { place } = this;
    this.connecting ??= (typeof place === "string" ? LocalClient.connect("master", place) : place.connect()).finally(
      () => (this.connecting = undefined),
    );
    return this.connecting;
  }

  [Symbol.dispose](): void {
    this.connection?.[Symbol.dispose]();
    this.connection = undefined;
  }
}
