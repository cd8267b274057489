// Wheel functions about minions.
import { defineDirectRunner } from "../declare.ts";

export const connected = defineDirectRunner({
  doc: "List the minions that have a link now.",
  args: {},
  run: async (_, { master }) =>
    (await master.call("minions.list", undefined)).result.filter(({ isConnected }) => isConnected).map(({ id }) => id),
});
