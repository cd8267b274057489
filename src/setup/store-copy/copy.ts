// Copies one store to another a page at a time, and reads the copy back before it counts.
import { noteGarbage } from "../../host/garbage.ts";
import { storableText } from "../../store/postgres/connections.ts";
import type { Presence } from "../../store/records.ts";
import { hostIn, type Row, type Source, TABLES, type Table, type Target } from "../../store/transfer.ts";
import { Failure } from "../../value/failure.ts";

/** Where a store is kept. Its methods refuse one that a master is using. */
export interface Place {
  /** For messages. */
  readonly name: string;
  read<Result>(work: (source: Source) => Promise<Result>): Promise<Result>;
  /** It must be empty, and stays so unless `work` succeeds. */
  fill<Result>(work: (target: Target) => Promise<Result>): Promise<Result>;
}

export type Counts = ReadonlyMap<Table, number>;
export type OnProgress = (doing: "Copying" | "Verifying", table: Table, rows: number) => void;

/** What the engines keep in different ways is made the same: the order of fields, those left out, and NUL in a text. */
function canonical(value: unknown): unknown {
  if (typeof value === "string") return storableText(value);
  if (value instanceof Uint8Array) return Bun.SHA256.hash(value, "hex");
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).filter(([, field]) => (field ?? null) !== null);
  return fields.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, field]) => [name, canonical(field)]);
}

/** A sum of hashes, since the engines give rows in different orders. */
class Digest {
  rows = 0;
  sum = 0n;

  async add(page: readonly Row[]): Promise<void> {
    this.rows += page.length;
    for (const row of page) {
      const text = JSON.stringify(canonical(row));
      this.sum += BigInt(`0x${Bun.SHA256.hash(text, "hex")}`);
      for (const value of Object.values(row)) if (value instanceof Uint8Array) noteGarbage(2 * value.length);
    }
    // SQLite never waits, and garbage is collected between turns.
    await new Promise(setImmediate);
  }
}

function portable({ name }: Table, row: Row): Row {
  if (name === "hosts") return { ...row, record: { ...hostIn(row), hasBody: hostIn(row).hasBody ?? false } };
  // A link names a master by its number in one cluster. Without it, the host is expected back.
  return name === "minions" && row.presence
    ? { ...row, presence: { ...(row.presence as Presence), link: undefined } }
    : row;
}

async function transfer(source: Source, target: Target, onProgress: OnProgress | undefined): Promise<Counts> {
  const digests = new Map(TABLES.map((table) => [table, new Digest()]));
  for (const [table, digest] of digests) {
    for await (const page of source.pages(table)) {
      const rows = page.map((row) => portable(table, row));
      await Promise.all([target.add(table, rows), digest.add(rows)]);
      onProgress?.("Copying", table, digest.rows);
    }
  }
  const lastEventNumber = Math.max(await source.lastEventNumber(), await target.lastEventNumber());
  await target.finish(lastEventNumber, source.fingerprint);
  for (const [table, wanted] of digests) {
    const found = new Digest();
    for await (const page of target.pages(table)) {
      await found.add(page);
      onProgress?.("Verifying", table, found.rows);
    }
    if (found.sum !== wanted.sum)
      throw new Failure(
        `The copy differs from the original in its table '${table.name}', with ${found.rows} rows for ${wanted.rows}.`,
      );
  }
  if ((await target.lastEventNumber()) !== lastEventNumber)
    throw new Failure("The copy would give events numbers that have been used.");
  return new Map(Array.from(digests, ([table, { rows }]) => [table, rows]));
}

export const copyBetween = (
  from: Pick<Place, "read">,
  to: Pick<Place, "fill">,
  onProgress?: OnProgress,
): Promise<Counts> => from.read((source) => to.fill((target) => transfer(source, target, onProgress)));
