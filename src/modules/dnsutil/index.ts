// Addresses as the host's programs find them, the hosts file included.
import type { Module } from "../../declare/module.ts";
import { addressLookups } from "../dig/lookup.ts";

export default { functions: addressLookups("system") } satisfies Module;
