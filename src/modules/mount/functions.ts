// Functions for mounts, fstab and swap.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { perform } from "../../declare/perform.ts";
import { readSettings } from "../../declare/settings-file.ts";
import { canonicalPath } from "../../host/entry.ts";
import { activeMounts, activeSwaps, type Mount } from "../../host/mounts.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict } from "../../value/value.ts";
import {
  devicePath,
  type Mounting,
  mountAt,
  mountPointSteps,
  mountStep,
  remountStep,
  swapOnStep,
  tagOf,
  unmountStep,
} from "./active.ts";
import * as given from "./arguments.ts";
import { entriesIn, removalSteps, setEntry } from "./fstab.ts";

const { place: name, device, fstype, opts, mkmnt, user, config } = given;
const util = arg.unsupported("Only `mount` itself is used.", "mount");
const swapName = given.field("The device or file.");

const mountNow = (args: Mounting & { readonly mkmnt: boolean }, context: Context) =>
  perform(context, ...(args.mkmnt ? mountPointSteps(args) : []), mountStep(args));

function described({ path: _, ...mount }: Mount, isExtended: boolean): Dict {
  const alt_device = mount.device.startsWith("/") ? canonicalPath(mount.device) : mount.device;
  if (!isExtended) {
    const all = [...mount.opts, ...mount.superopts.slice(1)];
    return dict({ device: mount.device, alt_device, fstype: mount.fstype, opts: all });
  }
  const device_uuid = tagOf(mount.device, "UUID")?.toLowerCase() ?? null;
  return dict({ ...mount, alt_device, device_uuid, device_label: tagOf(mount.device, "LABEL") ?? null });
}

export const functions = {
  active: defineFunction({
    doc: "Return what is mounted, by mount point.",
    args: { extended: arg.boolean("Add the kernel's ids, and each device's UUID and label.").default(false) },
    run: (args) => new Map(activeMounts().map((mount) => [mount.path, described(mount, args.extended)])),
  }),
  is_mounted: defineFunction({
    doc: "Return whether a path is a mount point.",
    example: "/srv",
    args: { name },
    run: (args) => mountAt(args.name) !== undefined,
  }),
  mount: defineFunction({
    doc: "Mount a file system. With no device, it is mounted as fstab says.",
    example: "/mnt/data /dev/sdb1 mkmnt=True",
    args: { name, device: device.optional(), mkmnt, fstype: fstype.optional(), opts, user, util },
    run: mountNow,
  }),
  remount: defineFunction({
    doc: "Mount a file system again with other options, or mount it if it is not mounted.",
    example: "/mnt/data /dev/sdb1 opts=ro",
    args: { name, device, mkmnt, fstype: fstype.optional(), opts, user },
    run: (args, context) => (mountAt(args.name) ? perform(context, remountStep(args)) : mountNow(args, context)),
  }),
  umount: defineFunction({
    doc: "Unmount a file system.",
    example: "/mnt/data",
    args: { name, device: given.field("Unmount this device, in place of the mount point.").optional(), user, util },
    run: (args, context) =>
      mountAt(args.name)
        ? perform(context, unmountStep(args.device ?? args.name, args.user))
        : `${args.name} does not have anything mounted`,
  }),
  fstab: defineFunction({
    doc: "Return the lines of fstab, by mount point. One that repeats gets an underscore at its end.",
    args: { config },
    run(args) {
      const table: Dict = new Map();
      for (const { name: place, dump, pass_num, ...entry } of entriesIn(readSettings(args.config))) {
        let key = place;
        while (table.has(key)) key += "_";
        table.set(key, dict({ ...entry, opts: [...entry.opts], dump: String(dump), pass: String(pass_num) }));
      }
      return table;
    },
  }),
  set_fstab: defineFunction({
    doc: "Add or correct a line in fstab. Returns `new`, `change` or `present`.",
    example: "/mnt/data /dev/sdb1 ext4",
    args: {
      name: given.fstabPlace,
      device,
      fstype,
      opts,
      dump: given.dump,
      pass_num: given.pass_num,
      config,
      test: arg.boolean("Only say what would be done.").default(false),
      match_on: given.match_on,
      not_change: given.not_change,
    },
    run(args, context) {
      const { status, steps } = setEntry(readSettings(args.config), args, args.match_on, args.not_change);
      if (!args.test) perform(context, ...steps);
      return status;
    },
  }),
  rm_fstab: defineFunction({
    doc: "Remove a line from fstab.",
    example: "/mnt/data /dev/sdb1",
    args: { name: given.fstabPlace, device: device.optional(), config },
    run: (args, context) => perform(context, ...removalSteps(readSettings(args.config), args.name, args.device)),
  }),
  swaps: defineFunction({
    doc: "Return the swap that is in use, by device.",
    args: {},
    run: () => new Map([...activeSwaps()].map(([path, stats]) => [path, dict(stats)])),
  }),
  swapon: defineFunction({
    doc: "Start swapping to a device or file. Not yet tested against the real swap.",
    example: "/swapfile",
    args: { name: swapName, priority: arg.integer("The highest is used first.", -1).optional() },
    run(args, context) {
      const path = devicePath(args.name);
      const isNew = !activeSwaps().has(path);
      if (isNew) perform(context, swapOnStep(path, args.priority));
      return dict({ stats: dict(activeSwaps().get(path)), new: isNew });
    },
  }),
  swapoff: defineFunction({
    doc: "Stop swapping to a device or file. Returns None if it is not in use. Not yet tested against the real swap.",
    example: "/swapfile",
    args: { name: swapName },
    run(args, context) {
      const path = devicePath(args.name);
      return activeSwaps().has(path) ? perform(context, { op: "tool", argv: ["swapoff", "--", path] }) : null;
    },
  }),
};
