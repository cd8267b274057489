// The state that keeps a file system mounted, and listed in fstab.
import { done, reportAfter } from "../../declare/report-after.ts";
import { readSettings } from "../../declare/settings-file.ts";
import { defineState, type StateContext, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { compileRegex } from "../../formats/regex/index.ts";
import type { Mount } from "../../host/mounts.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import {
  isBind,
  isMountOf,
  mountAt,
  mountHolding,
  mountPointSteps,
  mountStep,
  remountStep,
  unmountStep,
} from "./active.ts";
import { config, device, dump, fstype, match_on, mkmnt, opts, pass_num, place, user } from "./arguments.ts";
import { entriesIn, NO_EDIT, PERSISTED, setEntry } from "./fstab.ts";
import { comparisonArgs, differingOptions } from "./options.ts";

const mountedArgs = {
  name: place,
  device,
  fstype,
  mkmnt,
  opts,
  dump,
  pass_num,
  config,
  persist: arg.boolean("Also list it in fstab.").default(true),
  mount: arg.boolean("Mount it now. If False, it is only listed.").default(true),
  user,
  match_on,
  device_name_regex: arg.strings("Patterns for other devices that may stay mounted in its place.").default([]),
  ...comparisonArgs,
  bind_mount_copy_active_opts: arg
    .boolean("When a bind is remounted, keep the `nosuid`, `nodev` and `noexec` of its source.")
    .default(true),
};

type Args = ArgValues<typeof mountedArgs>;
type Found = ReturnType<typeof observe>;

/** Their options are settled when they connect. */
const CANNOT_REMOUNT = /^(nfs|cvfs|fuse)/;

const isRightDevice = (args: Args, mount: Mount): boolean =>
  args.device_name_regex.some((pattern) => compileRegex(pattern).match(mount.device)) || isMountOf(mount, args);

function observe(args: Args, { triggered }: StateContext) {
  const fstab = args.persist ? readSettings(args.config) : undefined;
  const former = fstab && entriesIn(fstab).findLast(({ name }) => name === args.name);
  const mount = args.mount ? mountAt(args.name) : undefined;
  const folders = mountPointSteps(args);
  if (folders.length > 0 && args.mount && !args.mkmnt) {
    throw new Missing(`The mount point ${args.name} does not exist. Set mkmnt: True to create it.`);
  }
  const source = isBind(args) && args.bind_mount_copy_active_opts ? mountHolding(args.device) : undefined;
  return {
    fstab,
    triggered,
    folders: args.mkmnt ? folders : [],
    mount,
    isRightDevice: mount !== undefined && isRightDevice(args, mount),
    differing: mount ? differingOptions(mount, args, former?.opts ?? []) : [],
    inherited: source?.opts.filter((option) => /^no(suid|dev|exec)$/.test(option)) ?? [],
  };
}

interface Action {
  readonly steps: readonly Step[];
  /** As it reads after "would be". */
  readonly what?: string;
  readonly changes?: { readonly umount?: string; readonly mount?: true };
}

function actionFor(args: Args, found: Found): Action {
  const { mount, folders, differing } = found;
  if (!args.mount) return folders.length > 0 ? { steps: folders, what: "created" } : { steps: [] };
  if (!mount) return { steps: [...folders, mountStep(args)], what: "mounted", changes: { mount: true } };
  const afresh = { steps: [unmountStep(args.name, args.user), mountStep(args)], what: "unmounted and mounted" };
  if (!found.isRightDevice) {
    const umount = `Forced unmount because devices don't match. Wanted: ${args.device}, current: ${mount.device}`;
    return { ...afresh, changes: { umount, mount: true } };
  }
  const remount = { steps: [remountStep({ ...args, opts: [...found.inherited, ...args.opts] })], what: "remounted" };
  if (differing.length === 0) return found.triggered ? remount : { steps: [] };
  const reason = `because options (${differing.join()}) changed`;
  return CANNOT_REMOUNT.test(args.fstype)
    ? { ...afresh, changes: { umount: `Forced unmount and mount ${reason}` } }
    : { ...remount, changes: { umount: `Forced remount ${reason}` } };
}

export const mounted = defineState({
  doc: "Keep a file system mounted, with these options, and listed in fstab. A watched change remounts it.",
  args: mountedArgs,
  reacts: true,
  observe,
  plan(args, found) {
    const action = actionFor(args, found);
    const edit = found.fstab ? setEntry(found.fstab, args, args.match_on) : NO_EDIT;
    // A mount that fails never reaches fstab, where it could stop the next boot.
    const steps = [...action.steps, ...edit.steps];
    if (steps.length === 0) return unchanged(`${args.name} is as it should be.`);
    const what = [action.what, edit.steps.length > 0 && `written to ${args.config}`].filter(Boolean).join(" and ");
    return reportAfter(steps, `${args.name} would be ${what}.`, () =>
      done(`${args.name} was ${what}.`, dict({ ...action.changes, persist: PERSISTED[edit.status] })),
    );
  },
});
