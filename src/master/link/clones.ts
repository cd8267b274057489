// The hosts that are being refused because another with the same id and key has the link.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import { type Dict, dict } from "../../value/value.ts";

export interface Whereabouts {
  readonly address: string;
  /** An older minion tells neither. */
  readonly name: string | undefined;
  readonly mark: string | undefined;
}

interface Sighting {
  readonly clone: Whereabouts;
  readonly holder: Whereabouts;
  readonly at: number;
}

export const hostFields = ({ address, name }: Whereabouts): Dict => dict({ address, host: name ?? null });

export class CloneRegister {
  private readonly sightings = new Map<string, Sighting[]>();

  constructor(private readonly clock: Clock) {}

  /** True if this clone is news. */
  note(id: string, clone: Whereabouts, holder: Whereabouts): boolean {
    const recent = this.recent(id);
    const others = recent.filter((seen) => seen.clone.mark !== clone.mark || seen.clone.address !== clone.address);
    if (others.length >= limits.clonesNamedMax) return false;
    this.sightings.set(id, [...others, { clone, holder, at: this.clock.steadyMs() }]);
    return others.length === recent.length;
  }

  forget(id: string): void {
    this.sightings.delete(id);
  }

  /** By id: the host that has the link, and those that were refused. */
  report(): Dict {
    const report: Dict = new Map();
    for (const id of this.sightings.keys()) {
      const recent = this.recent(id);
      const last = recent.at(-1);
      if (!last) this.forget(id);
      else
        report.set(
          id,
          dict({ holder: hostFields(last.holder), refused: recent.map(({ clone }) => hostFields(clone)) }),
        );
    }
    return report;
  }

  private recent(id: string): Sighting[] {
    return this.sightings.get(id)?.filter(({ at }) => this.clock.steadyMs() - at < limits.cloneShownMs) ?? [];
  }
}
