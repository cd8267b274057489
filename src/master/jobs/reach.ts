// Which link a job's host is reached by, and so which master decides about it. In a cluster, the master that has a
// host's link decides about the jobs that were sent to it. The leader decides all else.
import { MASTER_HOST, RESTORED_JOURNAL } from "../../store/records.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { type HostLink, journalKind } from "../hosts/host-links.ts";
import type { Roster } from "../hosts/roster.ts";
import type { Facts } from "./decide.ts";
import type { OpenHost } from "./open-job.ts";

const journalOf = ({ record: { journalId } }: OpenHost) => (journalId === RESTORED_JOURNAL ? undefined : journalId);

export class Reach {
  constructor(
    private readonly roster: Roster,
    private readonly cluster: Cluster | undefined,
  ) {}

  /** This master's own. */
  linkOf(host: OpenHost): HostLink | undefined {
    const link = this.anyLinkOf(host);
    return link && this.roster.isClaimed(link) ? link : undefined;
  }

  decides(host: OpenHost): boolean {
    const { cluster } = this;
    if (!cluster) return true;
    if (host.record.sentAt === undefined) return cluster.isLeader;
    return this.linkOf(host) ? true : cluster.isLeader && !this.anyLinkOf(host) && !this.isElsewhere(host);
  }

  /** A note shows before it is stored, so it is only for what no other master can be deciding meanwhile. */
  mayNote(host: OpenHost): boolean {
    return !this.cluster || (host.record.sentAt !== undefined && this.linkOf(host) !== undefined);
  }

  /** Another master sends what was sent while it has the link. */
  noteWhereabouts(host: OpenHost): void {
    if (this.cluster && host.record.sentAt !== undefined && this.isElsewhere(host)) host.mayHaveLeft = true;
  }

  /** `host` is undefined for a job that is being made. */
  linkFacts(jid: string, minion: string, host: OpenHost | undefined): Facts["link"] {
    const { sentAt } = host?.record ?? {};
    if (!host || sentAt === undefined) {
      const journalId = (this.roster.linkTo(minion) ?? this.roster.linkElsewhere(minion))?.journalId;
      return journalId === undefined ? undefined : { journalId, phase: undefined, isSynced: false, isUnsure: false };
    }
    const link = this.linkOf(host);
    const isAnothers = Math.max(sentAt, host.open.job.createdAt) < (link?.tookOverAt ?? 0);
    return (
      link && {
        journalId: isAnothers ? "" : link.journalId,
        phase: link.inventory.get(jid),
        isSynced: host.syncedLink === link,
        isUnsure: link.inquire !== undefined && host.mayHaveLeft,
      }
    );
  }

  private anyLinkOf(host: OpenHost): HostLink | undefined {
    const { minion } = host.record;
    const journalId = journalOf(host);
    const link = this.roster.linkFor(minion, journalId);
    // Each master runs its own runners.
    const isAnothers = this.cluster && minion === MASTER_HOST && (journalId ?? link?.journalId) !== link?.journalId;
    return isAnothers ? undefined : link;
  }

  private isElsewhere(host: OpenHost): boolean {
    const { cluster, roster } = this;
    const journalId = journalOf(host);
    if (host.record.minion === MASTER_HOST)
      return cluster?.members.some(({ id, journal }) => id !== cluster.id && journal === journalId) ?? false;
    const held = roster.linkElsewhere(host.record.minion);
    return held !== undefined && journalKind(held.journalId) === journalKind(journalId ?? held.journalId);
  }
}
