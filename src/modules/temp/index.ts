// Temporary files and folders. Removing them is up to the caller.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { arg } from "../../value/arg.ts";

const temporary = (what: string, create: (path: string) => void) =>
  defineFunction({
    doc: `Create an empty ${what} that only this user can use, and return its path.`,
    example: "prefix=build- parent=/var/tmp",
    args: {
      suffix: arg.string("The end of its name.").default(""),
      prefix: arg.string("The start of its name.").default("tmp"),
      parent: arg.string("The folder to put it in; by default, the system's temporary one.").optional(),
    },
    run({ suffix, prefix, parent = tmpdir() }) {
      const path = resolve(parent, prefix + randomBytes(8).toString("hex") + suffix);
      create(path);
      return path;
    },
  });

export default {
  functions: {
    dir: temporary("folder", (path) => mkdirSync(path, { mode: 0o700 })),
    file: temporary("file", (path) => writeFileSync(path, "", { mode: 0o600, flag: "wx" })),
  },
} satisfies Module;
