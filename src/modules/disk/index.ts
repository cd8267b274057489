// How full the file systems are, and what is on the block devices.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { operand, query } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { linesOf } from "../ps/listing.ts";

/** The device and the mount point may both hold spaces. */
const DF_ROW = /^(.+?) +(\S+) +(\S+) +(\S+) +(\d+%|-) +(\/.*)$/;
const BLKID_NOTHING_FOUND = 2;

const flags = arg
  .custom("Flags for `df`, such as `a` for all file systems or `l` for local ones.", "letters of ahHklPv", (value) =>
    typeof value === "string" && /^[ahHklPv]*$/.test(value) ? value : undefined,
  )
  .default("");

/** `df` knows which mounts are repeats or mere views, and unlike a system call it can be ended if a mount hangs. */
const freeSpace = (letters: string): Map<string, string[]> =>
  new Map(
    linesOf(["df", `-Pk${letters}`]).flatMap((line) => {
      const row = DF_ROW.exec(line);
      return row ? [[row[6] ?? "", row.slice(1, 6)] as const] : [];
    }),
  );

const byMountPoint = (letters: string, describe: (row: string[]) => Dict): Dict =>
  new Map(Array.from(freeSpace(letters), ([path, row]) => [path, describe(row)]));

const usage = defineFunction({
  doc: "The size and use of each file system, by its mount point.",
  args: { args: flags },
  run: ({ args }) =>
    byMountPoint(args, ([filesystem, size, used, available, capacity]) =>
      dict({ filesystem, "1K-blocks": size, used, available, capacity }),
    ),
});

const inodeusage = defineFunction({
  doc: "The inodes of each file system, by its mount point.",
  args: { args: flags },
  run: ({ args }) =>
    byMountPoint(`i${args}`, ([filesystem, inodes, used, free, use]) => dict({ inodes, used, free, use, filesystem })),
});

const percent = defineFunction({
  doc: "How full each file system is, or one of them.",
  example: "/var",
  args: { args: arg.string("A mount point. For any other path, the answer is an empty mapping.").optional() },
  run({ args: path }, { log }) {
    const shares = new Map(Array.from(freeSpace(""), ([point, row]) => [point, row[4] ?? ""]));
    if (!path) return shares;
    if (!shares.has(path)) log.error(`No file system is mounted at ${path}.`);
    return shares.get(path) ?? dict();
  },
});

function tagsOf(text: string): Dict {
  const tags = text.matchAll(/(\w+)="((?:\\.|[^"\\])*)"/g);
  return new Map(Array.from(tags, ([, name = "", value = ""]) => [name, value.replace(/\\(["\\])/g, "$1")]));
}

const blkid = defineFunction({
  doc: "The UUID, label and type of block devices.",
  example: "token=TYPE=ext4",
  args: {
    device: arg.string("Only this device.").optional(),
    token: arg.string("Only those with this tag, as NAME=value.").optional(),
  },
  run({ device, token }) {
    const selection = [...(token ? ["-t", token] : []), ...(device ? [operand("a device", device)] : [])];
    const { retcode, stdout, stderr } = query(["blkid", ...selection]);
    if (retcode !== 0 && retcode !== BLKID_NOTHING_FOUND) throw new Failure(`blkid exited with ${retcode}: ${stderr}`);
    return new Map(Array.from(stdout.matchAll(/^(.+?): (.*)$/gm), ([, path = "", tags = ""]) => [path, tagsOf(tags)]));
  },
});

export default { functions: { blkid, inodeusage, percent, usage } } satisfies Module;
