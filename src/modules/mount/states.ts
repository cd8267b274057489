// The states for unmounting, for swap, and for the lines of fstab.
import { done, reportAfter } from "../../declare/report-after.ts";
import { readSettings } from "../../declare/settings-file.ts";
import { defineState, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { activeSwaps } from "../../host/mounts.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict, isDict } from "../../value/value.ts";
import { devicePath, mountAt, mountStep, swapOnStep, tagOf, unmountStep } from "./active.ts";
import * as given from "./arguments.ts";
import { entriesIn, NO_EDIT, PERSISTED, removalSteps, setEntry } from "./fstab.ts";

const { config, device } = given;

export const unmounted = defineState({
  doc: "Keep a mount point free.",
  args: {
    name: given.place,
    device: given.field("Remove its line from fstab only if that names this device.").optional(),
    config,
    persist: arg.boolean("Also remove it from fstab.").default(false),
    user: given.user,
  },
  observe: (args) => ({
    isMounted: mountAt(args.name) !== undefined,
    fstab: args.persist ? readSettings(args.config) : undefined,
  }),
  plan(args, { isMounted, fstab }) {
    const purge = fstab ? removalSteps(fstab, args.name, args.device) : [];
    const steps = [...(isMounted ? [unmountStep(args.name, args.user)] : []), ...purge];
    if (steps.length === 0) return unchanged(`Nothing is mounted at ${args.name}.`);
    const what = [isMounted && "unmounted", purge.length > 0 && `removed from ${args.config}`]
      .filter(Boolean)
      .join(" and ");
    const changes = dict({ umount: isMounted || undefined, persist: purge.length > 0 ? "purged" : undefined });
    return reportAfter(steps, `${args.name} would be ${what}.`, () => done(`${args.name} was ${what}.`, changes));
  },
});

export const swap = defineState({
  doc: "Keep a device or file in use as swap. Not yet tested against the real swap.",
  args: {
    name: given.field("The device or file, which `mkswap` has prepared."),
    persist: arg.boolean("Also list it in fstab.").default(true),
    config,
  },
  observe(args) {
    const path = devicePath(args.name);
    return { path, isActive: activeSwaps().has(path), fstab: args.persist ? readSettings(args.config) : undefined };
  },
  plan({ name }, { path, isActive, fstab }) {
    const entry = { device: name, name: "none", fstype: "swap", opts: ["defaults"], dump: 0, pass_num: 0 };
    // A line that is there may carry a priority, which this state has no way to give.
    const edit = fstab ? setEntry(fstab, entry, ["device", "fstype"], true) : NO_EDIT;
    const activation: Step[] = isActive
      ? []
      : [swapOnStep(path), { op: "call", name: "mount.swaps", keywords: dict() }];
    const steps = [...activation, ...edit.steps];
    if (steps.length === 0) return unchanged(`${name} is already in use as swap.`);
    return reportAfter(steps, `${name} would be set up as swap.`, (results) => {
      const swaps = results.find(({ returned }) => returned)?.returned;
      const stats = isDict(swaps) ? swaps.get(path) : undefined;
      const changes = new Map([...(isDict(stats) ? stats : []), ...dict({ persist: PERSISTED[edit.status] })]);
      return done(`Set up ${name} as swap.`, changes);
    });
  },
});

const lineArgs = {
  name: device,
  fs_file: given.fstabPlace,
  mount_by: arg.oneOf("How fstab names the device.", ["device", "uuid", "label", "partuuid", "partlabel"]).optional(),
  config,
};

function deviceAs({ name, mount_by }: { name: string; mount_by: string | undefined }): string {
  const tag = mount_by?.toUpperCase();
  if (!tag || name.startsWith(tag === "DEVICE" ? "/" : `${tag}=`)) return name;
  const path = devicePath(name);
  if (tag === "DEVICE") return path;
  const value = tagOf(path, tag);
  if (!value) throw new Missing(`${name} has no ${tag}.`);
  return `${tag}=${value}`;
}

export const fstab_present = defineState({
  doc: "Keep a line in fstab.",
  args: {
    ...lineArgs,
    fs_vfstype: given.fstype,
    fs_mntops: given.opts,
    fs_freq: given.dump,
    fs_passno: given.pass_num,
    mount: arg.boolean("Mount it when the line is added.").default(true),
    match_on: given.match_on,
    not_change: given.not_change,
  },
  observe: (args) => ({
    source: deviceAs(args),
    fstab: readSettings(args.config),
    isMountable: args.fs_file.startsWith("/") && !mountAt(args.fs_file),
  }),
  plan(args, { source, fstab, isMountable }) {
    const { fs_file: name, fs_vfstype: fstype, fs_mntops: opts, fs_freq: dump, fs_passno: pass_num } = args;
    const entry = { device: source, name, fstype, opts, dump, pass_num };
    const { status, steps } = setEntry(fstab, entry, args.match_on, args.not_change);
    if (status === "present") return unchanged(`${name} is already in ${args.config}.`);
    const mounting = status === "new" && args.mount && isMountable ? [mountStep(entry)] : [];
    return reportAfter([...mounting, ...steps], `${name} would be written to ${args.config}.`, () =>
      done(`Wrote ${name} to ${args.config}.`, dict({ persist: status })),
    );
  },
});

export const fstab_absent = defineState({
  doc: "Keep a line out of fstab. It unmounts nothing.",
  args: lineArgs,
  observe(args) {
    const fstab = readSettings(args.config);
    // A device that has left fstab may well be gone, and so have no tag to look up.
    const isListed = entriesIn(fstab).some(({ name }) => name === args.fs_file);
    return { fstab, source: isListed ? deviceAs(args) : args.name };
  },
  plan(args, { fstab, source }) {
    const steps = removalSteps(fstab, args.fs_file, source);
    if (steps.length === 0) return unchanged(`${args.config} has no line for ${source} at ${args.fs_file}.`);
    return reportAfter(steps, `${args.fs_file} would be removed from ${args.config}.`, () =>
      done(`Removed ${args.fs_file} from ${args.config}.`, dict({ persist: "removed" })),
    );
  },
});
