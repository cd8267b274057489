// The cmd functions that deal with other roots, terminals and login shells.
import { constants, openSync, writeSync } from "node:fs";
import { defineFunction } from "../../declare/function.ts";
import { runInJob } from "../../declare/steps.ts";
import { quoteShellWord } from "../../formats/shell-words.ts";
import { withDescriptor } from "../../host/atomic-file.ts";
import { entryBehind } from "../../host/entry.ts";
import { isExecutable } from "../../host/program-path.ts";
import { systemRows } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { errorCode, Missing, messageOf } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { commandArgs, commandLine, commandOf, judge, resultDict } from "./arguments.ts";

/** The mounts and processes are in namespaces of their own, so they end with the command, however that ends. */
const ISOLATED = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--"];

/** Its arguments are the root, the folders to bind, `--` and the command. */
const MOUNT_THEN_RUN = `set -e; root=$1; shift
mkdir -p "$root/proc"; mount -t proc proc "$root/proc"
while [ "$1" != -- ]; do mkdir -p "$root$1"; mount --rbind "$1" "$root$1"; shift; done; shift
"$@"`;

export const run_chroot = defineFunction({
  doc: "Run a command in another root, with /dev, /proc and /sys, and return its pid, retcode, stdout and stderr.",
  example: "/srv/image 'apt-get update'",
  args: {
    root: arg.absolutePath("The folder that becomes the root."),
    cmd: commandLine("The command. Whatever it leaves running is ended."),
    ...commandArgs,
    python_shell: arg.unsupported("To run without a shell, give the command as a list.", true),
    binds: arg.strings("Further folders of this host, to appear at the same paths.").default([]),
    template: arg.unsupported("The command is run as it is given."),
  },
  run({ template: _refused, runas, group, ...given }, context) {
    const args = { ...given, template: undefined, runas: undefined, group: undefined };
    const { root, cmd } = args;
    const folders = ["/dev", "/sys", ...args.binds].map((path) => arg.absolutePath("").read("binds", path));
    const shell = args.shell || (isExecutable(`${root}/bin/bash`) ? "/bin/bash" : "/bin/sh");
    const line = typeof cmd === "string" ? cmd : cmd.map(quoteShellWord).join(" ");
    const identity = runas || group ? [`--userspec=${runas ?? ""}:${group ?? ""}`] : [];
    const chroot = ["chroot", ...identity, root, shell, "-c", line];
    const argv = [...ISOLATED, "sh", "-c", MOUNT_THEN_RUN, "sh", root, ...folders, "--", ...chroot];
    if (entryBehind(root)?.kind !== "directory") throw new Missing(`The root ${root} is not a folder.`);
    const result = judge(runInJob(commandOf(argv, undefined, args), context), args);
    if (!args.ignore_retcode) context.job.retcode = result.retcode ?? 0;
    return resultDict(result);
  },
});

export const shells = defineFunction({
  doc: "Return the login shells that /etc/shells lists.",
  args: {},
  run: () => systemRows("/etc/shells").flat(),
});

export const tty = defineFunction({
  doc: "Write a text to a terminal, and return `Success` or `Error`.",
  example: "pts3 'Rebooting soon'",
  args: { device: arg.string("The terminal, such as tty1 or pts3."), echo: arg.string("The text.").default("") },
  run({ device, echo }) {
    if (!/^(tty\w*|pts\/?\d+)$/.test(device)) return dict({ Error: `${device} is not the name of a terminal` });
    const path = `/dev/${device.replace(/^pts\/?/, "pts/")}`;
    try {
      // A terminal that is not being read must not hold the job up.
      const flags = constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK;
      withDescriptor(openSync(path, flags), (fd) => writeSync(fd, echo));
      return dict({ Success: `The text was written to ${path}` });
    } catch (error) {
      if (errorCode(error) === undefined) throw error;
      return dict({ Error: `Cannot write to ${path}: ${messageOf(error)}` });
    }
  },
});
