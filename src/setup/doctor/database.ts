// The check of a store in PostgreSQL.
import type { MasterConfig } from "../../config/master.ts";
import { leftBehind } from "../../store/left-behind.ts";
import type { DatabaseAddress } from "../../store/postgres/address.ts";
import { survey } from "../../store/postgres/survey.ts";
import { Failure } from "../../value/failure.ts";
import { fingerprint, readKeyPair } from "../../wire/link-keys.ts";
import { type Finding, fault, faultFrom, ok } from "./finding.ts";

export async function checkDatabase(address: DatabaseAddress, { pki_dir, data_dir }: MasterConfig): Promise<Finding> {
  const found = await survey(address).catch((error) =>
    faultFrom(error, "Check 'store', and that PostgreSQL is running there."),
  );
  if (found && "status" in found) return found;
  const keyPair = readKeyPair(pki_dir);
  if (found?.fingerprint && found.fingerprint !== (keyPair && fingerprint(keyPair.publicKey)))
    return fault(
      `The masters of ${address.name} have a key that this host lacks, with the fingerprint ${found.fingerprint}.`,
      "Give this master a copy of their pki_dir.",
    );
  const forgotten = found?.acceptedKeys ? undefined : leftBehind(data_dir);
  if (forgotten) return { ...faultFrom(new Failure(forgotten), ""), status: "warning" };
  if (!found) return ok(`The master will make its store in ${address.name}.`);
  return ok(`This saltbox can use ${address.name}. Masters on it: ${found.masters.length}.`);
}
