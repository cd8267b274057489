// POSIX access control lists, in the form in which Linux keeps them: two extended attributes.
import { addon } from "./native/load.ts";

/** `default` is the list that a folder hands on to what is made in it. */
export type AclScope = "access" | "default";
export type AclClass = "user" | "group" | "mask" | "other";

export interface AclEntry {
  readonly class: AclClass;
  /** Undefined for the owner, the owning group, the mask and the others. */
  readonly id: number | undefined;
  /** Read is 4, write 2 and execute 1. */
  readonly permissions: number;
}

export type Acl = readonly AclEntry[];

const VERSION = 2;
const [HEADER_BYTES, ENTRY_BYTES] = [4, 8];
const NO_ID = 0xffffffff;
/** The tag of a named user or group is twice that of its class. */
const TAGS: Readonly<Record<AclClass, number>> = { user: 0x01, group: 0x04, mask: 0x10, other: 0x20 };
const CLASSES = ["user", "group", "mask", "other"] as const;

export const aclAttribute = (scope: AclScope): string => `system.posix_acl_${scope}`;

const tagOf = (entry: AclEntry): number => TAGS[entry.class] * (entry.id === undefined ? 1 : 2);

/** The kernel accepts no other order. */
export const inAclOrder = (acl: Acl): Acl => acl.toSorted((a, b) => tagOf(a) - tagOf(b) || (a.id ?? 0) - (b.id ?? 0));

/** Empty if none is stored. */
export function readAcl(path: string, scope: AclScope): Acl {
  const bytes = addon().getXattr(path, aclAttribute(scope));
  const acl: AclEntry[] = [];
  for (let at = HEADER_BYTES; bytes && at < bytes.length; at += ENTRY_BYTES) {
    const tag = bytes.readUInt16LE(at);
    const kind = CLASSES.findLast((name) => TAGS[name] <= tag) ?? "other";
    const id = tag === TAGS[kind] ? undefined : bytes.readUInt32LE(at + 4);
    acl.push({ class: kind, id, permissions: bytes.readUInt16LE(at + 2) });
  }
  return acl;
}

/** An empty list removes the stored one. The kernel keeps the mode in step with the access list. */
export function writeAcl(path: string, scope: AclScope, acl: Acl): void {
  const bytes = Buffer.alloc(HEADER_BYTES + acl.length * ENTRY_BYTES);
  let at = bytes.writeUInt32LE(VERSION);
  for (const entry of inAclOrder(acl)) {
    at = bytes.writeUInt16LE(tagOf(entry), at);
    at = bytes.writeUInt16LE(entry.permissions, at);
    at = bytes.writeUInt32LE(entry.id ?? NO_ID, at);
  }
  if (acl.length > 0) addon().setXattr(path, aclAttribute(scope), bytes);
  else addon().removeXattr(path, aclAttribute(scope));
}

/** What `chmod` makes of a list. Of an empty one, it makes the three entries that the mode stands for. */
export function aclWithMode(acl: Acl, mode: number): Acl {
  const middle = acl.some((entry) => entry.class === "mask") ? "mask" : "group";
  const classes: AclClass[] = ["other", middle, "user"];
  return inAclOrder([
    ...acl.filter((entry) => entry.id !== undefined || !classes.includes(entry.class)),
    ...classes.map((kind, place) => ({ class: kind, id: undefined, permissions: (mode >> (3 * place)) & 7 })),
  ]);
}
