import type { Module } from "../../declare/module.ts";

export default {} satisfies Module;
