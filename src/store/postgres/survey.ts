// A look at a database that changes nothing in it.
import { Failure } from "../../value/failure.ts";
import type { DatabaseAddress } from "./address.ts";
import { Connections, faultOf, type Query } from "./connections.ts";
import { formatOf } from "./schema.ts";

export interface Survey {
  /** The names of those that hold a lease. */
  readonly masters: readonly string[];
  /** Of the masters' key, once that is known. */
  readonly fingerprint: string | null;
  readonly acceptedKeys: number;
}

export const cannotUse = (address: DatabaseAddress, error: unknown): Failure =>
  new Failure(`Cannot use ${address.name}: ${faultOf(error)}.`);

export async function surveyOn(query: Query): Promise<Survey | undefined> {
  const sql = `SELECT master_key AS fingerprint, (SELECT count(*)::integer FROM keys WHERE state = 'accepted') AS "acceptedKeys",
    to_jsonb(ARRAY(SELECT name FROM members WHERE expires_at > clock_timestamp() ORDER BY id)) AS masters FROM cluster`;
  return (await query<Survey>(sql))[0];
}

/** Undefined if it holds no store yet. */
export async function survey(address: DatabaseAddress): Promise<Survey | undefined> {
  using connections = new Connections(address, false);
  const query = connections.on("read");
  try {
    return (await formatOf(query)) > 0 ? await surveyOn(query) : undefined;
  } catch (error) {
    throw cannotUse(address, error);
  }
}

export function refuseIfUsed(address: DatabaseAddress, found: Survey | undefined): void {
  if (!found || found.masters.length === 0) return;
  throw new Failure(
    `A saltbox master is running on ${address.name}: ${found.masters.join(", ")}. Stop them all first. ` +
      "One that was killed counts until its cluster_lease has run out.",
  );
}
