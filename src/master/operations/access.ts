// The operations on logins and API tokens.
import type { MasterConfig } from "../../config/master.ts";
import { encode } from "../../value/codec.ts";
import { Denied } from "../../wire/local.ts";
import type { Operation, Params } from "../../wire/operations.ts";
import type { Logins } from "../access/logins.ts";
import { holderOf, rightsOf } from "../access/principal.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";

type AccessOperation = Extract<Operation, `${"access" | "audit"}.${string}`>;

export async function openLogin(config: MasterConfig, logins: Logins, params: Params<"access.open">) {
  const { kind, lifeMs = kind === "api" ? undefined : config.token_expire * 1000, note } = params;
  const identity = holderOf(params);
  const rights = rightsOf(config, identity);
  if (!rights)
    throw new Denied("unauthenticated", `external_auth grants ${identity.user} nothing under '${identity.eauth}'.`);
  return { result: await logins.open(identity, kind, lifeMs, note), body: encode([...rights.entries]) };
}

export function accessOperations({ config, logins, audit }: Core): Pick<OperatorTable, AccessOperation> {
  return {
    "access.open": (params) => openLogin(config, logins, params),

    "access.self": (_, { principal: { caller, login } }) => ({
      result: { identity: caller?.identity, login },
      body: caller && encode([...caller.rights.entries]),
    }),

    async "access.close"(_, { principal: { login } }) {
      if (login) await logins.close(login.id);
      return {};
    },

    "access.list": async () => ({ result: await logins.list() }),

    "access.revoke": async ({ id }) => ({ result: await logins.revoke(id) }),

    "audit.note"({ what, user, eauth, cause }, { principal }) {
      audit.refusal(
        { ...principal.actor, user: user || undefined, eauth: eauth || undefined },
        { operation: what, cause },
      );
      return {};
    },
  };
}
