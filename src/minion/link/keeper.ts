// Keeps a link to one master: it looks the names up, enrols if need be, connects, and starts over when that is lost.
// Nothing that a peer says makes it stop trying.
import { hostname } from "node:os";
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { explain, Failure } from "../../value/failure.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { readToken } from "../../wire/join-token.ts";
import { readPinnedKey } from "../../wire/link-keys.ts";
import { Unavailable } from "../../wire/local.ts";
import { enrol, KeyPending } from "./enrol.ts";
import { hostMark } from "./host-mark.ts";
import { Unreachable } from "./join-client.ts";
import { answerMs, masterAddresses } from "./masters.ts";
import { type Answer, LinkSession, type SessionParts, TOO_SLOW } from "./session.ts";
import { masterOfToken, redeemToken } from "./token.ts";
import { checkFinger } from "./trust.ts";

interface KeeperParts extends SessionParts {
  readonly config: MinionConfig;
  onLost(): void;
}

const FIRST_PAUSE_MS = 100;
/** A link that lasted this long was sound, and its loss starts the back-off afresh. */
const SOUND_MS = 5000;
/** How long a request waits for a link before its sender is told why there is none. */
const LINK_WAIT_MS = 1000;
const GOODBYE_MS_MAX = 300;
const REMINDER_MS = 600_000;

export class LinkKeeper {
  /** Why there is no link, in words for an operator. */
  trouble = "The minion is still connecting to the master.";
  private session: LinkSession | undefined;
  private welcomed = Promise.withResolvers<void>();
  private readonly reported = new Map<string, number>();
  private isPending = false;
  private isStopped = false;
  private failedToken: string | undefined;
  private lastLink = "";
  private lastAddress: string | undefined;
  /** In a row: rounds without a sound link, links that were not sound, and rounds in which no master answered. */
  private failures = 0;
  private shortLinks = 0;
  private silentRounds = 0;

  constructor(private readonly parts: KeeperParts) {}

  get live(): LinkSession | undefined {
    return this.session?.isWelcomed ? this.session : undefined;
  }

  async request(operation: string, body: Uint8Array): Promise<Answer> {
    if (!this.live) await Promise.race([this.welcomed.promise, Bun.sleep(LINK_WAIT_MS)]);
    if (!this.live) throw new Unavailable(this.trouble);
    return this.live.request(operation, body);
  }

  async run(): Promise<void> {
    for (; !this.isStopped; this.failures++) {
      await this.goRound();
      const ceilingMs = this.isPending
        ? limits.joinRetryMs
        : Math.min(limits.reconnectMsMax, FIRST_PAUSE_MS * 2 ** this.failures);
      // The jitter spreads out a fleet that lost its master all at once.
      await Bun.sleep(ceilingMs * (0.5 + Math.random() / 2));
    }
  }

  /** Tries each master, until one gives a link and that link ends. The names may point elsewhere by then. */
  private async goRound(): Promise<void> {
    const { config, clock } = this.parts;
    let answer: unknown;
    const note = (error: unknown, isShown = true) => {
      if (!(error instanceof Unreachable || answer instanceof KeyPending)) answer = error;
      this.warn(error);
      // What one master has said tells more than another's silence.
      if (answer !== undefined || isShown) this.trouble = explain(answer ?? error);
    };
    const found = await masterAddresses(config, this.silentRounds, (error) => note(error, !this.isPending));
    const addresses = found.sort((a, b) => Number(a === this.lastAddress) - Number(b === this.lastAddress));
    const waitMs = answerMs(addresses.length, this.silentRounds);
    for (const address of addresses) {
      const startedAt = clock.steadyMs();
      const isShown = !this.isPending || address === addresses.at(-1);
      if (!(await this.visit(address, waitMs).catch((error) => note(error, isShown)))) continue;
      this.shortLinks = clock.steadyMs() - startedAt > SOUND_MS ? 0 : this.shortLinks + 1;
      // There is no cause to hold back until each of the other masters has had its turn.
      this.failures = Math.max(0, this.shortLinks - (addresses.length - 1));
      this.silentRounds = 0;
      this.lastAddress = address;
      return;
    }
    this.isPending = answer instanceof KeyPending;
    this.silentRounds = answer === undefined ? this.silentRounds + 1 : 0;
  }

  async stop(backWithinMs?: number): Promise<void> {
    this.isStopped = true;
    const { live } = this;
    const goodbye = { type: "goodbye", ...(backWithinMs !== undefined && { backWithinMs }) } as const;
    if (live) await Promise.race([live.send(goodbye, NO_BODY).then(() => live.ended), Bun.sleep(GOODBYE_MS_MAX)]);
    this.session?.close("the minion is stopping");
  }

  /** Resolves to true after a link that was up has ended. Throws if none came up. */
  private async visit(address: string, waitMs: number): Promise<true> {
    const { config } = this.parts;
    const pinned = readPinnedKey(config.pki_dir);
    if (pinned !== undefined) checkFinger(config, pinned);
    // A minion that is known never needs the join port, and one that is waiting does not try the link each time.
    const isWorthTrying = pinned !== undefined && !this.isPending;
    if (isWorthTrying && (await this.connect(address, pinned, waitMs))) return true;
    const masterKey = await this.enrolAt(address, pinned !== undefined, waitMs);
    if (await this.connect(address, masterKey, waitMs)) return true;
    throw new Unreachable(
      `The master at ${address} accepts this key, but its port ${config.link_port} gave no link. Check 'link_port'.`,
    );
  }

  /** A minion with a token never trusts on first use. One that knows its master can do without a token that fails. */
  private async enrolAt(address: string, isPinned: boolean, waitMs: number): Promise<string> {
    const { config, id, keyPair } = this.parts;
    const offer = { id, publicKey: keyPair.publicKey };
    const given = config.join_token;
    if (given && given !== this.failedToken) {
      try {
        const token = readToken(given);
        const masterKey = await masterOfToken(config, address, token, waitMs);
        await redeemToken(config, { address, masterKey }, token, offer);
        return masterKey;
      } catch (error) {
        if (!isPinned || error instanceof Unreachable) throw error;
        this.failedToken = given;
        this.warn(error);
      }
    }
    return enrol(config, address, offer, waitMs);
  }

  private async connect(address: string, masterKey: string, waitMs: number): Promise<boolean> {
    const { config, purpose, clock, log, onWelcome, onLost } = this.parts;
    if (this.isStopped) return true;
    const link = crypto.randomUUID();
    const host =
      purpose === "daemon"
        ? { name: hostname(), mark: hostMark(config.data_dir), link, lastLink: this.lastLink, wallMs: clock.wallMs() }
        : undefined;
    const session = new LinkSession(
      address,
      config.link_port,
      masterKey,
      {
        ...this.parts,
        onWelcome: (welcomed) => {
          log.info("Connected to the master.", { address, id: config.id });
          this.lastLink = link;
          this.reported.clear();
          this.isPending = false;
          onWelcome(welcomed);
          this.welcomed.resolve();
        },
      },
      host,
      waitMs,
    );
    this.session = session;
    const { reason, wasRefused } = await session.ended;
    this.session = undefined;
    if (wasRefused) throw new Failure(`The master refused the link. ${reason}`);
    // With other masters to try, its join port is not waited for as well.
    if (reason === TOO_SLOW && waitMs < limits.handshakeMsMax)
      throw new Unreachable(
        `Cannot reach a master at ${address} port ${config.link_port} (no answer). Check that it runs, and 'master' and 'link_port'.`,
      );
    if (!session.isWelcomed) return false;
    this.welcomed = Promise.withResolvers();
    onLost();
    if (this.isStopped) return true;
    this.trouble = `The link to the master at ${address} was lost: ${reason}.`;
    this.warn(new Failure(this.trouble));
    return true;
  }

  /** The same trouble is logged once, and then only now and again. */
  private warn(error: unknown): void {
    const { log, clock } = this.parts;
    const trouble = explain(error);
    if (clock.steadyMs() < (this.reported.get(trouble) ?? 0)) return;
    if (this.reported.size > 64) this.reported.clear();
    this.reported.set(trouble, clock.steadyMs() + REMINDER_MS);
    log.warning(trouble);
  }
}
