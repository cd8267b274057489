// The keys that Salt minions are handed, and the checks that tie a request to one minion.
import { timingSafeEqual } from "node:crypto";
import { fnmatch } from "../../formats/fnmatch.ts";
import { numberOf } from "../../value/value.ts";
import type { Core } from "../core.ts";
import { announceLink } from "../events/announce.ts";
import { BoxKey } from "./boxes.ts";
import { bytesField, field, neededText, Refused, setReturnAside, textField } from "./fields.ts";
import { Nonces } from "./nonces.ts";
import { isTokenOf, type MasterRsa } from "./rsa.ts";

export class Session {
  key = new BoxKey();
  nonces = new Nonces();
  /** Aborted when the minion's key is withdrawn. */
  readonly ended = new AbortController();
  /** Since the master started. */
  hasProvedVersion3 = false;
  /** Its `salt/auth` event waits for a proved request, since a sign-in is anybody's. */
  isAnnounced = false;
  private token: Uint8Array | undefined;

  constructor(
    readonly id: string,
    readonly publicKey: string,
  ) {}

  hasToken(token: Uint8Array | undefined): boolean {
    if (token && !this.token && isTokenOf(this.publicKey, token)) this.token = Uint8Array.from(token);
    return !!token && token.length === this.token?.length && timingSafeEqual(token, this.token);
  }

  /** No request that was sealed before can be replayed after this. */
  renewKey(): void {
    this.key = new BoxKey();
    this.nonces = new Nonces();
  }
}

export interface Opened {
  /** Undefined for the requests of version 2 that name no minion. */
  readonly session: Session | undefined;
  readonly key: BoxKey;
  readonly load: Uint8Array;
  readonly returned: Uint8Array;
  readonly nonce: string;
  /** By the minion's clock, in seconds. Version 2 has none. */
  readonly time: number | undefined;
  /** The request has the minion's token, so no other minion made it. */
  readonly isProved: boolean;
}

export class Sessions {
  private current: { readonly key: BoxKey; readonly proof: Uint8Array } | undefined;
  private readonly sessions = new Map<string, Session>();

  constructor(
    private readonly core: Core,
    private readonly rsa: MasterRsa,
  ) {}

  /** Made at first use, so that withdrawing a thousand keys costs one signature. */
  get shared(): NonNullable<Sessions["current"]> {
    if (this.current) return this.current;
    const key = new BoxKey();
    const digest = new Bun.CryptoHasher("sha256").update(key.text).digest("hex");
    this.current = { key, proof: this.rsa.signShort(Buffer.from(digest)) };
    return this.current;
  }

  /** Undefined unless the id has an accepted Salt key. */
  of(id: string): Session | undefined {
    const publicKey = this.core.keys.saltKeyOf(id);
    if ((this.sessions.get(id)?.publicKey ?? publicKey) !== publicKey) this.drop(id);
    return publicKey === undefined
      ? undefined
      : this.sessions.getOrInsertComputed(id, () => new Session(id, publicKey));
  }

  /** A minion that had a session may know the shared key, so that is renewed. */
  drop(id: string): void {
    this.sessions.get(id)?.ended.abort(new Refused("its key was withdrawn"));
    if (this.sessions.delete(id)) this.renewShared();
  }

  renewShared(): void {
    this.current = undefined;
  }

  mayUseVersion2(id: string): boolean {
    const { config, roster } = this.core;
    return config.salt_minions_v2.some((glob) => fnmatch(id, glob)) && !roster.record(id)?.presence.isVersion3;
  }

  /** Undefined if the box does not open, which is how a minion learns that it must sign in again. */
  async open(envelope: Uint8Array, version: number): Promise<Opened | undefined> {
    const named = version >= 3 ? this.of(neededText(envelope, "id")) : undefined;
    const key = version >= 3 ? named?.key : this.core.config.salt_minions_v2.length > 0 && this.shared.key;
    const box = bytesField(envelope, "load");
    const whole = key && box ? await key.open(box) : undefined;
    if (!key || !whole || (named && key !== named.key)) return undefined;
    const { load, returned } = setReturnAside(whole);
    const nonce = textField(load, "nonce") ?? "";
    if (!/^\w{32}$/.test(nonce)) throw new Refused("it is malformed, or has no nonce");
    const id = textField(load, "id");
    if (named && id !== named.id) throw new Refused(`${named.id} claims the id of another minion`);
    if (!named && id !== undefined && !this.mayUseVersion2(id))
      throw new Refused(`${JSON.stringify(id)} may not use version 2 of the protocol; see salt_minions_v2`);
    const session = named ?? (id === undefined ? undefined : this.of(id));
    if (id !== undefined && (!session || session.ended.signal.aborted)) return undefined;
    const isProved = session?.hasToken(bytesField(load, "tok")) ?? false;
    if (named && !isProved) throw new Refused(`it lacks the token of ${named.id}`);
    if (session && isProved && !session.isAnnounced) {
      session.isAnnounced = true;
      announceLink(this.core.events, session, false);
    }
    if (named) {
      named.hasProvedVersion3 = true;
      this.core.roster.noteVersion3(named.id);
    }
    const time = named && Number(numberOf(field(load, "ts")) ?? 0);
    return { session, key, load, returned, nonce, time, isProved };
  }
}
