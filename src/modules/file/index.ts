import type { Module } from "../../declare/module.ts";

// Templates call only the functions, and most state runs need only the states.
export default {
  get functions() {
    return require("./functions.ts") as typeof import("./functions.ts");
  },
  get states() {
    return require("./states.ts") as typeof import("./states.ts");
  },
} satisfies Module;
