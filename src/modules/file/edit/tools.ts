// Compares two files, and runs sed on one.
import { callFunction, defineFunction } from "../../../declare/function.ts";
import { splitShellWords } from "../../../formats/shell-words.ts";
import { entryBehind, followLinks } from "../../../host/entry.ts";
import { publicUrl } from "../../../host/http.ts";
import { arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { dict, isTruthy } from "../../../value/value.ts";
import { describeDifference } from "../diff.ts";
import { hashFile } from "../digest.ts";
import { backup, path, show_changes } from "./arguments.ts";

export const get_diff = defineFunction({
  doc: "Return the unified diff of two files, which is empty if they are the same.",
  example: "/etc/motd salt://motd",
  args: {
    file1: arg.string("A local path, or a salt://, http:// or https:// address."),
    file2: arg.string("Likewise."),
    saltenv: arg.string("The environment of a salt:// address.").default("base"),
    show_filenames: arg.boolean("Name the files at the head of the diff.").default(true),
    show_changes,
    template: arg.boolean("Hide the diff if the setting `obfuscate_templates` is on.").default(false),
    source_hash_file1: arg.string("The hash that the first must have, if it is a download.").optional(),
    source_hash_file2: arg.string("Likewise, for the second.").optional(),
  },
  run(args, context) {
    const fetch = (address: string, source_hash: string | undefined) => {
      const local = callFunction(context, "cp.cache_file", [address, args.saltenv], dict({ source_hash }));
      if (typeof local === "string" && entryBehind(local)?.kind === "file") return local;
      throw new Failure(`File not found: ${publicUrl(address)}.`);
    };
    const [first, second] = [fetch(args.file1, args.source_hash_file1), fetch(args.file2, args.source_hash_file2)];
    if (hashFile(first, "sha256") === hashFile(second, "sha256")) return "";
    if (args.template && isTruthy(callFunction(context, "config.option", ["obfuscate_templates"]))) {
      return "<Obfuscated Template>";
    }
    if (!args.show_changes) return "<show_changes=False>";
    const diff = describeDifference({ copyOf: first }, { copyOf: second });
    return args.show_filenames ? diff.replace(/^--- \n\+\+\+ \n/, () => `--- ${first}\n+++ ${second}\n`) : diff;
  },
});

export const sed = defineFunction({
  doc: "Make a substitution with sed. Return its pid, retcode, stdout and stderr, or False if there is no such file.",
  example: "/etc/httpd/httpd.conf 'LogLevel warn' 'LogLevel info'",
  args: {
    path,
    before: arg.string("The regular expression, in sed's syntax."),
    after: arg.string("What takes its place."),
    limit: arg.string("Change only the lines that this expression matches.").default(""),
    backup,
    options: arg.string("The options that precede the script.").default("-r -e"),
    flags: arg.string("The flags of the substitution.").default("g"),
    escape_all: arg.boolean("Take the expressions as plain text.").default(false),
    negate_match: arg.boolean("Change the lines that `limit` does not match.").default(false),
  },
  run(args, context) {
    if (!entryBehind(args.path)) return false;
    const escaped = (text: string) => text.replace(args.escape_all ? /[/^.[$()|*+?{]/g : /\//g, "\\$&");
    const lines = (args.limit && `/${escaped(args.limit)}/ `) + (args.negate_match ? "!" : "");
    const script = `${lines}s/${escaped(args.before)}/${escaped(args.after)}/${args.flags}`;
    const argv = ["sed", `-i${args.backup}`, ...splitShellWords(args.options), script, "--", followLinks(args.path)];
    return callFunction(context, "cmd.run_all", [argv]);
  },
});
