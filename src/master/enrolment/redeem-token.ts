// Admits a key that comes with proof of a join token.
import type { Clock } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { keyMatcher } from "../../runners/wheel/key-views.ts";
import { type JoinTokenRecord, type TokenUse, tokenState } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import type { TokenAnswer, TokenOffer, TokenRefusal } from "../../wire/join.ts";
import { isSameProof, proofOf, tokenOf } from "../../wire/join-token.ts";
import type { KeyPair } from "../../wire/link-keys.ts";
import type { AuditLog } from "../audit/log.ts";
import type { Roster } from "../hosts/roster.ts";
import type { keyVerdicts } from "./autosign.ts";
import type { KeyRing } from "./keys.ts";

export interface RedeemParts {
  readonly keyPair: KeyPair;
  readonly store: Store;
  readonly keys: KeyRing;
  readonly roster: Roster;
  readonly verdictFor: ReturnType<typeof keyVerdicts>;
  readonly clock: Clock;
  readonly log: Logger;
  readonly audit: AuditLog;
}

/** A minion keeps trying, and anybody can send a wrong token, so refusals are logged once and only so many a period. */
const REFUSALS_LOGGED_MAX = 100;
const REFUSALS_PERIOD_MS = 600_000;

export class Redeemer {
  private readonly logged = new Set<string>();
  private periodEndsAt = 0;

  constructor(private readonly parts: RedeemParts) {}

  async redeem(offer: TokenOffer, address: string): Promise<TokenAnswer> {
    const { keyPair, keys, verdictFor } = this.parts;
    const token = tokenOf(keyPair, offer.token);
    // A stranger's request ends here, before it costs the store anything.
    let refusal: TokenRefusal | undefined = "wrong";
    if (isSameProof(offer.proof, proofOf("offer", token, offer))) {
      const isBarred = (await verdictFor(offer.id)) === "rejected";
      refusal = await keys.inTurn(() => this.admit(offer, isBarred, address));
    }
    if (refusal === undefined) return { proof: proofOf("admission", token, offer) };
    const details = { operation: "join", minion: offer.id, id: offer.token, cause: refusal };
    this.parts.audit.refusal({ via: "join", address }, details);
    this.logRefusal(offer, refusal, address);
    return { refusal };
  }

  private async admit(offer: TokenOffer, isBarred: boolean, address: string): Promise<TokenRefusal | undefined> {
    const { keys, roster, clock, log, audit } = this.parts;
    const { id, publicKey } = offer;
    // A repeat, which changes nothing: an offer does not prove that its sender holds the key, so it may set no labels.
    if (keys.ownerOf(publicKey) === id) return undefined;
    const use = { token: offer.token, minion: id, publicKey };
    const token = await this.usable(use);
    if (typeof token === "string") return token;
    const obstacle = isBarred ? "rejected" : keys.obstacleTo(id, publicKey);
    if (obstacle) return obstacle;
    const { labels } = token;
    try {
      await keys.admit(id, publicKey, { op: "spendToken", use, at: clock.wallMs() }, { op: "putMinion", id, labels });
    } catch (error) {
      const since = await this.usable(use);
      if (typeof since === "string") return since;
      throw error;
    }
    roster.noteLabels(id, labels);
    audit.note("join_token", { via: "join", address }, { action: "use", id: token.id, minion: id });
    log.info("A join token admitted a minion.", { minion: id, token: token.id, address });
    return undefined;
  }

  private async usable(use: TokenUse): Promise<JoinTokenRecord | TokenRefusal> {
    const { store, clock } = this.parts;
    const token = await store.joinToken(use.token);
    if (!token) return "unknown";
    const state = tokenState(token, clock.wallMs());
    if (state !== "valid") return state;
    if (!keyMatcher(token.pattern)(use.minion)) return "unmatched";
    // Or else a replay, or the minion itself, would undo the deletion of its key.
    return (await store.hasTokenUse(use)) ? "deleted" : token;
  }

  private logRefusal({ id, token }: TokenOffer, cause: TokenRefusal, address: string): void {
    const { clock, log } = this.parts;
    if (clock.steadyMs() >= this.periodEndsAt) {
      this.periodEndsAt = clock.steadyMs() + REFUSALS_PERIOD_MS;
      this.logged.clear();
    }
    const entry = `${id} ${token} ${cause}`;
    if (this.logged.has(entry) || this.logged.size >= REFUSALS_LOGGED_MAX) return;
    this.logged.add(entry);
    log.warning("Refused a join token.", { minion: id, token, cause, address });
  }
}
