// The operations on logins and API tokens.
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { Denied } from "../../wire/local.ts";
import type { Operation } from "../../wire/operations.ts";
import { rightsOf } from "../access/principal.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";

type AccessOperation = Extract<Operation, `${"access" | "audit"}.${string}`>;

export function accessOperations(core: Core): Pick<OperatorTable, AccessOperation> {
  const { logins } = core;
  return {
    async "access.open"({ kind, lifeMs, note, ...identity }) {
      const { config } = core;
      const rights = rightsOf(config, identity);
      if (!rights)
        throw new Denied("unauthenticated", `external_auth grants ${identity.user} nothing under '${identity.eauth}'.`);
      const result = await logins.open(
        identity,
        kind,
        lifeMs ?? (kind === "api" ? undefined : config.token_expire * 1000),
        note,
      );
      return { result, body: encode([...rights.entries]) };
    },

    "access.self": (_, { principal: { caller, login } }) => ({
      result: { identity: caller?.identity, login },
      body: caller && encode([...caller.rights.entries]),
    }),

    async "access.close"(_, { principal: { login } }) {
      if (login) await logins.close(login.id);
      return {};
    },

    "access.list": async () => ({ result: await logins.list() }),

    async "access.revoke"({ id }) {
      const [login, other] = (await logins.list()).filter((each) => each.id.startsWith(id));
      if (!login || other)
        throw new Failure(`${other ? "Several tokens have" : "No token has"} an id that starts with ${id}.`);
      await logins.close(login.id);
      return { result: login };
    },

    // The gate writes the entry, as it does for every operation that the log is for.
    "audit.note": () => ({}),
  };
}
