// The master's part in moving a minion between Salt and saltbox: an id with two keys, and for a while two links.
import { verify } from "node:crypto";
import { limits } from "../../config/limits.ts";
import { Failure } from "../../value/failure.ts";
import { readKeyPair } from "../../wire/link-keys.ts";
import { type MinionKind, type MoveResults, voucherFor } from "../../wire/move-operations.ts";
import type { Core } from "../core.ts";
import { journalKind } from "../hosts/host-links.ts";
import type { OperatorTable } from "./gate.ts";

export function moveOperations({
  config,
  keys,
  roster,
  board,
  words,
  clock,
}: Core): Pick<OperatorTable, keyof MoveResults> {
  const keyOf = (id: string, kind: MinionKind) => (kind === "salt" ? keys.saltKeyOf(id) : keys.saltboxKeyOf(id));
  const standing = (id: string, kind: MinionKind) => ({
    hasKey: keyOf(id, kind) !== undefined,
    isConnected: roster.linkOfKind(id, kind) !== undefined,
    hasJobs: board.journalsOn(id).some((journal) => journalKind(journal) === kind),
  });

  function lookHere({ id, favour }: { id: string; favour?: MinionKind | undefined }): MoveResults["moves.look"] {
    if (favour) roster.favour(id, favour);
    return { salt: standing(id, "salt"), saltbox: standing(id, "saltbox"), isExpected: roster.isExpected(id) };
  }
  words?.answer("moves.look", lookHere);

  /** In a cluster, the master that has the host's link has both of its daemons. */
  async function look(id: string, favour?: MinionKind): Promise<MoveResults["moves.look"]> {
    const master = roster.linkElsewhere(id)?.master;
    if (master === undefined) return lookHere({ id, favour });
    const isWanted = () => roster.linkElsewhere(id)?.master === master;
    const seen = await words?.ask(master, "moves.look", { id, favour }, { clock, waitMs: limits.moveLookMs, isWanted });
    if (seen) return seen;
    if (!isWanted()) return look(id, favour);
    throw new Failure(`The master that has the link of ${id} does not answer. Run this again.`);
  }

  async function refuseIfConnected(id: string, kind: MinionKind): Promise<void> {
    if ((await look(id))[kind].isConnected)
      throw new Failure(`A ${kind === "salt" ? "Salt" : kind} minion is connected as ${id}, so its key stays.`);
  }

  return {
    "moves.look": async ({ id, favour }) => ({ result: await look(id, favour) }),
    "moves.pair": ({ id, publicKey, signature }) =>
      keys.inTurn(async () => {
        const saltKey = keys.saltKeyOf(id);
        if (!saltKey) throw new Failure(`${id} has no accepted Salt key.`);
        const voucher = voucherFor(id, readKeyPair(config.pki_dir)?.publicKey ?? "", publicKey);
        if (!verify("sha256", voucher, saltKey, Buffer.from(signature, "base64")))
          throw new Failure(`The new key is not signed with the accepted Salt key of ${id}.`);
        if (publicKey !== keys.saltboxKeyOf(id)) await refuseIfConnected(id, "saltbox");
        await keys.rekey(id, publicKey, saltKey);
        return {};
      }),
    "moves.unpair": ({ id, drop }) =>
      keys.inTurn(async () => {
        const [dropped, kept] = [keyOf(id, drop), keyOf(id, drop === "salt" ? "saltbox" : "salt")];
        if (!dropped || !kept) return {};
        await refuseIfConnected(id, drop);
        await keys.rekey(id, kept);
        return { result: dropped };
      }),
  };
}
