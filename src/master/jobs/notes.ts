// Records that show at once and are written a little later, all together.
import type { Clock, Timer } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { isFinal } from "../../store/records.ts";
import { Stale } from "../../store/stale.ts";
import type { Change, Store } from "../../store/store.ts";
import { messageOf } from "../../value/failure.ts";
import type { OpenHost } from "./open-job.ts";
import type { Reach } from "./reach.ts";

/** A short job's `running` note is overtaken by its return, and so costs no write. */
const DELAY_MS = 100;

export class Notes {
  /** The hosts whose records the store does not have. One stays for as long as this master may not write it. */
  readonly unwritten = new Set<OpenHost>();
  private timer: Timer | undefined;

  constructor(
    private readonly parts: { readonly store: Store; readonly clock: Clock; readonly log: Logger },
    private readonly reach: Reach,
  ) {}

  add(host: OpenHost): void {
    this.unwritten.add(host);
    this.timer ??= this.parts.clock.after(DELAY_MS, () => void this.write());
  }

  async write(): Promise<void> {
    this.timer?.cancel();
    this.timer = undefined;
    const due = [...this.unwritten].filter((host) => isFinal(host.record) || this.reach.mayNote(host));
    for (const host of due) this.unwritten.delete(host);
    // A host that is being written has a newer record on its way, which a note must not follow.
    const hosts = due.filter((host) => !host.writing && !isFinal(host.record));
    if (hosts.length === 0) return;
    const changes = hosts.map(({ open, record }): Change => ({ op: "updateHost", jid: open.job.jid, host: record }));
    await this.parts.store.write(changes).catch((error) => {
      if (!(error instanceof Stale)) return this.parts.log.error(messageOf(error));
      // One host has moved, and the others' notes still hold.
      for (const host of hosts) this.add(host);
    });
  }
}
