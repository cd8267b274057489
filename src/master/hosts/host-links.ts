// Each minion's live link. While a host is being moved it has two: Salt's and our own.
import { SALT_JOURNAL } from "../../store/records.ts";
import type { Phase, ToMinion } from "../../wire/messages.ts";
import type { MinionKind } from "../../wire/move-operations.ts";

/** A minion's live link, whatever carries it. */
export interface HostLink {
  readonly journalId: string;
  /** The minion's own name for it, and where it comes from. The other masters of a cluster are told. */
  readonly name?: string | undefined;
  readonly address?: string | undefined;
  /** When this host, a clone, got the place of another. Its copy of the journal vouches for no earlier job. */
  readonly tookOverAt?: number | undefined;
  /** Tells the host from its clones. */
  readonly mark?: string | undefined;
  /** The upgrade that it belongs to is not over. */
  readonly isOnProbation?: boolean | undefined;
  readonly clockSkewMs?: number | undefined;
  /** The jobs that the minion held when the link came up. It has started no other since that journal began. */
  readonly inventory: ReadonlyMap<string, Phase>;
  /** What the minion's own clock will read, at the least, at this time on the master's. */
  clockAt(wallMs: number): number;
  send(message: ToMinion, body?: Uint8Array): void;
  /** For a host that has no journal, and so is never sent a job twice: finds out what has become of one. */
  inquire?(jid: string): void;
}

export const journalKind = (journalId: string): MinionKind => (journalId === SALT_JOURNAL ? "salt" : "saltbox");

/** A link, and what its daemon said of itself. */
export interface Arrival {
  readonly link: HostLink;
  readonly release: string | undefined;
  readonly grains: Uint8Array | undefined;
}

export class HostLinks {
  /** These get new jobs. */
  readonly serving = new Map<string, HostLink>();
  private readonly spares = new Map<string, Arrival>();

  ofKind(id: string, kind: MinionKind): HostLink | undefined {
    return [this.serving.get(id), this.spares.get(id)?.link].find(
      (link) => link && journalKind(link.journalId) === kind,
    );
  }

  spareOf(id: string): Arrival | undefined {
    return this.spares.get(id);
  }

  /** A Salt minion that comes up beside ours does not take its jobs. Says whether this was one. */
  setAside(id: string, arrival: Arrival): boolean {
    const serving = this.serving.get(id);
    const gives =
      journalKind(arrival.link.journalId) === "salt" && !!serving && journalKind(serving.journalId) === "saltbox";
    if (gives) this.spares.set(id, arrival);
    return gives;
  }

  /** A serving link of the other kind becomes the spare, with what `former` says of it. */
  serve(id: string, link: HostLink, former: Omit<Arrival, "link">): void {
    const serving = this.serving.get(id);
    if (serving && journalKind(serving.journalId) !== journalKind(link.journalId))
      this.spares.set(id, { ...former, link: serving });
    this.serving.set(id, link);
  }

  dropSpare(id: string): void {
    this.spares.delete(id);
  }

  forget(id: string): void {
    this.serving.delete(id);
    this.spares.delete(id);
  }
}
