// Records, straight from DNS. No `dig` program is needed.
import type { Module } from "../../declare/module.ts";
import { addressLookups } from "./lookup.ts";
import { MX, NS } from "./records.ts";

const { A, AAAA } = addressLookups("dns");

export default { functions: { A, AAAA, a: A, aaaa: AAAA, MX, NS, mx: MX, ns: NS } } satisfies Module;
