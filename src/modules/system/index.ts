import type { Module } from "../../declare/module.ts";
import { get_hostname } from "../network/names.ts";
import * as clock from "./clock.ts";
import * as power from "./power.ts";

export default { functions: { ...clock, ...power, get_computer_name: get_hostname } } satisfies Module;
