// Reads the access control lists of a tree, and works out edits to them as setfacl would.
import type { Step } from "../../declare/steps.ts";
import { gidOf, uidOf } from "../../host/accounts.ts";
import {
  type Acl,
  type AclClass,
  type AclEntry,
  type AclScope,
  aclWithMode,
  inAclOrder,
  readAcl,
} from "../../host/acl.ts";
import { type Entry, entryAt } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { descendants, Tree } from "../file/tree.ts";

/** A path with both its lists. `name` is what reports call it. */
export interface Holder extends Entry, Readonly<Record<AclScope, Acl>> {
  readonly name: string;
}

export interface AclType {
  readonly scope: AclScope;
  readonly class: AclClass;
  /** As it was given. */
  readonly text: string;
}

/** Whom an entry is for. */
export type Subject = Pick<AclEntry, "class" | "id">;

export const aclType = arg.custom(
  "The kind of entry. With `default:` or `d:` before it, the one that a directory hands on.",
  "user, group, mask or other, with or without default: before it",
  (value): AclType | undefined => {
    const [, prefix, word] = /^(d:|default:)?(\w+)$/.exec(str(value)) ?? [];
    const kind = (["user", "group", "mask", "other"] as const).find((each) => each === word || each[0] === word);
    return kind && { scope: prefix ? "default" : "access", class: kind, text: str(value) };
  },
);

export const aclName = arg.string("The user or group; by default, the path's own.").default("");

export const aclPerms = arg
  .custom(
    "Such as `rw`. `X` is `x` for directories and programs alone.",
    "some of r, w, x, X and -, or a digit",
    (value) => /^([rwxX-]*|[0-7])$/.exec(str(value))?.at(0),
  )
  .default("");

export function subjectOf(type: AclType, name: string): Subject {
  if (name === "") return { class: type.class, id: undefined };
  if (type.class !== "user" && type.class !== "group") throw new Failure(`An entry for ${type.class} takes no name.`);
  const id = (type.class === "user" ? uidOf : gidOf)(name);
  if (id === undefined) throw new Missing(`There is no ${type.class} '${name}'.`);
  return { class: type.class, id };
}

/** A link at `name` is followed, and those below it are passed over. The first is the path itself. */
export function holdersAt(name: string, recurses: boolean): Holder[] {
  const tree = new Tree(name);
  const top = entryAt(tree.real);
  if (!top) throw new Missing(`${name} does not exist.`);
  const below = descendants(top.path, recurses && top.kind === "directory" ? Infinity : 0);
  return [top, ...below.filter(({ kind }) => kind !== "link")].map((entry) => ({
    ...entry,
    name: tree.nameOf(tree.relativeOf(entry.path) ?? "."),
    access: aclWithMode(readAcl(entry.path, "access"), entry.mode),
    default: readAcl(entry.path, "default"),
  }));
}

const isFor = (subject: Subject) => (entry: AclEntry) => entry.class === subject.class && entry.id === subject.id;

export const entryFor = (acl: Acl, subject: Subject): AclEntry | undefined => acl.find(isFor(subject));

export const permsText = (bits: number): string => [..."rwx"].map((one, at) => (bits & (4 >> at) ? one : "-")).join("");

export function permsFor(perms: string, { kind, mode }: Holder): number {
  if (/\d/.test(perms)) return Number(perms);
  const executes = perms.includes("x") || (perms.includes("X") && (kind === "directory" || (mode & 0o111) !== 0));
  return (perms.includes("r") ? 4 : 0) | (perms.includes("w") ? 2 : 0) | (executes ? 1 : 0);
}

const MASK: Subject = { class: "mask", id: undefined };
const isBasic = (entry: AclEntry) => entry.id === undefined && entry.class !== "mask";

/** The mask becomes just wide enough to take nothing from anyone. */
function withMask(acl: Acl): Acl {
  if (acl.every(isBasic)) return acl;
  const masked = acl.filter((entry) => entry.id !== undefined || entry.class === "group");
  const permissions = masked.reduce((bits, entry) => bits | entry.permissions, 0);
  return [...acl.filter((entry) => entry.class !== "mask"), { ...MASK, permissions }];
}

/** Only a directory has a default list. */
export const canHold = (holder: Holder, scope: AclScope): boolean => scope === "access" || holder.kind === "directory";

export function granted(holder: Holder, scope: AclScope, subjects: readonly Subject[], perms: string): Holder {
  if (!canHold(holder, scope)) return holder;
  const old = holder[scope].length > 0 ? holder[scope] : holder.access.filter(isBasic);
  const permissions = permsFor(perms, holder);
  const acl = subjects.reduce<Acl>(
    (entries, subject) => [...entries.filter((entry) => !isFor(subject)(entry)), { ...subject, permissions }],
    old,
  );
  return { ...holder, [scope]: subjects.some(({ class: kind }) => kind === "mask") ? acl : withMask(acl) };
}

export function revoked(holder: Holder, scope: AclScope, subjects: readonly Subject[]): Holder {
  if (subjects.some(({ id }) => id === undefined)) throw new Failure("Only the entry of a named user or group can go.");
  const acl = holder[scope].filter((entry) => !subjects.some((subject) => isFor(subject)(entry)));
  return acl.length === holder[scope].length ? holder : { ...holder, [scope]: withMask(acl) };
}

/** The owning group keeps only what the mask left it. */
export function wiped(holder: Holder): Holder {
  const mask = entryFor(holder.access, MASK)?.permissions ?? 7;
  const access = holder.access
    .filter(isBasic)
    .map((entry) => (entry.class === "group" ? { ...entry, permissions: entry.permissions & mask } : entry));
  return { ...holder, access, default: [] };
}

export const stepsFor = (holders: readonly Holder[], edit: (holder: Holder) => Holder): Step[] =>
  holders.flatMap((holder) => {
    const edited = edit(holder);
    return (["access", "default"] as const)
      .filter((scope) => !Bun.deepEquals(inAclOrder(holder[scope]), inAclOrder(edited[scope])))
      .map((scope): Step => ({ op: "acl", path: holder.path, scope, acl: edited[scope], isPinned: true }));
  });
