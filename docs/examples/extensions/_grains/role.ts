// The grain `role`: the letters that the minion's id starts with, such as `web` for `web12.example.com`.
import { defineFunction } from "saltbox";

export const role = defineFunction({
  doc: "Return the host's role.",
  args: {},
  run: (_, { grains }) => ({ role: /^[a-z]*/.exec(String(grains.get("id")))?.[0] }),
});
