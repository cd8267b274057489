// The state that keeps a pipe or a device.
import { blocked, change, defineState, refuse, unchanged } from "../../declare/state.ts";
import { entryAt, followLinks, missingParents, statOf } from "../../host/entry.ts";
import { deviceNumbers } from "../../host/nodes.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { managedPath, octal } from "./arguments.ts";
import { findOwner, missingOwner, mkdirSteps, ownerArgs, permissionChanges, permitStep } from "./owner.ts";
import { changeReported } from "./plans.ts";

const TYPES = {
  p: { kind: "pipe", title: "Fifo pipe" },
  c: { kind: "character device", title: "Character device" },
  b: { kind: "block device", title: "Block device" },
} as const;

export const mknod = defineState({
  doc: "Keep a named pipe or a device, and make the folders above it. Nothing else that is at `name` is replaced.",
  args: {
    name: managedPath("The path."),
    ntype: arg.oneOf("A pipe, a character device or a block device.", ["p", "c", "b"]),
    major: arg.integer("A device's major number.", 0, 0xfff).default(0),
    minor: arg.integer("Its minor number.", 0, 0xfffff).default(0),
    ...ownerArgs,
    mode: octal("Its mode.").default("0600"),
  },
  observe(args) {
    const path = followLinks(args.name);
    const numbers = deviceNumbers(statOf(path, false)?.rdev ?? 0).join("/");
    return { path, entry: entryAt(path), numbers, owner: findOwner(args), missingFolders: missingParents(path) };
  },
  plan({ name, ntype, major, minor, mode }, { path, entry, numbers, owner, missingFolders }) {
    const { kind, title } = TYPES[ntype];
    const obstacle = missingOwner(owner);
    if (obstacle) return blocked(obstacle);
    if (!entry) {
      const { uid, gid } = owner;
      return changeReported(
        [...mkdirSteps(missingFolders, owner, undefined), { op: "mknod", path, kind, major, minor, uid, gid, mode }],
        [`The ${kind} ${name} is set to be created`, dict()],
        [`Created the ${kind} ${name}`, dict({ new: `${title} ${name} created.` })],
      );
    }
    if (entry.kind !== kind) return refuse(`${name} is a ${entry.kind}. Remove it first, with file.absent.`);
    if (kind !== "pipe" && numbers !== `${major}/${minor}`) {
      return refuse(`${name} is the device ${numbers}. Remove it first, with file.absent.`);
    }
    const changes = permissionChanges(entry, owner, mode);
    if (changes.size === 0) return unchanged(`The ${kind} ${name} is in the correct state`);
    return change([permitStep(entry, owner, mode)], changes, {
      pending: `The ${kind} ${name} is set to be changed`,
      done: `Updated the ${kind} ${name}`,
    });
  },
});
