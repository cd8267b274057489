// The rsync functions.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import { parseSaltUrl } from "../../files/url.ts";
import { entryAt } from "../../host/entry.ts";
import { operand, query, runTool } from "../../host/query.ts";
import { removeTree } from "../../host/trees.ts";
import { type Arg, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict, isTruthy } from "../../value/value.ts";
import { anyPath, textOrOff } from "../file/arguments.ts";
import { readBytes } from "../file/text.ts";

export const transferArgs = {
  delete: arg.boolean("Remove what the source does not have.").default(false),
  force: arg.boolean("Let a file replace a directory that is not empty.").default(false),
  update: arg.boolean("Pass over files that are newer at the destination.").default(false),
  passwordfile: textOrOff("A file with the password of an rsync daemon."),
  exclude: arg.strings("Patterns of rsync's to leave out.").default([]),
  excludefrom: textOrOff("A file of such patterns, which takes the place of `exclude`."),
  dryrun: arg.boolean("Only say what would be done.").default(false),
  rsh: textOrOff("The remote shell, with its options."),
  additional_opts: arg.strings("Further options, each a word of its own.").default([]),
};

/** Lends `use` a local copy of a served file or folder. Its times are new, so only its content can be compared. */
function withServedCopy<T>(url: string, path: string, saltenv: string, context: Context, use: (copy: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "saltbox-rsync-"));
  try {
    const copy = join(folder, basename(path));
    const isFile = context.files.find(saltenv, [path])[0] !== undefined;
    callFunction(context, isFile ? "cp.get_file" : "cp.get_dir", [url, isFile ? copy : folder, saltenv]);
    if (copy === folder || !entryAt(copy)) throw new Failure(`${url} does not exist in environment '${saltenv}'.`);
    return use(path.endsWith("/") ? `${copy}/` : copy);
  } finally {
    removeTree(folder);
  }
}

export const rsync = defineFunction({
  doc: "Run `rsync -avz`, and return its status and output. An option that is not given is the setting `rsync.OPTION`.",
  example: "/srv/site/ backup:/srv/site delete=True",
  args: {
    src: arg.string("A path, a remote one as rsync writes it, or a salt:// address."),
    dst: arg.string("A path, or a remote one."),
    ...transferArgs,
    saltenv: arg.string("The environment of a salt:// source.").default("base"),
  },
  run(args, context) {
    const setting = <T>(name: string, field: Arg<T>): T => {
      const value = callFunction(context, "config.option", [`rsync.${name}`]);
      return field.read(`rsync.${name}`, isTruthy(value) ? value : undefined);
    };
    const isOn = (name: "delete" | "force" | "update" | "dryrun") => args[name] || setting(name, transferArgs[name]);
    const [rsh, passwordfile, excludefrom] = (["rsh", "passwordfile", "excludefrom"] as const).map(
      (name) => args[name] || setting(name, transferArgs[name]),
    );
    const exclude = args.exclude.length > 0 ? args.exclude : setting("exclude", transferArgs.exclude);
    const options = [
      ...(["delete", "force", "update"] as const).filter(isOn).map((name) => `--${name}`),
      ...(rsh ? [`--rsh=${rsh}`] : []),
      ...(passwordfile ? [`--password-file=${passwordfile}`] : []),
      ...(excludefrom ? [`--exclude-from=${excludefrom}`] : exclude.map((pattern) => `--exclude=${pattern}`)),
      ...(isOn("dryrun") ? ["--dry-run"] : []),
      ...args.additional_opts,
    ];
    const transfer = (src: string, ...more: string[]) => {
      const argv = [
        "rsync",
        "-avz",
        ...more,
        ...options,
        "--",
        operand("a source", src),
        operand("a destination", args.dst),
      ];
      return dict({ ...query(argv, { timeoutMs: limits.systemChangeMsMax, env: { LC_ALL: "C.UTF-8" } }) });
    };
    const served = parseSaltUrl(args.src, args.saltenv);
    if (!served) return transfer(args.src);
    return withServedCopy(args.src, served.path, served.saltenv, context, (copy) =>
      transfer(copy, "--checksum", "--no-times"),
    );
  },
});

export const version = defineFunction({
  doc: "Return the version of rsync.",
  args: {},
  run: () => runTool(["rsync", "--version"]).stdout.split(/\s+/)[2] ?? "",
});

export const config = defineFunction({
  doc: "Return the text of the rsync daemon's configuration.",
  args: { conf_path: anyPath("The file.").default("/etc/rsyncd.conf") },
  run: ({ conf_path }) => readBytes(conf_path).toString(),
});
