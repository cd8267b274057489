// Logins and API tokens. The store has only each token's hash, and is asked every time, so a revoked one is out at once.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import type { Identity, Login } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { Failure } from "../../value/failure.ts";
import { Denied } from "../../wire/local.ts";

/** Salt's tokens have as many. */
const TOKEN_BYTES = 20;

export const idOf = (token: string): string => new Bun.CryptoHasher("sha256").update(token).digest("hex");

/** As it is listed and logged. It is enough to revoke the token by. */
export const shortId = ({ id }: Login): string => id.slice(0, 12);

export class Logins {
  /** Tells the requests that are under way that a login has ended. */
  readonly onClosed = new Set<(id: string) => void>();

  constructor(
    private readonly store: Store,
    private readonly clock: Pick<Clock, "wallMs">,
  ) {}

  /** Without `lifeMs`, it lasts until it is revoked. */
  async open(identity: Identity, kind: Login["kind"], lifeMs: number | undefined, note?: string) {
    const createdAt = this.clock.wallMs();
    const token = crypto.getRandomValues(new Uint8Array(TOKEN_BYTES)).toHex();
    const expiresAt = lifeMs === undefined ? undefined : createdAt + Math.round(lifeMs);
    const login: Login = { ...identity, id: idOf(token), kind, createdAt, expiresAt, note };
    if (kind === "api" && (await this.list()).filter((other) => other.kind === "api").length >= limits.apiTokensMax)
      throw new Failure(`There are ${limits.apiTokensMax} API tokens. Revoke some.`);
    await this.store.write([{ op: "addLogin", login, sessionsMax: limits.sessionsPerUserMax }]);
    return { token, login };
  }

  async find(token: string): Promise<Login> {
    const login = await this.store.login(idOf(token));
    if (login && this.isLive(login)) return login;
    throw new Denied("unauthenticated", "The token is unknown, revoked or expired. Log in again.");
  }

  async list(): Promise<Login[]> {
    return (await this.store.logins()).filter((login) => this.isLive(login));
  }

  /** The start of the id is enough. */
  async revoke(id: string): Promise<Login> {
    const [login, other] = (await this.list()).filter((each) => each.id.startsWith(id));
    if (!login || other)
      throw new Failure(`${other ? "Several tokens have" : "No token has"} an id that starts with ${id}.`);
    await this.close(login.id);
    return login;
  }

  async close(id: string): Promise<void> {
    await this.store.write([{ op: "deleteLogin", id }]);
    this.noteClosed(id);
  }

  noteClosed(id: string): void {
    for (const listener of this.onClosed) listener(id);
  }

  isLive({ expiresAt }: Login): boolean {
    return expiresAt === undefined || this.clock.wallMs() < expiresAt;
  }
}
