// Adds each return to a file, as one line of JSON.
import { join } from "node:path";
import { arg } from "../value/arg.ts";
import { defineReturner } from "./declare.ts";
import { appendLine, jsonText } from "./output.ts";

export default defineReturner({
  settings: { filename: arg.absolutePath("The file.").optional() },
  deliver: (record, { filename }, { config }) =>
    appendLine(filename ?? join(config.root_dir, "var/log/saltbox/events"), jsonText(record)),
});
