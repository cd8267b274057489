import type { Module } from "../../declare/module.ts";
import * as containers from "./containers.ts";
import * as functions from "./functions.ts";
import * as images from "./images.ts";
import * as networks from "./networks.ts";

export default { functions } satisfies Module;
export const container: Module = { states: containers };
export const image: Module = { states: images };
export const network: Module = { states: networks };
