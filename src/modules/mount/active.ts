// Finding what is mounted, and the steps that mount and unmount.
import type { Step } from "../../declare/steps.ts";
import { findAccount } from "../../host/accounts.ts";
import { canonicalPath, entryBehind, missingParents, statOf } from "../../host/entry.ts";
import { activeMounts, deviceAliases, type Mount } from "../../host/mounts.ts";
import { query } from "../../host/query.ts";
import { Missing } from "../../value/failure.ts";

export interface Mounting {
  readonly name: string;
  readonly device?: string | undefined;
  readonly fstype?: string | undefined;
  readonly opts: readonly string[];
  readonly user?: string | undefined;
}

export function mountAt(name: string): Mount | undefined {
  const path = canonicalPath(name);
  return activeMounts().findLast((mount) => mount.path === path);
}

export function mountHolding(name: string): Mount | undefined {
  const path = `${canonicalPath(name)}/`;
  return activeMounts().findLast((mount) => mount.path === "/" || path.startsWith(`${mount.path}/`));
}

export const isBind = ({ opts }: Mounting): boolean => opts.includes("bind") || opts.includes("rbind");

const TAGGED = /^((?:PART)?(?:UUID|LABEL))="?(.*?)"?$/;

/** The path of a device that is named by a link or by a tag such as `UUID=`. Anything else stays as it is. */
export function devicePath(device: string): string {
  if (!TAGGED.test(device)) return device.startsWith("/") ? canonicalPath(device) : device;
  const { retcode, stdout } = query(["findfs", device]);
  if (retcode !== 0) throw new Missing(`No device has ${device}.`);
  return canonicalPath(stdout);
}

/** A device's `UUID`, `LABEL` or the like. */
export function tagOf(path: string, tag: string): string | undefined {
  if (!path.startsWith("/")) return undefined;
  return query(["blkid", "--output=value", `--match-tag=${tag}`, "--", path]).stdout || undefined;
}

export function isMountOf(mount: Mount, wanted: Mounting & { readonly device: string }): boolean {
  if (isBind(wanted)) {
    const [source, target] = [wanted.device, wanted.name].map((path) => statOf(path, true));
    if (!source) throw new Missing(`${wanted.device} does not exist.`);
    return source.dev === target?.dev && source.ino === target.ino;
  }
  // Every device of a btrfs volume has the same tags, and the kernel may name any of them.
  const [, tag, value] = TAGGED.exec(wanted.device) ?? [];
  if (tag && tagOf(mount.device, tag) === value) return true;
  // The kernel drops a FUSE program's name, as in `sshfs#host:`, and a share's last slash.
  const bare = (device: string) => device.replace(/^\w+#|(?<=[^:])\/+$/g, "");
  const names = [mount.device, ...deviceAliases(mount)].map((name) =>
    name.startsWith("/") ? canonicalPath(name) : name,
  );
  return names.map(bare).includes(bare(devicePath(wanted.device)));
}

/** None if the mount point is there. */
export function mountPointSteps({ name, user }: Mounting): Step[] {
  if (entryBehind(name)) return [];
  const uid = user === undefined ? undefined : findAccount(user)?.uid;
  return [...missingParents(name).map((path): Step => ({ op: "mkdir", path })), { op: "mkdir", path: name, uid }];
}

/** With no device, `mount` takes everything from fstab. */
export function mountStep({ name, device, fstype, opts, user }: Mounting): Step {
  // mount.cifs also reads a password from the environment, where other users cannot see it.
  const secret = /^(cifs|smb3)$/.test(fstype ?? "") ? opts.find((option) => /^pass(word)?=/.test(option)) : undefined;
  const shown = opts.filter((option) => option !== secret);
  const options = [...(shown.length > 0 ? ["-o", shown.join()] : []), ...(fstype ? ["-t", fstype] : [])];
  const env = secret === undefined ? {} : { PASSWD: secret.slice(secret.indexOf("=") + 1) };
  return { op: "tool", argv: ["mount", ...(device ? [...options, "--", device] : ["--"]), name], env, runas: user };
}

export const remountStep = (mounting: Mounting): Step =>
  mountStep({ ...mounting, opts: [...new Set([...mounting.opts, "remount"])] });

export const unmountStep = (target: string, user: string | undefined): Step => ({
  op: "tool",
  argv: ["umount", "--", target],
  runas: user,
});

export const swapOnStep = (path: string, priority?: number): Step => ({
  op: "tool",
  argv: ["swapon", ...(priority === undefined ? [] : [`--priority=${priority}`]), "--", path],
});
