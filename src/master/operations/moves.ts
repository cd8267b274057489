// The master's part in moving a minion between Salt and saltbox: an id with two keys, and for a while two links.
import { verify } from "node:crypto";
import { Failure } from "../../value/failure.ts";
import { readKeyPair } from "../../wire/link-keys.ts";
import { type MinionKind, type MoveResults, voucherFor } from "../../wire/move-operations.ts";
import type { Core } from "../core.ts";
import { journalKind } from "../host-links.ts";
import type { OperatorTable } from "./gate.ts";

export function moveOperations({ config, keys, roster, board }: Core): Pick<OperatorTable, keyof MoveResults> {
  const keyOf = (id: string, kind: MinionKind) => (kind === "salt" ? keys.saltKeyOf(id) : keys.saltboxKeyOf(id));
  const standing = (id: string, kind: MinionKind) => ({
    hasKey: keyOf(id, kind) !== undefined,
    isConnected: roster.linkOfKind(id, kind) !== undefined,
    hasJobs: board.journalsOn(id).some((journal) => journalKind(journal) === kind),
  });

  function refuseIfConnected(id: string, kind: MinionKind): void {
    if (roster.linkOfKind(id, kind))
      throw new Failure(`A ${kind === "salt" ? "Salt" : kind} minion is connected as ${id}, so its key stays.`);
  }

  return {
    "moves.look"({ id, favour }) {
      if (favour) roster.favour(id, favour);
      const isExpected = roster.isExpected(id);
      return { result: { salt: standing(id, "salt"), saltbox: standing(id, "saltbox"), isExpected } };
    },
    "moves.pair": ({ id, publicKey, signature }) =>
      keys.inTurn(async () => {
        const saltKey = keys.saltKeyOf(id);
        if (!saltKey) throw new Failure(`${id} has no accepted Salt key.`);
        const voucher = voucherFor(id, readKeyPair(config.pki_dir)?.publicKey ?? "", publicKey);
        if (!verify("sha256", voucher, saltKey, Buffer.from(signature, "base64")))
          throw new Failure(`The new key is not signed with the accepted Salt key of ${id}.`);
        if (publicKey !== keys.saltboxKeyOf(id)) refuseIfConnected(id, "saltbox");
        await keys.rekey(id, publicKey, saltKey);
        return {};
      }),
    "moves.unpair": ({ id, drop }) =>
      keys.inTurn(async () => {
        const [dropped, kept] = [keyOf(id, drop), keyOf(id, drop === "salt" ? "saltbox" : "salt")];
        if (!dropped || !kept) return {};
        refuseIfConnected(id, drop);
        await keys.rekey(id, kept);
        return { result: dropped };
      }),
  };
}
