// The system's choices among programs that do the same job.
import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";

const show_current = defineFunction({
  doc: "The path that an alternative points to, or False if there is no such alternative.",
  example: "editor",
  args: { name: arg.string("The alternative's name.") },
  run: ({ name }) => unlessRefused(() => readlinkSync(join("/etc/alternatives", name))) ?? false,
});

export default { functions: { show_current } } satisfies Module;
