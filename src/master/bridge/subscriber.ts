// One connection to Salt's publish port. Jobs go down it in order, sealed and signed for it alone.

import type { Clock } from "../../host/clock.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { dict, type Value } from "../../value/value.ts";
import { Pulse } from "../../wire/heartbeat.ts";
import type { BoxKey } from "./boxes.ts";
import type { Connection } from "./connection.ts";
import { forSalt } from "./packing.ts";
import type { MasterRsa } from "./rsa.ts";
import type { Sessions } from "./sessions.ts";
import { command, multipart } from "./zmtp.ts";

const SUBSCRIPTION_BYTES_MAX = 256;
const SUBSCRIBE = 1;
/** A minion with `zmq_filtering` subscribes to this, and needs it as a first frame. */
const BROADCAST = Buffer.from("broadcast");
const SIGNATURE = "PKCS1v15-SHA1";

/** A minion drops a publish whose number is not above the last that it saw under the same key, on any connection. */
let serial = 0;

/** 20 digits that nobody can guess. They start with a year that no real jid has. */
export const secretJid = (): string =>
  `0${(crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n).toString().padStart(19, "0").slice(-19)}`;

export class Subscriber {
  /** When its last frame came, on the wall clock, and how many have come. */
  heardAt = 0;
  framesHeard = 0;
  /** The shared key of the last probe that it returned. */
  provedKey: BoxKey | undefined;
  private topic: Uint8Array[] | undefined;
  private sending: Promise<unknown> = Promise.resolve();
  private readonly pulse = new Pulse();

  constructor(
    readonly connection: Connection,
    private readonly rsa: MasterRsa,
    private readonly sessions: Sessions,
    clock: Clock,
  ) {
    connection.onHeard = () => {
      this.heardAt = clock.wallMs();
      this.framesHeard++;
      this.pulse.heard();
    };
  }

  /** If not, it signs in again for every publish, opens them out of order, and drops those that were overtaken. */
  get hasSharedKey(): boolean {
    return this.provedKey === this.sessions.shared.key;
  }

  /** Lasts as long as the connection. */
  async listen(onSubscribed: () => void): Promise<never> {
    for (;;) {
      const { bytes } = await this.connection.nextFrame();
      if (bytes > SUBSCRIPTION_BYTES_MAX) throw new Failure("it sent an oversized subscription");
      const frame = await this.connection.read(bytes);
      if (this.topic || frame[0] !== SUBSCRIBE || (bytes > 1 && !BROADCAST.equals(frame.subarray(1)))) continue;
      this.topic = bytes > 1 ? [BROADCAST] : [];
      onSubscribed();
    }
  }

  /** libzmq answers by itself, so this shows that the host is there, and not that its minion is well. */
  tick(): void {
    const state = this.pulse.tick();
    if (state === "dead") this.connection.close("its link went silent for three heartbeats");
    else if (state === "beat") this.ping();
  }

  ping(): void {
    this.connection.write(command("PING", Buffer.alloc(2)));
  }

  /** Gives the key that it is sealed with. */
  publish(fields: Record<string, Value | undefined>): BoxKey {
    const { key } = this.sessions.shared;
    const load = key.seal(forSalt(encode(dict({ ret: "", user: "root", ...fields, serial: ++serial }))));
    const signed = this.rsa.sign(load, SIGNATURE);
    this.sending = Promise.all([signed, this.sending]).then(([sig]) => {
      const frame = encode(dict({ enc: "aes", load, sig, sig_algo: SIGNATURE }));
      this.connection.write(multipart([...(this.topic ?? []), frame]));
    });
    return key;
  }
}
