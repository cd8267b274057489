// The lines of fstab, and changes to them.
import { rewriteSteps, type SettingsFile, withLine } from "../../declare/settings-file.ts";
import type { Step } from "../../declare/steps.ts";
import { escapeField, unescapeField } from "../../host/mounts.ts";
import { Failure } from "../../value/failure.ts";

const FIELDS = ["device", "name", "fstype", "opts", "dump", "pass_num"] as const;
type Field = (typeof FIELDS)[number];

/** Their device does not tell one mount from another. */
const FOUND_BY_NAME =
  /^(none|(dev)?tmpfs|ramfs|sysfs|proc|fusectl|debugfs|securityfs|cgroup2?|nfs4?|glusterfs|btrfs|overlay)$/;

export interface FstabEntry {
  readonly device: string;
  readonly name: string;
  readonly fstype: string;
  readonly opts: readonly string[];
  readonly dump: number;
  readonly pass_num: number;
}

function parseLine(line: string): FstabEntry | undefined {
  const [device, name, fstype, opts = "defaults", dump, pass] = line.trim().split(/\s+/).map(unescapeField);
  if (!device || device.startsWith("#") || !name || !fstype) return undefined;
  const numbers = { dump: Number(dump) || 0, pass_num: Number(pass) || 0 };
  return { device, name: name.replace(/(?<=.)\/+$/, ""), fstype, opts: opts.split(","), ...numbers };
}

function formatLine(entry: FstabEntry): string {
  const [device, name, fstype, opts] = [entry.device, entry.name, entry.fstype, entry.opts.join() || "defaults"].map(
    escapeField,
  );
  return `${device}\t\t${name}\t${fstype}\t${opts}\t${entry.dump} ${entry.pass_num}`;
}

export const entriesIn = (file: SettingsFile): FstabEntry[] => file.lines.flatMap((line) => parseLine(line) ?? []);

/** The order of options does not count. */
const comparable = (entry: FstabEntry, field: Field) =>
  field === "opts" ? (entry.opts.join() || "defaults").split(",").sort().join() : entry[field];

const agree = (line: string, wanted: FstabEntry, fields: readonly Field[]): boolean => {
  const entry = parseLine(line);
  return entry !== undefined && fields.every((field) => comparable(entry, field) === comparable(wanted, field));
};

function identifyingFields(entry: FstabEntry, matchOn: readonly string[]): Field[] {
  if (matchOn.length === 0 || matchOn.join() === "auto") return [FOUND_BY_NAME.test(entry.fstype) ? "name" : "device"];
  return matchOn.map((given) => {
    const field = FIELDS.find((known) => known === given);
    if (!field) throw new Failure(`'match_on' names '${given}'. The fields are ${FIELDS.join(", ")}.`);
    return field;
  });
}

export interface Edit {
  readonly status: "present" | "new" | "change";
  readonly steps: readonly Step[];
}

export const NO_EDIT: Edit = { status: "present", steps: [] };

/** How `mount.mounted` and `mount.swap` report an edit. */
export const PERSISTED = { present: undefined, new: "new", change: "update" };

export function setEntry(file: SettingsFile, entry: FstabEntry, matchOn: readonly string[], keepsOld = false): Edit {
  const fields = identifyingFields(entry, matchOn);
  const isIt = (line: string) => agree(line, entry, fields);
  const isListed = file.lines.some(isIt);
  if ((isListed && keepsOld) || file.lines.some((line) => agree(line, entry, FIELDS))) return NO_EDIT;
  return {
    status: isListed ? "change" : "new",
    steps: rewriteSteps(file, withLine(file.lines, formatLine(entry), isIt)),
  };
}

/** With no device, every line for the mount point goes. */
export function removalSteps(file: SettingsFile, name: string, device: string | undefined): Step[] {
  const isIt = (entry: FstabEntry | undefined) => entry?.name === name && entry.device === (device ?? entry.device);
  return rewriteSteps(
    file,
    file.lines.filter((line) => !isIt(parseLine(line))),
  );
}
