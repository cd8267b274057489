// Feature flags, kept as one file each. `flags.get` and `flags.list` work in commands and in templates.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { arg, type Context, defineFunction, Failure } from "saltbox";

export const folderOf = (context: Context): string =>
  String(context.call("config.get", ["flags:folder", "/etc/flags"]));

export function pathOf(name: string, context: Context): string {
  if (!/^\w+$/.test(name)) throw new Failure(`'${name}' cannot name a flag. Use letters, digits and underscores.`);
  return join(folderOf(context), name);
}

export const get = defineFunction({
  doc: "Return a flag's value, or None if it is not set.",
  example: "dark_mode",
  args: { name: arg.string("The flag.") },
  run({ name }, context) {
    const path = pathOf(name, context);
    return existsSync(path) ? readFileSync(path, "utf8") : null;
  },
});

export const list = defineFunction({
  doc: "Return the names of the flags that are set.",
  args: {},
  run(_, context) {
    const folder = folderOf(context);
    return existsSync(folder) ? readdirSync(folder).sort() : [];
  },
});
