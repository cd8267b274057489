// Records of users and groups, from this host's name service or from another system's files.
import { type AccountTable, localRecords, recordsIn } from "../../host/account-files.ts";
import { query } from "../../host/query.ts";

/** `getent` also lists directory services, where they allow it. */
export const allRecords = (table: AccountTable, top: string | undefined): string[][] =>
  top === undefined ? recordsIn(query(["getent", table]).stdout) : localRecords(table, top);

/** Most names are in the local file, which saves starting a program. */
export function recordNamed(table: AccountTable, name: string, top: string | undefined): string[] | undefined {
  const isIt = (fields: string[]) => fields[0] === name;
  const local = localRecords(table, top).find(isIt);
  return local || top !== undefined ? local : recordsIn(query(["getent", table, "--", name]).stdout).find(isIt);
}
