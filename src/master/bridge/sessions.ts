// The keys that Salt minions are handed, and the checks that tie a request to one minion.
import { timingSafeEqual } from "node:crypto";
import { limits } from "../../config/limits.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import { bodyFault } from "../../wire/checked.ts";
import type { Core } from "../core.ts";
import { BoxKey } from "./boxes.ts";
import { bytesField, field, neededText, Refused, textField } from "./fields.ts";
import { isTokenOf, type MasterRsa } from "./rsa.ts";

export class Session {
  readonly key = new BoxKey();
  /** Aborted when the minion's key is withdrawn. */
  readonly ended = new AbortController();
  hasProvedVersion3 = false;
  private token: Uint8Array | undefined;
  /** With the minion's own time of each. */
  private readonly nonces = new Map<string, number>();
  private forgottenUntil = Number.NEGATIVE_INFINITY;

  constructor(
    readonly id: string,
    readonly publicKey: string,
  ) {}

  hasToken(token: Uint8Array | undefined): boolean {
    if (token && !this.token && isTokenOf(this.publicKey, token)) this.token = Uint8Array.from(token);
    return !!token && token.length === this.token?.length && timingSafeEqual(token, this.token);
  }

  /** Notes the request, and says whether it may have come before. */
  isRepeat(nonce: string, time: number | undefined): boolean {
    if (this.nonces.has(nonce) || (time ?? Number.POSITIVE_INFINITY) < this.forgottenUntil) return true;
    this.nonces.set(nonce, time ?? Number.NEGATIVE_INFINITY);
    for (const [oldest, at] of this.nonces) {
      if (this.nonces.size <= limits.saltNoncesMax) break;
      this.nonces.delete(oldest);
      this.forgottenUntil = at;
    }
    return false;
  }
}

export interface Opened {
  /** Undefined for the requests of version 2 that name no minion. */
  readonly session: Session | undefined;
  readonly key: BoxKey;
  readonly load: Uint8Array;
  readonly nonce: string;
  readonly isRepeat: boolean;
  /** The request has the minion's token, so no other minion made it. */
  readonly isProved: boolean;
}

export class Sessions {
  shared: { readonly key: BoxKey; readonly proof: Uint8Array };
  private readonly sessions = new Map<string, Session>();

  constructor(
    private readonly core: Core,
    private readonly rsa: MasterRsa,
  ) {
    this.shared = this.newShared();
  }

  /** Undefined unless the id has an accepted Salt key. */
  of(id: string): Session | undefined {
    const publicKey = this.core.keys.saltKeyOf(id);
    if (this.sessions.get(id)?.publicKey !== publicKey) this.drop(id);
    return publicKey === undefined
      ? undefined
      : this.sessions.getOrInsertComputed(id, () => new Session(id, publicKey));
  }

  /** Says whether the id had a session. */
  drop(id: string): boolean {
    this.sessions.get(id)?.ended.abort(new Refused("its key was withdrawn"));
    return this.sessions.delete(id);
  }

  renewShared(): void {
    this.shared = this.newShared();
  }

  mayUseVersion2(id: string): boolean {
    return this.core.config.salt_minions_v2.some((glob) => fnmatch(id, glob)) && !this.of(id)?.hasProvedVersion3;
  }

  /** Undefined if the box does not open, which is how a minion learns that it must sign in again. */
  async open(envelope: Uint8Array, version: number): Promise<Opened | undefined> {
    const named = version >= 3 ? this.of(neededText(envelope, "id")) : undefined;
    const key = version >= 3 ? named?.key : this.core.config.salt_minions_v2.length > 0 && this.shared.key;
    const box = bytesField(envelope, "load");
    const load = key && box ? await key.open(box) : undefined;
    if (!key || !load) return undefined;
    const fault = bodyFault(load);
    if (fault !== undefined) throw new Refused(`it is malformed: ${fault}`);
    const nonce = textField(load, "nonce") ?? "";
    if (!/^\w{32}$/.test(nonce)) throw new Refused("it has no nonce");
    const id = textField(load, "id");
    if (named && id !== named.id) throw new Refused(`${named.id} claims the id of another minion`);
    if (!named && id !== undefined && !this.mayUseVersion2(id))
      throw new Refused(`${JSON.stringify(id)} may not use version 2 of the protocol; see salt_minions_v2`);
    const session = named ?? (id === undefined ? undefined : this.of(id));
    if (id !== undefined && (!session || session.ended.signal.aborted)) return undefined;
    const isProved = session?.hasToken(bytesField(load, "tok")) ?? false;
    if (named && !isProved) throw new Refused(`it lacks the token of ${named.id}`);
    if (named) named.hasProvedVersion3 = true;
    const time = field(load, "ts");
    const isRepeat = session?.isRepeat(nonce, typeof time === "number" ? time : undefined) ?? false;
    return { session, key, load, nonce, isRepeat, isProved };
  }

  private newShared(): Sessions["shared"] {
    const key = new BoxKey();
    return {
      key,
      proof: this.rsa.signShort(Buffer.from(new Bun.CryptoHasher("sha256").update(key.text).digest("hex"))),
    };
  }
}
