// `saltutil.revoke_auth`: a Salt minion deletes its own key.
import { keyDetails } from "../../audit/operations.ts";
import { isFilled, Refused } from "../fields.ts";
import { ofMinion } from "../request.ts";

export const revoke_auth = ofMinion({
  from: "proves",
  refusal: false,
  async answer({ load, session: { id }, core: { config, keys, audit }, refuse }) {
    if (!config.allow_minion_key_revoke) throw new Refused("allow_minion_key_revoke is off");
    // The minion does not read the answer, so keeping the key for this would go unnoticed.
    if (isFilled(load, "preserve_minion_cache")) refuse(new Refused("its grains and mine are deleted with its key"));
    const own = keys.list().filter((key) => key.id === id && key.state === "accepted");
    const deleted = await keys.change("delete", own);
    for (const key of deleted) audit.note("key", { via: "peer", user: `peer:${id}` }, keyDetails("delete", key));
    return deleted.length > 0;
  },
});
