// Hands a file's extended attributes, with its ACL and its SELinux label, on to the file that replaces it.
import { errorCode } from "../value/failure.ts";
import { aclAttribute, aclWithMode, readAcl, writeAcl } from "./acl.ts";
import { addon } from "./native/load.ts";

/** These vouch for the old content, and would condemn the new. */
const SIGNATURES = ["security.ima", "security.evm"];
const NOT_OURS_TO_SET = ["EPERM", "EACCES", "ENOTSUP", "EOPNOTSUPP"];

/** `mode` is the one that the heir is to have: the old ACL as it stands could open it further for a moment. */
export function inheritAttributes(old: string, heir: string, mode: number): void {
  for (const name of addon().listXattrs(old)) {
    if (SIGNATURES.includes(name) || name === aclAttribute("access")) continue;
    try {
      const value = addon().getXattr(old, name);
      if (value) addon().setXattr(heir, name, value);
    } catch (error) {
      if (!NOT_OURS_TO_SET.includes(errorCode(error) ?? "")) throw error;
    }
  }
  const acl = readAcl(old, "access");
  // If the old file had no list, the one that the heir got from its folder goes.
  if (acl.length > 0 || readAcl(heir, "access").length > 0) {
    writeAcl(heir, "access", acl.length > 0 ? aclWithMode(acl, mode) : []);
  }
}
