// `saltbox types`: the declarations that an editor needs for extensions.
import declarations from "../../modules/extensions/saltbox.d.txt" with { type: "text" };
import { defineCommand } from "../flags.ts";
import { STDOUT, writeAll } from "../stdio.ts";

export default defineCommand({
  summary: "Print the TypeScript types for writing extensions.",
  flags: {},
  examples: [["> /srv/salt/saltbox.d.ts", "Save them where an editor finds them. Extensions run without them."]],
  run() {
    writeAll(STDOUT, declarations);
    return 0;
  },
});
