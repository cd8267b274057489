// Whether a mount has the options that are wanted. The kernel leaves some out of its list, and respells others.
import { gidOf, uidOf } from "../../host/accounts.ts";
import type { Mount } from "../../host/mounts.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import { optionList } from "./arguments.ts";

/** These are for `mount`, its helpers or systemd, or are secret. */
const NEVER_LISTED = new RegExp(
  `^(${[
    "[xX]-.*|defaults|(no)?auto|(no)?users?|owner|group|_netdev|nofail|nobootwait|comment|remount|r?bind|loop|offset",
    "r?(private|shared|slave)|[bf]g|(no)?intr|soft|retry|actimeo|port|pass(word)?|credentials|secret(file)?|guest",
    "delay_connect|reconnect|nonempty|transform_symlinks|direct-io-mode|backup-volfile-servers",
  ].join("|")})$`,
);

/** Each holds unless the kernel lists its opposite. */
const OPPOSITES = new Map([
  ...["exec", "suid", "dev", "atime", "diratime"].map((flag) => [flag, `no${flag}`] as const),
  ["async", "sync"],
  ["strictatime", "relatime"],
]);

/** The kernel lists these only when they have another value. */
const UNLISTED_DEFAULTS = ["uid=0", "gid=0", "mode=1777", "hidepid=0"];

const RESPELLED = new Map([
  ["tcp", "proto=tcp"],
  ["udp", "proto=udp"],
  ["hidepid=1", "hidepid=noaccess"],
  ["hidepid=2", "hidepid=invisible"],
]);

const PAGE_BYTES = 4096;

export const comparisonArgs = {
  hidden_opts: optionList("Options that the kernel does not list, and whose absence is no reason to remount.").default(
    [],
  ),
  extra_mount_invisible_options: optionList("The same as `hidden_opts`.").default([]),
  extra_mount_invisible_keys: optionList("Like `hidden_opts`, for `key=value` options with any value.").default([]),
  extra_mount_ignore_fs_keys: arg.dict("Lists of such keys, by type of file system.").optional(),
  extra_mount_translate_options: arg.dict("How the kernel spells an option, by your spelling.").optional(),
};

const keyOf = (option: string): string => option.replace(/=.*/, "");

function amountOf(text: string): number {
  const [, digits, unit = ""] = /^(\d+)([kmgt]?)$/.exec(text.toLowerCase()) ?? [];
  return Number(digits) * 1024 ** ["", "k", "m", "g", "t"].indexOf(unit);
}

function canonical(option: string): string {
  const key = keyOf(option);
  const value = option.slice(key.length + 1);
  if (key === "size") return `size=${Math.ceil(amountOf(value) / PAGE_BYTES) || value}`;
  if (key === "nr_inodes") return `nr_inodes=${amountOf(value)}`;
  if (key === "uid" || key === "gid") return `${key}=${(key === "uid" ? uidOf : gidOf)(value) ?? value}`;
  if (key === "nfsvers") return `vers=${value}`;
  return /(mode|mask)$/.test(key) ? option.replace(/=0+(?=\d)/, "=") : (RESPELLED.get(option) ?? option);
}

/** A mount's own list says whether it is read-only, whatever its file system's says. */
const listedFor = (mount: Mount): string[] =>
  [...mount.opts, ...mount.superopts.filter((option) => option !== "rw" && option !== "ro")].map(canonical);

function holds(option: string, listed: readonly string[]): boolean {
  const opposite = OPPOSITES.get(option);
  if (opposite) return !listed.includes(opposite);
  if (UNLISTED_DEFAULTS.includes(option) && !listed.some((other) => keyOf(other) === keyOf(option))) return true;
  // A share of memory is listed as the amount that it came to, and an NFS version with the minor one that was agreed.
  return /^size=.*%$/.test(option) || listed.some((other) => other === option || other.startsWith(`${option}.`));
}

type Wanted = ArgValues<typeof comparisonArgs> & { readonly opts: readonly string[]; readonly fstype: string };

/** The wanted options that the mount lacks, and those of `former` that it still has although they are no longer wanted. */
export function differingOptions(mount: Mount, wanted: Wanted, former: readonly string[]): string[] {
  const listed = listedFor(mount);
  const hidden = [
    ...wanted.hidden_opts,
    ...wanted.extra_mount_invisible_options,
    ...wanted.extra_mount_invisible_keys,
    ...(itemsOf(wanted.extra_mount_ignore_fs_keys?.get(wanted.fstype)) ?? []),
    ...(wanted.fstype === "ramfs" ? ["size"] : []),
  ];
  const lacking = wanted.opts
    .map((option) => str(wanted.extra_mount_translate_options?.get(option) ?? option))
    .filter(
      (option) => !NEVER_LISTED.test(keyOf(option)) && !hidden.includes(option) && !hidden.includes(keyOf(option)),
    )
    .filter((option) => !holds(canonical(option), listed));
  const keys = wanted.opts.map(keyOf);
  const left = former.filter(
    (option) => option !== "rw" && !keys.includes(keyOf(option)) && listed.includes(canonical(option)),
  );
  return [...lacking, ...left].sort();
}
